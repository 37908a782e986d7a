"""Which agent each device had switched to when it said something. Pure."""

from collections import deque
from datetime import datetime, timedelta

from msgspec import Struct

from gateway.protocol.records import SEND, StoredTurn

FOCUS_LIFE = timedelta(minutes=10)
# An upload takes time, so a late switch can seem to have been said after the note that followed it.
UPLOAD_SLACK = timedelta(seconds=30)
MAX_CHANGES = 500


class _Change(Struct, frozen=True):
    device: str | None
    agent: str | None
    arrived: datetime
    spoken: datetime
    # Otherwise a note, which only makes the focus last longer.
    is_switch: bool


class Focus:
    """It goes by when words were spoken, so notes from an outbox go where they would have gone."""

    def __init__(self) -> None:
        self._changes: deque[_Change] = deque(maxlen=MAX_CHANGES)

    def follow(self, entry: StoredTurn) -> None:
        if entry.internals.focus is not None:
            turn = entry.turn
            agent, is_switch = entry.internals.focus or None, turn.intent != SEND
            change = _Change(turn.device, agent, turn.created_at, _spoken(entry), is_switch)
            if change not in self._changes:
                self._changes.append(change)

    def of(self, entry: StoredTurn) -> str | None:
        latest = max(self._in_force(entry), key=lambda change: change.arrived, default=None)
        return latest.agent if latest else None

    def overrules_lens(self, entry: StoredTurn) -> bool:
        """Whether a switch was still on its way, and had not yet taken an agent's question off the lens."""
        return any(change.is_switch and change.arrived > _spoken(entry) for change in self._in_force(entry))

    def _in_force(self, entry: StoredTurn) -> list[_Change]:
        turn, spoken = entry.turn, _spoken(entry)
        return [
            change
            for change in self._changes
            if change.device == turn.device
            and change.arrived < turn.created_at
            and -_slack(change) <= spoken - change.spoken < FOCUS_LIFE
        ]


def _spoken(entry: StoredTurn) -> datetime:
    return entry.turn.created_at - timedelta(seconds=entry.internals.in_view.age)


def _slack(change: _Change) -> timedelta:
    return UPLOAD_SLACK if change.spoken < change.arrived else timedelta()
