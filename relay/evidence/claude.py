"""Claude Code's status file (`sessions/PID.json`) and transcript (`projects/*/SESSION.jsonl`)."""

import re

import msgspec
from msgspec import Struct

from relay.evidence.entries import Entry, EntryKind, Part, decode, text_of
from relay.reading import State

_STATES = {"busy": State.THINKING, "waiting": State.WAITING, "idle": State.IDLE, "shell": State.IDLE}
# The id names a file, so it must not be able to name any other.
_SESSION_ID = re.compile(r"[\w-]{1,100}", re.ASCII)
_PANE = re.compile(r"%\d+$")
_NOT_TYPED = re.compile(r"<(?:command-|local-command-|bash-|task-notification|system-reminder)")


class ClaudeStatus(Struct, frozen=True, kw_only=True):
    """The file outlives a killed process. A retry reads as thinking, and a failed turn as idle."""

    pid: int
    session_id: str
    state: State
    pane: str | None
    directory: str
    waiting_for: str | None
    # Seconds since the epoch, by the clock of the agent's host.
    changed_at: float | None


class _Status(Struct, rename="camel"):
    pid: int
    session_id: str
    status: str = ""
    tmux: str | None = None
    cwd: str = ""
    waiting_for: str | None = None
    status_updated_at: float | None = None


class _Message(Struct):
    content: str | list[Part] | None = None
    stop_reason: str | None = None


class _Attachment(Struct):
    type: str = ""
    prompt: str | list[Part] | None = None


class _Origin(Struct):
    kind: str = ""


class _Line(Struct, rename="camel"):
    type: str
    subtype: str = ""
    operation: str = ""
    content: str | list[Part] | None = None
    message: _Message | None = None
    attachment: _Attachment | None = None
    origin: _Origin | str | None = None
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    is_api_error_message: bool = False


_STATUS = msgspec.json.Decoder(_Status)
_LINE = msgspec.json.Decoder(_Line)


def parse_claude_status(data: bytes | str) -> ClaudeStatus | None:
    status = decode(data, _STATUS)
    if status is None or not _SESSION_ID.fullmatch(status.session_id):
        return None
    pane = _PANE.search(status.tmux or "")
    return ClaudeStatus(
        pid=status.pid,
        session_id=status.session_id,
        state=_STATES.get(status.status, State.UNKNOWN),
        pane=pane[0] if pane else None,
        directory=status.cwd,
        waiting_for=status.waiting_for,
        changed_at=status.status_updated_at / 1000 if status.status_updated_at else None,
    )


def parse_claude_line(data: bytes | str) -> Entry | None:
    """A turn usually gives ENDED twice: with its reply, then without text. An early Escape gives no end."""
    line = decode(data, _LINE)
    if line is None or line.is_sidechain or line.is_compact_summary:
        return None
    if line.is_meta:
        return Entry(EntryKind.CONTINUED) if line.origin == _Origin("auto-continuation") else None
    if line.type == "user" and line.message:
        return _typed(EntryKind.MESSAGE, text_of(line.message.content))
    if line.type == "assistant" and line.message:
        return _said(line, line.message)
    if line.type == "queue-operation" and line.operation == "enqueue":
        return _typed(EntryKind.QUEUED, text_of(line.content))
    if line.attachment and line.attachment.type == "queued_command":
        return _typed(EntryKind.MESSAGE, text_of(line.attachment.prompt))
    return Entry(EntryKind.ENDED) if line.subtype == "turn_duration" else None


def _typed(kind: EntryKind, text: str) -> Entry | None:
    if text.startswith("[Request interrupted by user"):
        return Entry(EntryKind.INTERRUPTED)
    return Entry(kind, text) if text and not _NOT_TYPED.match(text) else None


def _said(line: _Line, message: _Message) -> Entry | None:
    text = text_of(message.content)
    if line.is_api_error_message:
        return Entry(EntryKind.FAILED, text)
    # Each block of a message has a line of its own, and a thinking block already carries the stop reason.
    if not text:
        return None
    return Entry(EntryKind.ENDED if message.stop_reason == "end_turn" else EntryKind.SAID, text)
