"""Notes that wait on a question: which agent they are for, or whether they are still to be sent."""

from collections.abc import Awaitable, Callable
from datetime import UTC, datetime

import hud
from gateway.base.errors import Conflict
from gateway.lens import consent
from gateway.lens.cards import Card, Rank, kept_note_id, turn_card
from gateway.lens.wording import span
from gateway.protocol import events as e
from gateway.protocol.records import InView, Outcome, Turn
from gateway.routing import Intent
from gateway.turns.parts import Parts


class KeptNotes:
    def __init__(self, parts: Parts, queue: Callable[[Turn, str, str], Awaitable[Turn]]) -> None:
        self._parts = parts
        self._ledger = parts.ledger
        self._queue = queue

    async def choose_agent(
        self, turn_id: str, name: str, in_view: InView | None, *, agrees: bool = True
    ) -> Turn:
        """Answer a kept note's question. With no `in_view`, the client vouches for having shown it."""
        turn = await self._ledger.get(turn_id)
        if (question := kept_note_id(turn)) is None:
            raise Conflict("not_asking", "that note is not waiting for an agent to be named")
        needed = consent.needs_for_own_question(agrees=agrees)
        consent.require(in_view or consent.vouched(question), question, needed)
        return await self._queue(turn, self._parts.fleet.named(name).name, "the user named the agent")

    async def ask_before_sending(self, turn: Turn) -> None:
        age = span((datetime.now(UTC) - turn.created_at).total_seconds())
        name = turn.agent or ""
        lead = f"a note from {age} ago was not sent:"
        text = self._parts.wording.quoting(name, lead, turn.transcript or "", "Send it now, or cancel?")
        await self._ledger.record(
            turn.id, e.TurnWaiting(awaiting=e.Awaiting.AGENT, text=text, candidates=(name,))
        )

    async def pick(self, turn: Turn, intent: Intent, in_view: InView) -> None:
        parts = self._parts
        device, kept = parts.devices.get(turn.device), parts.devices.kept.get(in_view.question or "")
        if kept is None or (question := turn_card(kept)) is None:
            card = Card(rank=Rank.ERROR, text="Too late, that note is no longer waiting. Nothing was sent.")
            await parts.end_with(turn.id, card, Outcome.FAILED, "not_asking")
            return
        with device.held():
            try:
                if intent.agent is None:
                    raise Conflict("answer_unclear", "no clear answer")
                kept = await self.choose_agent(kept.id, intent.agent, in_view, agrees=not intent.addressed)
            except Conflict as objection:
                await parts.ask_again(turn, question, objection)
                return
            device.lens.seen_pages.forget(in_view.question or "")
            text = parts.wording.line(kept.agent, "gets your note")
            await parts.end_with(
                turn.id, Card(rank=Rank.RECEIPT, text=text, agent=kept.agent), resumes=kept.id
            )

    def which_agent(self, note: str, intent: Intent) -> e.TurnWaiting:
        wording, names = self._parts.wording, intent.candidates
        if len(names) == 1:
            question = f"Send this to {names[0]}? Say yes, another name, or cancel."
        else:
            listed = hud.cap(", ".join(names or self._parts.fleet.names()), wording.max_chars // 3)
            question = f"Which agent is this for ({listed or 'none is running'})? Say a name, or cancel."
        quoted = hud.cap(note, max(10, wording.max_chars - len(question) - 3))
        text = wording.line(None, f'{question} "{quoted}"')
        return e.TurnWaiting(awaiting=e.Awaiting.AGENT, text=text, candidates=names)
