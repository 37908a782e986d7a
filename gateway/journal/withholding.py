"""The words of a turn about memories leave the journal as it ends, so deleted text cannot return. Pure."""

from msgspec.structs import replace

from gateway.protocol.events import Event, TurnAccepted, TurnTranscribed

WITHHELD = "(about a memory; the words are not kept here)"


def without_words(event: Event, turn_id: str) -> Event:
    if isinstance(event, TurnAccepted | TurnTranscribed) and event.turn == turn_id and event.text:
        return replace(event, text=WITHHELD)
    return event
