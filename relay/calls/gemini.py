"""The calls in a Gemini CLI chat file. A message is written again whenever its calls change."""

from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from relay.calls.call import Call, Pending, text_in
from relay.calls.changes import replacing, writing
from relay.evidence.entries import decode
from relay.reading import Subject

_OVER = ("success", "error", "cancelled")


class _ToolCall(Struct):
    id: str
    name: str
    status: str
    timestamp: datetime
    args: dict[str, Any] = {}


class _Line(Struct, rename="camel"):
    session_id: str = ""
    tool_calls: list[_ToolCall] = []


_LINE = msgspec.json.Decoder(_Line)


class GeminiCalls:
    """`project` is the folder that holds `chats`."""

    def __init__(self, project: str) -> None:
        self.pending: Pending = {}
        self._project, self._session = project, ""

    def read(self, data: bytes) -> None:
        if (line := decode(data, _LINE)) is None:
            return
        self._session = line.session_id or self._session
        for made in line.tool_calls:
            self.pending.pop(made.id, None)
            if made.status not in _OVER:
                call = Call(id=made.id, made_at=made.timestamp, name=made.name, arguments=made.args)
                self.pending[made.id] = self._understood(call)

    def _understood(self, call: Call) -> Call:
        given = call.arguments
        path = text_in(given, "file_path")
        match call.name:
            case "run_shell_command":
                return replace(call, subject=Subject.COMMAND, text=text_in(given, "command"))
            case "write_file":
                change = writing(path, text_in(given, "content"))
            case "replace":
                old, new = text_in(given, "old_string"), text_in(given, "new_string")
                change = replacing(path, old, new, everywhere=given.get("allow_multiple") is True)
            case "exit_plan_mode":
                name = text_in(given, "plan_filename").rpartition("/")[2]
                return replace(
                    call, subject=Subject.PLAN, plan_file=f"{self._project}/{self._session}/plans/{name}"
                )
            case _:
                return call
        return replace(call, subject=Subject.EDIT, changes=(change,))
