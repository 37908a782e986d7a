"""Routes a transcribed turn and does what it asks."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime

from msgspec.structs import replace

import hud
from gateway.desktop.service import STOPPED
from gateway.errors import Conflict, GatewayError
from gateway.journal import events as e
from gateway.journal.records import Aim, Outcome, Turn, TurnState
from gateway.lens.cards import Card, Rank, turn_card
from gateway.memories.voice import MemoryCommands
from gateway.routing import Command, Intent, Kind
from gateway.turns.answering import Answering
from gateway.turns.commands import HALT, Commands
from gateway.turns.context import understand
from gateway.turns.courier import Courier
from gateway.turns.endings import failed
from gateway.turns.machine import SEND
from gateway.turns.notes import compose
from gateway.turns.parts import Parts
from gateway.updates.wording import span


class Dispatcher:
    def __init__(self, parts: Parts, courier: Courier, cancel: Callable[[str], Awaitable[Turn]]) -> None:
        self._parts = parts
        self._ledger = parts.ledger
        self._commands = Commands(parts, courier, cancel)
        self._memories = MemoryCommands(parts)
        self.answering = Answering(parts, courier)

    async def dispatch(self, turn: Turn, aim: Aim, *, stale: bool) -> None:
        """Leaves the turn queued, asking for an agent, or ended."""
        parts, text = self._parts, turn.transcript or ""
        if turn.agent:
            await self.queue(turn, turn.agent, "sent to it directly")
            return
        intent, aim = await asyncio.to_thread(understand, text, aim, parts.fleet.snapshot(), parts.settings)
        if await self._memories.take(turn, intent, aim, stale=stale):
            return
        if intent.kind is Kind.SEND:
            await self._send(turn, intent, aim)
            return
        kind = Kind.ANSWER if intent.kind is Kind.UNCLEAR else intent.kind
        routed = e.TurnRouted(intent=kind.value, agent=intent.agent, reason=intent.reason)
        if intent.kind is Kind.ASK:
            # "Stop everything", or a misheard name: the desktop need not wait to learn who was meant.
            if HALT.match(text) and not stale and (names := await parts.desktop.stop_if_in_use()):
                parts.announcer.notice(f"{', '.join(names)}: {STOPPED}")
            await self._ledger.record(turn.id, routed, self._which_agent(text, intent))
            return
        await self._ledger.record(turn.id, routed)
        if stale:
            card = Card(
                rank=Rank.ERROR, text=f'Not acted on, because it is too old now: "{hud.cap(text, 120)}"'
            )
            await parts.end_with(turn.id, card, Outcome.TIMED_OUT)
        elif intent.kind is Kind.PICK or (intent.kind is Kind.UNCLEAR and aim.kept_turn):
            await self._pick(turn, intent, aim)
        elif kind is Kind.ANSWER:
            if await self.answering.answer(turn, intent, aim):
                await self.queue(turn, intent.agent or "", "refused its prompt; the words follow")
        elif intent.command is Command.SEND_DRAFT:
            await self._send_draft(turn, intent, aim)
        else:
            await self._commands.handle(turn, intent, aim)

    async def queue(self, turn: Turn, name: str, reason: str) -> Turn:
        """Bind the note to that agent's pane: it goes there or nowhere."""
        settings = self._parts.settings
        try:
            agent = self._parts.fleet.named(name)
        except GatewayError as error:
            ending = failed(replace(turn, intent=SEND, agent=name), error, self._parts.wording)
            return await self._ledger.record(
                turn.id, e.TurnRouted(intent=SEND, agent=name, reason=reason), ending
            )
        payload = compose(
            settings.prefix,
            turn.transcript or "",
            owner=settings.owner,
            concise=settings.is_concise(agent.name),
        )
        routed = e.TurnRouted(intent=SEND, agent=agent.name, reason=reason)
        return await self._ledger.record(turn.id, routed, pane=agent.pane, payload=payload)

    async def choose_agent(self, turn_id: str, name: str) -> Turn:
        """Answer a kept note's "which agent?"."""
        turn = await self._ledger.get(turn_id)
        if turn.candidates is None:
            raise Conflict("not_asking", "that note is not waiting for an agent to be named")
        return await self.queue(turn, self._parts.fleet.named(name).name, "the user named the agent")

    async def ask_before_sending(self, turn: Turn) -> None:
        age = span((datetime.now(UTC) - turn.created_at).total_seconds())
        name = turn.agent or ""
        lead = f"a note from {age} ago was not sent:"
        text = self._parts.wording.quoting(name, lead, turn.transcript or "", "Send it now, or cancel?")
        await self._ledger.record(
            turn.id, e.TurnWaiting(awaiting=e.Awaiting.AGENT, text=text, candidates=(name,))
        )

    async def _send(self, turn: Turn, intent: Intent, aim: Aim) -> None:
        if aim.focus and intent.agent == aim.focus:
            self._parts.devices.get(turn.device).focus_on(aim.focus)
        await self.queue(turn, intent.agent or "", intent.reason)

    async def _send_draft(self, turn: Turn, intent: Intent, aim: Aim) -> None:
        if agent := await self._commands.draft_to_send(turn, intent, aim):
            routed = e.TurnRouted(intent=SEND, agent=agent.name, reason="sends the draft in its box")
            await self._ledger.record(
                turn.id, routed, pane=agent.pane, payload=agent.draft, payload_is_draft=True
            )

    async def _pick(self, turn: Turn, intent: Intent, aim: Aim) -> None:
        kept = await self._ledger.get(aim.kept_turn or "")
        if intent.agent is None and kept.state is TurnState.NEEDS_INPUT and (question := turn_card(kept)):
            await self._parts.end_with(turn.id, question, Outcome.FAILED, "answer_unclear")
            return
        with self._parts.devices.get(turn.device).held():
            kept = await self.choose_agent(kept.id, intent.agent or "")
            text = self._parts.wording.line(kept.agent, "gets your note")
            card = Card(rank=Rank.RECEIPT, text=text, agent=kept.agent)
            await self._parts.end_with(turn.id, card, resumes=kept.id)

    def _which_agent(self, note: str, intent: Intent) -> e.TurnWaiting:
        wording, names = self._parts.wording, intent.candidates
        if len(names) == 1:
            question = f"Send this to {names[0]}? Say yes, another name, or cancel."
        else:
            listed = hud.cap(", ".join(names or self._parts.fleet.names()), wording.max_chars // 3)
            question = f"Which agent is this for ({listed or 'none is running'})? Say a name, or cancel."
        quoted = hud.cap(note, max(10, wording.max_chars - len(question) - 3))
        text = wording.line(None, f'{question} "{quoted}"')
        return e.TurnWaiting(awaiting=e.Awaiting.AGENT, text=text, candidates=names)
