"""Memories as JSON lines."""

import io
import json
from collections.abc import Sequence
from typing import Annotated

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from memory import record
from memory.database import Db
from memory.errors import BadMemory
from memory.text import checked_name, checked_scope, checked_text
from memory.values import SHARED, Revision, Source, Value

MAX_REVISION = 1_000_000
LATEST_TIME = 1e11

_keys = msgspec.json.Decoder(dict[str, msgspec.Raw])


class Line(Value, frozen=True, kw_only=True):
    id: Annotated[str, Meta(pattern=r"^[0-9A-Za-z][\w-]{0,63}\Z")] | None = None
    scope: str = SHARED
    text: str
    pinned: bool = False
    source: Source = Source(name="import")
    history: tuple[Revision, ...] = ()


def export(db: Db, after: int, limit: int) -> tuple[bytes, int]:
    """Some lines, and where the next ones start."""
    memories = record.after(db, after, limit)
    lines = [
        Line(
            id=memory.id,
            scope=memory.scope,
            text=memory.text,
            pinned=memory.pinned,
            source=memory.source,
            history=tuple(record.history(db, memory.id)),
        )
        for memory in memories.values()
    ]
    return msgspec.json.Encoder().encode_lines(lines), max(memories, default=after)


def parse(data: bytes, now: float) -> list[Line]:
    """Every line checked, each with a history that ends in its text."""
    decoder = msgspec.json.Decoder(Line)
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        number = error.object.count(b"\n", 0, error.start) + 1
        raise BadMemory(
            f"nothing was imported, because line {number} is not UTF-8: save the file as UTF-8"
        ) from error
    lines = []
    for number, raw in enumerate(io.StringIO(text, newline=None), 1):
        try:
            if raw.strip():
                _check_keys(raw)
                lines.append(_checked(decoder.decode(raw), now))
        except (msgspec.DecodeError, RecursionError, BadMemory) as error:
            raise BadMemory(f"nothing was imported, because of line {number}: {error}") from error
    return lines


def add(db: Db, lines: Sequence[Line]) -> int:
    """How many were new. What is here already, by id or by text, stays as it is."""
    added = 0
    for line in lines:
        known = db.execute("SELECT 1 FROM memories WHERE id = ?", (line.id,)).fetchone()
        if not known and not record.identical(db, line.text, line.scope):
            record.insert(db, line.id, line.scope, line.pinned, line.history)
            labels = [(past.source.name, past.source.label) for past in line.history if past.source.label]
            db.executemany("INSERT OR IGNORE INTO labels VALUES (?, ?)", labels)
            added += 1
    return added


def _check_keys(raw: str) -> None:
    """Unknown keys are skipped, and a skipped `Scope` would give one agent's memory to all."""
    try:
        keys = _keys.decode(raw)
    except msgspec.DecodeError as error:
        raise BadMemory(f"it must be one whole JSON object, with nothing around it ({error})") from error
    for key in keys:
        if key not in Line.__struct_fields__ and key.lower() in Line.__struct_fields__:
            raise BadMemory(f"write the key `{key}` as `{key.lower()}`")


def _checked(line: Line, now: float) -> Line:
    text = checked_text(line.text)
    history = [replace(past, text=checked_text(past.text)) for past in line.history]
    numbers = [past.revision for past in history]
    if numbers != sorted(set(numbers)) or not all(0 < number < MAX_REVISION for number in numbers):
        raise BadMemory("its revisions must be numbered upwards from 1")
    if not history or history[-1].text != text:
        history.append(Revision(revision=max(numbers, default=0) + 1, text=text, at=now, source=line.source))
    for past in history:
        if not 0 <= past.at < LATEST_TIME:
            raise BadMemory("its times must be seconds since 1970")
        checked_name(past.source.name, "source")
        for name in filter(None, (past.source.label, past.source.turn)):
            checked_name(name, "source's label or turn")
    return replace(line, text=text, scope=checked_scope(line.scope), history=tuple(history))
