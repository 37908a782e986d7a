"""The journal's SQL. Every call blocks, and all come from one thread."""

import sqlite3
from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import takewhile
from pathlib import Path
from typing import TypeVar

from msgspec import Struct, json

from gateway.journal.migrations import migrate
from gateway.journal.old_files import import_old_files
from gateway.journal.records import Letter, StateKey
from gateway.journal.withholding import without_words
from gateway.protocol.events import Event, TurnEvent, TurnTranscribed
from gateway.protocol.records import Holder, Outcome, StoredTurn, Turn

S = TypeVar("S", bound=Struct)
# Calls the methods under "Changes", inside the transaction of `Store.write`.
Change = Callable[["Store"], None]

_decode_entry = json.Decoder(StoredTurn).decode
_events: json.Decoder[Event] = json.Decoder(Event)


class Store:
    def __init__(self, path: Path) -> None:
        path.touch(mode=0o600)
        self._db = sqlite3.connect(path, timeout=5)
        try:
            self._db.execute("PRAGMA journal_mode = WAL")
            # Acknowledged means stored, through a power cut too.
            self._db.execute("PRAGMA synchronous = FULL")
            self._db.execute("PRAGMA secure_delete = ON")
            migrate(self._db)
            self.unmoved = import_old_files(self._db, path.parent)
        except BaseException:
            self._db.close()
            raise

    def close(self) -> None:
        self._db.close()

    def write(
        self, events: Sequence[Event], entry: StoredTurn | None, audio: bytes | None, change: Change | None
    ) -> None:
        with self._db:
            if change:
                change(self)
            self._db.executemany(
                "INSERT INTO events VALUES (?, ?, ?)",
                [
                    (e.seq, e.turn if isinstance(e, TurnEvent) else None, json.encode(e).decode())
                    for e in events
                ],
            )
            if entry is None:
                return
            turn = entry.turn
            self._db.execute(
                "INSERT INTO turns (id, created_at, state, intent, agent, entry) VALUES (?, ?, ?, ?, ?, ?)"
                " ON CONFLICT (id) DO UPDATE SET state = excluded.state, intent = excluded.intent,"
                " agent = excluded.agent, entry = excluded.entry",
                (
                    turn.id,
                    turn.created_at.timestamp(),
                    turn.state,
                    turn.intent,
                    turn.agent,
                    json.encode(entry).decode(),
                ),
            )
            if entry.internals.private:
                rows = [
                    (json.encode(without_words(e, turn.id)).decode(), e.seq) for e in self.events_of(turn.id)
                ]
                self._db.executemany("UPDATE events SET event = ? WHERE seq = ?", rows)
            if audio is not None:
                self._db.execute("INSERT INTO recordings VALUES (?, ?)", (turn.id, audio))
            elif turn.outcome is Outcome.CANCELLED or any(isinstance(e, TurnTranscribed) for e in events):
                self._db.execute("DELETE FROM recordings WHERE turn = ?", (turn.id,))

    def empty_log(self) -> None:
        """The write-ahead log holds rows as they were before they were overwritten."""
        self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def last_seq(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(seq), 0) FROM events").fetchone()[0])

    def first_seq(self) -> int:
        return int(self._db.execute("SELECT coalesce(min(seq), 1) FROM events").fetchone()[0])

    def prune(self, before: datetime, limit: int) -> bool:
        """Delete some old rows, and say whether any went. Events go oldest first, so no gap opens."""
        (needed,) = self._db.execute(
            "SELECT min(seq) FROM events WHERE turn IN (SELECT id FROM turns WHERE state != 'ended')"
        ).fetchone()
        # The newest event stays, because numbering goes on from it.
        keep_from = needed or self.last_seq()
        old = [*takewhile(lambda e: e.at < before and e.seq < keep_from, self.events_after(0, limit))]
        with self._db:
            self._db.execute("DELETE FROM events WHERE seq <= ?", (old[-1].seq if old else 0,))
            turns = self._db.execute(
                "SELECT id FROM (SELECT id, created_at, state FROM turns ORDER BY position LIMIT ?) AS oldest"
                " WHERE created_at < ? AND state = 'ended'"
                " AND NOT EXISTS (SELECT 1 FROM events WHERE turn = oldest.id)",
                (limit, before.timestamp()),
            ).fetchall()
            self._db.executemany("DELETE FROM turns WHERE id = ?", turns)
            self._db.executemany("DELETE FROM recordings WHERE turn = ?", turns)
        return bool(old or turns)

    def events_after(self, seq: int, limit: int) -> list[Event]:
        rows = self._db.execute("SELECT event FROM events WHERE seq > ? ORDER BY seq LIMIT ?", (seq, limit))
        return [_events.decode(event) for (event,) in rows]

    def events_of(self, turn_id: str) -> list[Event]:
        rows = self._db.execute("SELECT event FROM events WHERE turn = ? ORDER BY seq", (turn_id,))
        return [_events.decode(event) for (event,) in rows]

    def entry(self, turn_id: str) -> StoredTurn | None:
        row = self._db.execute("SELECT entry FROM turns WHERE id = ?", (turn_id,)).fetchone()
        return _decode_entry(row[0]) if row else None

    def unfinished(self) -> list[StoredTurn]:
        rows = self._db.execute("SELECT entry FROM turns WHERE state != 'ended' ORDER BY position")
        return [_decode_entry(entry) for (entry,) in rows]

    def latest_entries(self, limit: int) -> list[StoredTurn]:
        """The newest last."""
        rows = self._db.execute("SELECT entry FROM turns ORDER BY position DESC LIMIT ?", (limit,))
        return [_decode_entry(entry) for (entry,) in rows][::-1]

    def turns(
        self,
        limit: int,
        *,
        agent: str | None = None,
        intent: str | None = None,
        before: str | None = None,
        between: tuple[datetime, datetime] | None = None,
    ) -> list[Turn]:
        """The newest first. `before` is a turn's id."""
        filters = {
            "agent = ?": agent,
            "intent = ?": intent,
            "position < (SELECT position FROM turns WHERE id = ?)": before,
            "created_at >= ?": between and between[0].timestamp(),
            "created_at < ?": between and between[1].timestamp(),
        }
        used = {clause: value for clause, value in filters.items() if value is not None}
        rows = self._db.execute(
            f"SELECT entry FROM turns WHERE {' AND '.join(used) or 1} ORDER BY position DESC LIMIT ?",
            (*used.values(), limit),
        )
        return [_decode_entry(entry).turn for (entry,) in rows]

    def tokens(self) -> dict[str, Holder]:
        rows = self._db.execute("SELECT digest, holder FROM tokens ORDER BY rowid")
        return {digest: json.decode(holder, type=Holder) for digest, holder in rows}

    def add_token(self, digest: str, holder: Holder) -> None:
        with self._db:
            self._db.execute("INSERT INTO tokens VALUES (?, ?)", (digest, json.encode(holder).decode()))

    def remove_token(self, digest: str) -> None:
        with self._db:
            self._db.execute("DELETE FROM tokens WHERE digest = ?", (digest,))

    def audio(self, turn_id: str) -> bytes | None:
        row = self._db.execute("SELECT audio FROM recordings WHERE turn = ?", (turn_id,)).fetchone()
        return bytes(row[0]) if row else None

    def letters(self) -> list[Letter]:
        """The oldest first."""
        rows = self._db.execute("SELECT letter FROM mail ORDER BY position")
        return [json.decode(letter, type=Letter) for (letter,) in rows]

    def state(self, key: StateKey, kind: type[S]) -> S | None:
        row = self._db.execute("SELECT value FROM state WHERE key = ?", (key,)).fetchone()
        return json.decode(row[0], type=kind) if row else None

    # Changes. They commit nothing themselves: pass them to `Journal.change`.

    def put_letter(self, letter: Letter) -> None:
        self._db.execute(
            "INSERT INTO mail (id, letter) VALUES (?, ?)"
            " ON CONFLICT (id) DO UPDATE SET letter = excluded.letter",
            (letter.id, json.encode(letter).decode()),
        )

    def remove_letter(self, letter: Letter) -> None:
        self._db.execute("DELETE FROM mail WHERE id = ?", (letter.id,))

    def put_state(self, key: StateKey, value: Struct) -> None:
        self._db.execute("REPLACE INTO state VALUES (?, ?)", (key, json.encode(value).decode()))

    def remove_state(self, key: StateKey) -> None:
        self._db.execute("DELETE FROM state WHERE key = ?", (key,))
