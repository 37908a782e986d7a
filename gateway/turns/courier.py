"""Takes a routed note into its pane, and waits there for the answer."""

import asyncio
import math
import time
from contextlib import nullcontext, suppress
from functools import partial

import msgspec
from msgspec.structs import replace

from gateway.fleet.fleet import prompt_info
from gateway.journal.store import Store
from gateway.lens.cards import held_card, prompt_card
from gateway.lens.pages import first_line
from gateway.lens.wording import span
from gateway.protocol import events as e
from gateway.protocol.records import Outcome, Problem, StoredTurn, Turn
from gateway.turns.endings import CutOff, Overdue, Overslept, overdue
from gateway.turns.machine import TurnOver
from gateway.turns.own_stops import OwnStops
from gateway.turns.parts import Parts
from gateway.turns.patience import patience
from gateway.updates.progress import Narrator
from relay import Aftermath, Agent, Bookmark, Ending, Receipt, RelayError, State

LOOK_SECONDS = 0.5
MAX_REPLY_CHARS = 200_000


class Courier:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._ledger = parts.ledger
        self._relay = parts.relay
        self._wording = parts.wording
        self._narrators: dict[str, tuple[str, Narrator]] = {}
        self._own_stops = OwnStops()

    async def carry(self, turn_id: str) -> None:
        """Takes its place in the pane's line before it first waits."""
        entry = self._ledger.entry(turn_id)
        pane, payload = entry.internals.pane, entry.internals.payload
        assert pane is not None and payload is not None
        deliver = self._relay.send_draft if entry.internals.payload_is_draft else self._relay.deliver
        limit = self._parts.settings.turns.hold_seconds
        draft, deadline = None, math.inf

        async def before_keys(found: str | None) -> str:
            nonlocal draft, deadline
            deadline = time.monotonic() + limit
            timeout.reschedule(None)
            if self._parts.sleep.since(entry.turn.state_since):
                raise Overslept
            draft = None if entry.internals.payload_is_draft else found
            # Recalled only now, so that a memory corrected or deleted while the note was held is not typed.
            block, used = await self._parts.memory.for_note(entry)
            events = filter(None, (e.DraftSaved(text=draft) if draft else None, used, e.DeliveryStarted()))
            mark = msgspec.json.encode(self._relay.bookmark(pane))
            await self._ledger.record(turn_id, *events, memories=used.memories if used else (), bookmark=mark)
            return block

        def in_time() -> None:
            """A dialog that opens before Enter can keep the note in the box for any length of time."""
            if self._parts.sleep.since(entry.turn.state_since):
                raise Overdue("the computer slept first")
            if time.monotonic() > deadline:
                raise Overdue(f"it was held for {span(limit)}")

        try:
            async with patience(limit, self._parts.fleet, pane) as timeout:
                receipt = await deliver(
                    pane,
                    payload,
                    on_hold=partial(self._held, turn_id, pane),
                    before_keys=before_keys,
                    in_time=in_time,
                )
        except Overdue as error:
            await self._ledger.record(turn_id, overdue(entry.turn, error, self._wording))
            return
        except TimeoutError:
            if not timeout.expired():
                raise
            await self._give_up(entry, f"not sent: the note was held for {span(limit)}")
            return
        await self.confirm(entry, receipt, draft)

    async def reattach(self, entry: StoredTurn, typed: str) -> None:
        """Never types the note again: one that was cut off counts only if its echo is there.

        Takes its place in the pane's line before it first waits.
        """
        internals, aftermath = entry.internals, Aftermath()
        receipt = msgspec.json.decode(internals.receipt, type=Receipt) if internals.receipt else None
        if not (receipt and receipt.draft_restored):
            mark = msgspec.json.decode(internals.bookmark or b"{}", type=Bookmark)
            with suppress(RelayError):
                aftermath = await self._relay.recover(
                    internals.pane or "", typed, mark, in_box=internals.payload_is_draft
                )
        if receipt:
            await self.watch(entry, replace(receipt, text=typed))
        elif aftermath.receipt:
            await self.confirm(entry, aftermath.receipt, entry.turn.draft)
        else:
            raise CutOff("Its box is as you left it" if aftermath.tidy else "Look at its box")

    async def confirm(self, entry: StoredTurn, receipt: Receipt, draft: str | None) -> None:
        name = entry.turn.agent or ""
        text = self._wording.sent(name, queued=receipt.queued, draft=draft, restored=receipt.draft_restored)
        confirmed = e.DeliveryConfirmed(text=text, queued=receipt.queued)
        # If it was cancelled while it was typed, watching withdraws it.
        with suppress(TurnOver):
            without_memories = replace(receipt, text=entry.internals.payload or "")
            await self._ledger.record(entry.turn.id, confirmed, receipt=msgspec.json.encode(without_memories))
        await self.watch(entry, receipt)

    async def watch(self, entry: StoredTurn, receipt: Receipt) -> None:
        limit = self._parts.settings.turns.answer_seconds
        answer = asyncio.create_task(self._relay.answer_to(receipt))
        try:
            async with patience(limit, self._parts.fleet, receipt.pane):
                try:
                    await self._narrate(entry.turn.id, receipt, answer)
                    await self._report(entry.turn.id, receipt.pane, answer.result())
                except TurnOver:
                    await self._withdraw(entry, receipt, answer)
        except TimeoutError:
            await self._give_up(entry, f"no answer after {span(limit)}; no longer waiting for it")
        except RelayError:
            self._parts.announcer.policy.reported(receipt.pane, time.monotonic())
            raise
        finally:
            answer.cancel()
            self._narrators.pop(entry.turn.id, None)

    def expect_stop(self, pane: str) -> None:
        """The wearer is stopping this agent, and needs no second card to say that it stopped."""
        self._own_stops.expect(pane, self._open_in(pane), time.monotonic())

    async def excerpt(self, agent: Agent) -> None:
        """Put the agent's latest lines on the turn that it is working on, if there is one."""
        for turn_id, (pane, narrator) in list(self._narrators.items()):
            if pane == agent.pane and turn_id in self._ledger.open:
                if excerpt := narrator.requested(agent, time.monotonic()):
                    await self._ledger.record(turn_id, excerpt)
                return

    async def _held(self, turn_id: str, pane: str, reason: str) -> None:
        turn, agent = self._ledger.entry(turn_id).turn, self._parts.fleet.at(pane)
        name, prompt = turn.agent or "", prompt_info(agent.prompt) if agent else None
        if prompt:
            text = first_line(held_card(name, prompt), self._wording.max_chars)
        else:
            text = self._wording.line(name, f"note held: {reason}")
        if (text, prompt) != (turn.summary, turn.prompt):
            await self._ledger.record(
                turn_id, e.TurnWaiting(awaiting=e.Awaiting.PANE, text=text, prompt=prompt)
            )

    async def _narrate(self, turn_id: str, receipt: Receipt, answer: asyncio.Task[Ending]) -> None:
        parts = self._parts
        earlier = await parts.journal.use(partial(Store.events_of, turn_id=turn_id))
        narrator = Narrator(parts.settings.updates, self._wording, earlier, time.monotonic())
        self._narrators[turn_id] = (receipt.pane, narrator)
        running, checked = not receipt.queued, None
        while not answer.done():
            changes = (parts.fleet.changed.next(), self._ledger.changed.next())
            turn = self._ledger.entry(turn_id).turn
            if agent := parts.fleet.at(receipt.pane):
                if not running and agent != checked:
                    running, checked = await self._relay.is_running(receipt), agent
                if events := self._news(turn, agent, narrator, running):
                    await self._ledger.record(turn_id, *events)
            waits = [asyncio.create_task(change.wait()) for change in changes]
            try:
                await asyncio.wait(
                    [answer, *waits], timeout=LOOK_SECONDS, return_when=asyncio.FIRST_COMPLETED
                )
            finally:
                for wait in waits:
                    wait.cancel()

    def _news(self, turn: Turn, agent: Agent, narrator: Narrator, running: bool) -> list[e.TurnEvent]:
        prompt, now = prompt_info(agent.prompt), time.monotonic()
        if prompt and prompt != turn.prompt:
            text = first_line(prompt_card(agent.name, prompt), self._wording.max_chars)
            return [e.TurnWaiting(awaiting=e.Awaiting.ANSWER, text=text, prompt=prompt)]
        if turn.prompt and not prompt:
            return [
                e.TurnResumed(text=self._wording.line(agent.name, "the prompt is closed; still watching"))
            ]
        if not prompt and (news := narrator.limit_news(agent, now)):
            return [news]
        events = narrator.observe(agent, now, running=running)
        quiet = prompt or agent.attended or self._parts.announcer.policy.is_muted(agent.name, now)
        return [] if quiet else events

    async def _report(self, turn_id: str, pane: str, ending: Ending) -> None:
        parts, wording = self._parts, self._wording
        parts.announcer.policy.reported(pane, time.monotonic())
        name = self._ledger.entry(turn_id).turn.agent or ""
        reply = ending.text[-MAX_REPLY_CHARS:]
        silent = self._own_stops.spend(pane, turn_id, time.monotonic()) and ending.kind == "interrupted"
        if ending.kind == "answered":
            summary = await parts.summariser.summarise(reply, wording.done_room(name, ending.detail))
            ended = e.TurnEnded(
                outcome=Outcome.ANSWERED, text=wording.done(name, summary, ending.detail), reply=reply
            )
        elif ending.kind == "error":
            cause = ending.detail or reply
            problem = Problem("agent_error", cause or "the agent stopped with an error")
            ended = e.TurnEnded(outcome=Outcome.FAILED, text=wording.error(name, cause), problem=problem)
        else:
            outcome = Outcome.SUPERSEDED if self._open_in(pane) - {turn_id} else Outcome.CANCELLED
            ended = e.TurnEnded(outcome=outcome, text=wording.line(name, "stopped before it finished"))
        with parts.devices.replying(turn_id, None) if silent else nullcontext():
            await self._ledger.record(turn_id, ended)

    def _open_in(self, pane: str) -> set[str]:
        return {key for key, entry in self._ledger.open.items() if entry.internals.pane == pane}

    async def _withdraw(self, entry: StoredTurn, receipt: Receipt, answer: asyncio.Task[Ending]) -> None:
        """Stop a cancelled note's own work as soon as it runs, and keep its reply off the lens."""
        parts, stopped = self._parts, False
        parts.announcer.withdrawing.add(receipt.pane)
        try:
            while not answer.done():
                agent = parts.fleet.at(receipt.pane)
                busy = agent is not None and agent.state not in (State.IDLE, State.UNKNOWN)
                if agent and busy and not stopped and await self._relay.is_running(receipt):
                    stopped = await parts.fleet.interrupt(agent)
                await asyncio.wait([answer], timeout=LOOK_SECONDS)
            if not answer.exception():
                parts.announcer.policy.reported(receipt.pane, time.monotonic())
        except RelayError as error:
            parts.announcer.notice(f"could not be stopped: {error}", entry.turn.agent, e.AlertKind.ERROR)
        finally:
            parts.announcer.withdrawing.discard(receipt.pane)

    async def _give_up(self, entry: StoredTurn, why: str) -> None:
        text = self._wording.line(entry.turn.agent, why)
        await self._ledger.record(entry.turn.id, e.TurnEnded(outcome=Outcome.TIMED_OUT, text=text))
