"""The calls in Claude Code's transcripts: the session's, and one for each subagent."""

from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from relay.calls.call import Call, Change, Pending, text_in
from relay.calls.changes import replacing, writing
from relay.evidence.entries import decode
from relay.reading import Subject


class _Block(Struct):
    type: str = ""
    id: str = ""
    name: str = ""
    input: dict[str, Any] = {}
    tool_use_id: str = ""


class _Message(Struct):
    content: str | list[_Block] = ""


class _Line(Struct):
    type: str
    timestamp: datetime
    message: _Message
    cwd: str = ""


_LINE = msgspec.json.Decoder(_Line)


class ClaudeCalls:
    def __init__(self) -> None:
        self.pending: Pending = {}

    def read(self, data: bytes) -> None:
        line = decode(data, _LINE)
        if line is None or line.type not in ("user", "assistant") or isinstance(line.message.content, str):
            return
        for block in line.message.content:
            self.pending.pop(block.tool_use_id, None)
            if block.type == "tool_use":
                call = Call(id=block.id, made_at=line.timestamp, name=block.name, arguments=block.input)
                self.pending[block.id] = _understood(call, line.cwd)


def _understood(call: Call, directory: str) -> Call:
    given = call.arguments
    path = text_in(given, "file_path")
    match call.name:
        case "Bash":
            # Its shell stays wherever an earlier command went.
            arguments = {**given, "workdir": directory}
            return replace(call, subject=Subject.COMMAND, text=text_in(given, "command"), arguments=arguments)
        case "Write":
            return replace(call, subject=Subject.EDIT, changes=(writing(path, text_in(given, "content")),))
        case "Edit":
            old, new = text_in(given, "old_string"), text_in(given, "new_string")
            change = _editing(path, old, new, everywhere=given.get("replace_all") is True)
            return replace(call, subject=Subject.EDIT, changes=(change,))
        case "ExitPlanMode":
            plan_file = text_in(given, "planFilePath")
            return replace(call, subject=Subject.PLAN, text=text_in(given, "plan"), plan_file=plan_file)
    return call


def _editing(path: str, old: str, new: str, *, everywhere: bool) -> Change:
    def apply(text: str | None) -> str | None:
        # Deleting the end of a line takes its line break too.
        with_break = old and not new and not old.endswith("\n") and f"{old}\n" in (text or "")
        return replacing(path, f"{old}\n" if with_break else old, new, everywhere=everywhere).apply(text)

    return Change(path, apply)
