"""Gemini CLI: a chat file for each session. A message is written again whenever its calls change."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from relay.calls.call import Call, text_in
from relay.calls.changes import replacing, writing
from relay.machine import Machine
from relay.reading import Subject
from relay.records.call_logs import CallLog, CallLogs
from relay.records.entries import decode
from relay.records.reader import RecordReader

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


class GeminiReader(RecordReader):
    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self._home = ""
        self._logs = CallLogs(machine, GeminiChat)

    async def calls(self, pids: Sequence[int], since: datetime) -> list[Call]:
        self._home = self._home or await self.machine.folder(pids[0], "GEMINI_CLI_HOME", "")
        return await self._logs.pending(self._home, [".gemini/tmp/*/chats"], since)


READER = GeminiReader


class GeminiChat(CallLog):
    _session = ""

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
                plans = f"{self.path.rpartition('/chats/')[0]}/{self._session}/plans"
                return replace(call, subject=Subject.PLAN, plan_file=f"{plans}/{name}")
            case _:
                return call
        return replace(call, subject=Subject.EDIT, changes=(change,))
