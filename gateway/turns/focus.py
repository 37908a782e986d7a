"""Which agent each device had switched to when it said something. Pure."""

from collections import deque
from datetime import datetime, timedelta

from msgspec import Struct

from gateway.journal.records import Entry

FOCUS_LIFE = timedelta(minutes=10)
# An upload takes time, so a late switch can seem to have been said after the note that followed it.
UPLOAD_SLACK = timedelta(seconds=30)
MAX_CHANGES = 500


class _Change(Struct, frozen=True):
    device: str | None
    agent: str | None
    arrived: datetime
    spoken: datetime


class Focus:
    """It goes by when words were spoken, so notes from an outbox go where they would have gone."""

    def __init__(self) -> None:
        self._changes: deque[_Change] = deque(maxlen=MAX_CHANGES)

    def follow(self, entry: Entry) -> None:
        if entry.dossier.focus is not None:
            turn = entry.turn
            change = _Change(turn.device, entry.dossier.focus or None, turn.created_at, _spoken(entry))
            if change not in self._changes:
                self._changes.append(change)

    def of(self, entry: Entry) -> str | None:
        turn, spoken = entry.turn, _spoken(entry)
        in_force = [
            change
            for change in self._changes
            if change.device == turn.device
            and change.arrived < turn.created_at
            and -_slack(change) <= spoken - change.spoken < FOCUS_LIFE
        ]
        return max(in_force, key=lambda change: change.arrived).agent if in_force else None


def _spoken(entry: Entry) -> datetime:
    return entry.turn.created_at - timedelta(seconds=entry.dossier.aim.age)


def _slack(change: _Change) -> timedelta:
    return UPLOAD_SLACK if change.spoken < change.arrived else timedelta()
