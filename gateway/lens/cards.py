"""Cards, and which events and turns make one. Pure."""

import re
from collections.abc import Sequence
from enum import IntEnum

from msgspec import Struct

import hud
from gateway.journal import events as e
from gateway.journal.records import Outcome, PromptInfo, Turn, TurnState

_QUESTION = re.compile(r"\?(?:\s|$)")
_PAGE_MARK = " (999/999)"


class Rank(IntEnum):
    RECEIPT = 0
    NOTICE = 1
    DONE = 2
    ERROR = 3
    WAITING = 4
    DIGEST = 5


class Card(Struct, frozen=True, kw_only=True):
    """Something to show, and what a bare reply to it would refer to."""

    rank: Rank
    text: str
    detail: str = ""
    options: tuple[str, ...] = ()
    agent: str | None = None
    turn: str | None = None
    asks: bool = False
    prompt: PromptInfo | None = None
    candidates: tuple[str, ...] | None = None
    # It quotes memories, so it stays out of the journal.
    private: bool = False

    @property
    def shows_prompt(self) -> bool:
        """A digest, or the notice that a prompt closed, refers to a prompt without showing it."""
        return self.prompt is not None and self.rank is Rank.WAITING


Pages = list[list[str]]


def prompt_card(agent: str, prompt: PromptInfo, *, lead: str = "", turn: str | None = None) -> Card:
    cut = "" if prompt.whole else "\n(the pane hides the rest, so this cannot be approved from here)"
    return Card(
        rank=Rank.WAITING,
        text=f"{agent}: {lead}waiting for your input: {prompt.question}",
        detail=prompt.detail + cut,
        options=prompt.options,
        agent=agent,
        turn=turn,
        prompt=prompt,
    )


def held_card(agent: str, prompt: PromptInfo, turn: str | None = None) -> Card:
    return prompt_card(agent, prompt, lead="note held. ", turn=turn)


def turn_card(turn: Turn) -> Card | None:
    """The turn as it stands."""
    if turn.summary is None:
        return None
    if turn.prompt and turn.agent:
        held = turn.state is TurnState.QUEUED
        return held_card(turn.agent, turn.prompt, turn.id) if held else prompt_card(turn.agent, turn.prompt)
    rank = _turn_rank(turn)
    return Card(
        rank=rank,
        text=turn.summary,
        detail=_whole_draft(turn) if rank is Rank.ERROR else "",
        agent=turn.agent,
        turn=turn.id,
        asks=turn.reply is not None and rank is Rank.DONE and asks(turn.summary),
        candidates=turn.candidates,
    )


def _whole_draft(turn: Turn) -> str:
    """A draft that may be gone from its box, if the summary has no room for all of it."""
    cut = turn.draft and not turn.delivered and turn.draft not in (turn.summary or "")
    return f"In full: {turn.draft}" if cut else ""


def _turn_rank(turn: Turn) -> Rank:
    if turn.candidates is not None:
        return Rank.WAITING
    if turn.outcome in (Outcome.FAILED, Outcome.UNCERTAIN, Outcome.TIMED_OUT):
        return Rank.ERROR
    return Rank.DONE if turn.outcome is Outcome.ANSWERED else Rank.NOTICE


def event_card(event: e.Event, turn: Turn | None) -> Card | None:
    match event:
        case e.Alert():
            return _alert_card(event)
        case e.DeliveryConfirmed():
            rank = Rank.DONE if turn and turn.draft else Rank.RECEIPT
            return Card(rank=rank, text=event.text, agent=event.agent, turn=event.turn)
        case e.TurnExcerpt():
            where = f"{event.source}, lines {event.first_line}-{event.last_line}"
            text = f"{event.agent}: exact text ({where}{', cut short' if event.truncated else ''})"
            return Card(rank=Rank.NOTICE, text=text, detail=event.text, agent=event.agent, turn=event.turn)
        case e.TurnWaiting() | e.TurnProgress() | e.TurnEnded() if turn:
            return turn_card(turn)
    return None


def _alert_card(alert: e.Alert) -> Card:
    if alert.kind is e.AlertKind.DIGEST:
        text, _, detail = alert.detail.partition("\n")
        return Card(rank=Rank.DIGEST, text=text, detail=detail, agent=alert.agent, prompt=alert.prompt)
    if alert.prompt and alert.agent:
        return prompt_card(alert.agent, alert.prompt)
    rank = Rank[alert.kind.name]
    return Card(rank=rank, text=alert.text, agent=alert.agent, asks=rank is Rank.DONE and asks(alert.text))


def asks(line: str) -> bool:
    return bool(_QUESTION.search(line))


def digest(cards: Sequence[Card]) -> Card:
    """One card for everything missed: blocked agents first, then errors, then answers."""
    ordered = sorted(cards, key=lambda card: -card.rank)
    first, *rest = (hud.cap(f"{card.text} {card.detail}", 160) for card in ordered)
    lead = ordered[0]
    return Card(rank=Rank.DIGEST, text=first, detail="\n".join(rest), agent=lead.agent, prompt=lead.prompt)


def screen_pages(card: Card, profile: hud.DeviceProfile) -> Pages:
    return hud.render(hud.Card(card.text, card.detail, card.options, exact=card.shows_prompt), profile)


def line_pages(card: Card, max_chars: int) -> Pages:
    """Pages of one line each, for clients that show only a turn's `summary`."""
    # A line break separates commands, so it must stay visible in one that awaits approval.
    detail = card.detail.strip().replace("\n", " \\n " if card.shows_prompt else " ")
    options = " ".join(f"[{number}] {label}" for number, label in enumerate(card.options, 1))
    line = " ".join(hud.fold(f"{card.text} {detail} {options}").split())
    if len(line) <= max_chars:
        return [[line]]
    pages = hud.render(hud.Card(line), hud.DeviceProfile(width=max_chars - len(_PAGE_MARK), lines=1))[:999]
    return [[f"{page[0].strip()} ({number}/{len(pages)})"] for number, page in enumerate(pages, 1)]


def first_line(card: Card, max_chars: int) -> str:
    return line_pages(card, max_chars)[0][0]
