"""The calls in a Codex rollout."""

from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from relay.calls.call import Call, Pending, text_in
from relay.calls.patch import changes_in
from relay.evidence.entries import decode
from relay.reading import Subject


class _Item(Struct):
    type: str = ""
    id: str = ""
    text: str = ""


class _Payload(Struct):
    type: str = ""
    cwd: str = ""
    call_id: str = ""
    namespace: str | None = None
    name: str = ""
    arguments: str = "{}"
    input: str = ""
    item: _Item | None = None


class _Line(Struct):
    type: str
    timestamp: datetime
    payload: _Payload


_LINE = msgspec.json.Decoder(_Line)
_ARGUMENTS = msgspec.json.Decoder(dict[str, Any])


class CodexCalls:
    def __init__(self) -> None:
        self.pending: Pending = {}
        self._folder = ""

    def read(self, data: bytes) -> None:
        if (line := decode(data, _LINE)) is None:
            return
        event = line.payload
        if line.type in ("session_meta", "turn_context"):
            self._folder = event.cwd
        elif event.type in ("task_started", "turn_aborted"):
            self.pending.clear()
        elif event.type.endswith("_call_output"):
            self.pending.pop(event.call_id, None)
        elif event.type in ("function_call", "custom_tool_call"):
            arguments = {"input": event.input} if event.input else decode(event.arguments, _ARGUMENTS) or {}
            name = f"{event.namespace}__{event.name}" if event.namespace else event.name
            call = Call(id=event.call_id, made_at=line.timestamp, name=name, arguments=arguments)
            self.pending[call.id] = _understood(replace(call, folder=self._folder))
        elif event.type == "item_completed" and (item := event.item) and item.type == "Plan":
            # A plan is no call: it is offered once its turn is over, until the next one starts.
            call = Call(id=item.id, made_at=line.timestamp, name="plan", arguments={})
            self.pending["plan"] = replace(call, subject=Subject.PLAN, text=item.text)


def _understood(call: Call) -> Call:
    if call.name in ("exec_command", "shell_command"):
        command = text_in(call.arguments, "cmd" if call.name == "exec_command" else "command")
        return replace(call, subject=Subject.COMMAND, text=command)
    if call.name == "apply_patch":
        return replace(call, subject=Subject.EDIT, changes=changes_in(text_in(call.arguments, "input")))
    return call
