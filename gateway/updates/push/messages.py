"""Which events are worth a notification, and the request that carries one. Pure."""

from datetime import datetime

import msgspec
from msgspec.structs import replace

import hud
from gateway.protocol import events as e
from gateway.protocol.records import SEND, Outcome, Turn
from gateway.settings.alerts import Destination, Kind

_BAD_ENDINGS = (Outcome.FAILED, Outcome.UNCERTAIN, Outcome.TIMED_OUT)
_HEADLINES: dict[Kind, str] = {
    "waiting": "waiting for your input",
    "error": "something went wrong",
    "done": "now done",
    "notice": "there is news",
}
_PRIORITIES: dict[Kind, str] = {"waiting": "high", "error": "high", "done": "default", "notice": "low"}


class Notification(msgspec.Struct, frozen=True, kw_only=True):
    """Also the webhook's body. `seq` is that of the event, and the same on a retry."""

    seq: int
    at: datetime
    kind: Kind
    text: str
    agent: str | None = None
    turn: str | None = None
    prompt_id: str | None = None


def message_for(event: e.Event, turn: Turn | None) -> Notification | None:
    """Alerts, and what became of a note. Progress and the gateway's own replies are left out."""
    kind: Kind
    match event:
        case e.Alert():
            kinds: dict[e.AlertKind, Kind] = {
                e.AlertKind.WAITING: "waiting",
                e.AlertKind.ERROR: "error",
                e.AlertKind.DONE: "done",
            }
            kind = "waiting" if event.prompt else kinds.get(event.kind, "notice")
            prompt_id = event.prompt.id if event.prompt and event.kind is e.AlertKind.WAITING else None
            return Notification(
                seq=event.seq, at=event.at, kind=kind, text=event.text, agent=event.agent, prompt_id=prompt_id
            )
        case e.TurnWaiting(awaiting=e.Awaiting.AGENT):
            kind = "waiting"
        case e.TurnWaiting(awaiting=e.Awaiting.LIMIT):
            kind = "notice"
        case e.TurnEnded(outcome=Outcome.ANSWERED) if turn and turn.intent == SEND:
            kind = "done"
        case e.TurnEnded() if event.outcome in _BAD_ENDINGS and turn and turn.intent in (SEND, "ask", None):
            kind = "error"
        case _:
            return None
    return Notification(
        seq=event.seq, at=event.at, kind=kind, text=event.text, agent=event.agent, turn=event.turn
    )


def as_wanted(message: Notification, destination: Destination) -> Notification:
    if destination.quote:
        return message
    headline = _HEADLINES[message.kind]
    return replace(message, text=f"{message.agent}: {headline}" if message.agent else headline)


def for_ntfy(message: Notification, title: str, page: str | None) -> tuple[dict[str, str], bytes]:
    headers = {"Title": hud.cap(title, 60), "Priority": _PRIORITIES[message.kind]}
    if page and page.isascii():
        headers["Click"] = page
    return headers | {"Content-Type": "text/plain; charset=utf-8"}, message.text.encode()


def for_webhook(message: Notification) -> tuple[dict[str, str], bytes]:
    return {"Content-Type": "application/json"}, msgspec.json.encode(message)
