"""Codex's rollout (`sessions/YYYY/MM/DD/rollout-*.jsonl`)."""

import msgspec
from msgspec import Struct

from relay.evidence.entries import Entry, EntryKind, Part, decode, text_of

_ITEMS = {"UserMessage": EntryKind.MESSAGE, "AgentMessage": EntryKind.SAID, "Plan": EntryKind.SAID}
# What earlier releases write in place of items.
_EVENTS = {"user_message": EntryKind.MESSAGE, "agent_message": EntryKind.SAID}


class _Item(Struct):
    type: str = ""
    content: list[Part] | None = None
    text: str = ""


class _Error(Struct):
    message: str = ""


class _Payload(Struct):
    type: str = ""
    item: _Item | None = None
    message: str = ""
    last_agent_message: str | None = None
    error: _Error | None = None


class _Line(Struct):
    type: str
    payload: _Payload


_LINE = msgspec.json.Decoder(_Line)


def parse_codex_line(data: bytes | str) -> Entry | None:
    line = decode(data, _LINE)
    if line is None or line.type != "event_msg":
        return None
    event = line.payload
    if event.type == "item_completed" and event.item and event.item.type in _ITEMS:
        return Entry(_ITEMS[event.item.type], text_of(event.item.content) or event.item.text)
    if event.type in _EVENTS:
        return Entry(_EVENTS[event.type], event.message)
    if event.type == "task_complete" and event.error:
        return Entry(EntryKind.FAILED, event.error.message)
    if event.type == "task_complete":
        return Entry(EntryKind.ENDED, event.last_agent_message or "")
    return Entry(EntryKind.INTERRUPTED) if event.type == "turn_aborted" else None
