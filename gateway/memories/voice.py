"""Remember, what do you know about, correct and forget, as turns that the gateway answers itself."""

import asyncio
import re
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass

import hud
from gateway.journal.events import TurnEnded, TurnRouted
from gateway.journal.records import Aim, Outcome, Turn
from gateway.lens.cards import Card, Rank, first_line
from gateway.memories.spoken import Request, Verb, confirmation_in, request_in
from gateway.routing import Command, Context, Intent, Kind, OpenPrompt, route
from gateway.turns.parts import Parts
from memory import SHARED, Match, Memory, Source

MAX_CARDS = 100
QUOTED_CHARS = 200
CLEAR_LEAD = 0.1
"""How far a memory must score above the next to be corrected unasked."""
_QUESTION = Context((), prompt=OpenPrompt("memory", ("Yes", "No")))


@dataclass
class _Shown:
    memory: Memory
    device: str | None
    to_forget: bool


@dataclass(frozen=True)
class _Reply:
    gist: str
    """All that the journal gets."""
    words: str = ""
    memory: Memory | None = None
    to_forget: bool = False


class MemoryCommands:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._keeper = parts.memory
        self._shown: OrderedDict[str | None, _Shown] = OrderedDict()

    async def take(self, turn: Turn, intent: Intent, aim: Aim, *, stale: bool) -> bool:
        """Whether the turn was about memories, and is now ended. `intent` is what it is otherwise."""
        words = turn.transcript or ""
        shown = self._shown.get(self._parts.devices.get(turn.device).lens.front.turn)
        # The aim is what the lens showed when speech began, which a "yes" from an outbox may predate.
        if shown and shown.to_forget and aim.asks and not (aim.agent or aim.prompt or stale):
            agreed = await asyncio.to_thread(_agrees, words)
            if agreed is not None:
                await self._routed(turn, "answers whether to forget")
                await self._end(turn, await self._confirmed(shown, agreed))
                return True
        if intent.command not in (Command.MORE, Command.BACK, Command.AGAIN):
            for earlier in self._shown.values():
                earlier.to_forget &= earlier.device != turn.device
        request = request_in(words, self._parts.settings.speech.wake_phrase)
        spoken_for = intent.kind in (Kind.ANSWER, Kind.PICK) or (
            intent.kind is Kind.SEND and intent.addressed
        )
        if spoken_for or not (request and self._keeper.settings.enabled):
            return False
        # "Forget about the tests" in a talk with an agent is for that agent.
        elsewhere = bool(aim.focus or aim.prompt or (aim.asks and aim.agent))
        if (elsewhere and not request.sure) or (stale and request.verb is not Verb.REMEMBER):
            return False
        found = await self._find(request, shown)
        if not (found or request.sure):
            return False
        await self._routed(turn, f"a memory command: {request.verb}")
        await self._end(turn, await self._reply(turn, request, found))
        return True

    async def _find(self, request: Request, shown: _Shown | None) -> Sequence[Memory]:
        if request.verb is Verb.REMEMBER:
            return []
        if request.last:
            return [shown.memory] if shown else []
        async with self._keeper.use() as store:
            if request.about:
                return await store.about(request.about)
            return await store.similar(request.text)

    async def _reply(self, turn: Turn, request: Request, found: Sequence[Memory]) -> _Reply:
        if request.verb is Verb.REMEMBER:
            return await self._remember(turn, request)
        if not found:
            return _Reply("No memory matches that.")
        if request.verb is Verb.RECALL:
            count = "1 memory:" if len(found) == 1 else f"{len(found)} memories:"
            return _Reply(
                count,
                " ".join(_quote(memory, 2000) for memory in found),
                found[0] if len(found) == 1 else None,
            )
        if request.verb is Verb.FORGET:
            return _Reply("Forget this memory? Say yes or no.", _quote(found[0]), found[0], to_forget=True)
        return await self._correct(turn, request, found)

    async def _remember(self, turn: Turn, request: Request) -> _Reply:
        scope = self._scope(request.agent)
        async with self._keeper.use() as store:
            saved = await store.save(request.text, scope, Source(turn=turn.id))
        await self._keeper.changed(saved.id)
        similar = f" Similar, and also kept: {_quote(saved.neighbours[0])}" if saved.neighbours else ""
        return _Reply("Remembered." if saved.new else "Already remembered.", _quote(saved) + similar, saved)

    async def _correct(self, turn: Turn, request: Request, found: Sequence[Memory]) -> _Reply:
        old, text = found[0], request.text
        scores = [memory.score for memory in found if isinstance(memory, Match)]
        if len(scores) > 1 and scores[0] - scores[1] < CLEAR_LEAD:
            return _Reply(
                "Nothing changed: several memories fit. Say more of the one you mean.",
                " ".join(map(_quote, found)),
            )
        if text.isascii() and len(text.split()) < 3:
            # A word or two replace the words that were named, never the whole memory.
            named = re.compile(rf"(?<!\w){re.escape(request.about)}(?!\w)", re.IGNORECASE)
            if not (re.search(r"\d", request.about) and named.search(old.text)):
                return _Reply("Nothing changed: say the whole corrected sentence.", _quote(old), old)
            text = named.sub(lambda _: request.text.rstrip("."), old.text)
        async with self._keeper.use() as store:
            new = await store.update(old.id, text=text, revision=old.revision, source=Source(turn=turn.id))
        await self._keeper.changed(new.id)
        return _Reply("Corrected.", f"{_quote(new)} It was: {_quote(old)}", new)

    async def _confirmed(self, shown: _Shown, agreed: bool) -> _Reply:
        shown.to_forget = False
        if not agreed:
            return _Reply("The memory is kept.")
        await self._keeper.delete(shown.memory.id, revision=shown.memory.revision)
        return _Reply("Forgotten.")

    def _scope(self, spoken: str) -> str:
        if spoken.casefold() in ("", "me", "everyone", "all agents", "later", "next time", "the future"):
            return SHARED
        fleet, settings = self._parts.fleet, self._parts.settings
        names = fleet.names()
        meant = route(f"Tell {spoken} to go on", Context(names, aliases=settings.aliases_of(names)))
        return fleet.named(meant.agent if meant.addressed and meant.agent else spoken).name

    async def _routed(self, turn: Turn, reason: str) -> None:
        await self._parts.ledger.record(turn.id, TurnRouted(intent=Kind.LOCAL.value, reason=reason))

    async def _end(self, turn: Turn, reply: _Reply) -> None:
        parts = self._parts
        if reply.memory:
            self._shown[turn.id] = _Shown(reply.memory, turn.device, reply.to_forget)
            if len(self._shown) > MAX_CARDS:
                self._shown.popitem(last=False)
        text = f"{reply.gist} {reply.words}".strip()
        card = Card(rank=Rank.DONE, text=text, asks=reply.to_forget, private=bool(reply.words))
        ended = TurnEnded(outcome=Outcome.ANSWERED, text=reply.gist)
        with parts.devices.replying(turn.id, card):
            await parts.ledger.end_privately(turn.id, ended, first_line(card, parts.wording.max_chars))


def _quote(memory: Memory, chars: int = QUOTED_CHARS) -> str:
    notes = [memory.source.label, None if memory.scope == SHARED else f"for {memory.scope}"]
    aside = ", ".join(filter(None, notes))
    return f'"{hud.cap(memory.text, chars)}"' + (f" ({aside})" if aside else "")


def _agrees(words: str) -> bool | None:
    if (plain := confirmation_in(words)) is not None:
        return plain
    intent = route(words, _QUESTION)
    if intent.kind is Kind.ANSWER and not intent.text:
        return [choice.casefold() for choice in intent.choice] == ["yes"]
    return False if intent.command is Command.CANCEL or intent.kind is Kind.UNCLEAR else None
