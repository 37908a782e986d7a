"""Answers to an agent's prompt, from every client."""

from collections.abc import Sequence
from dataclasses import dataclass

from gateway.base.errors import Conflict, Unavailable
from gateway.fleet.fleet import Fleet, prompt_info
from gateway.journal.journal import Journal
from gateway.lens import consent
from gateway.lens.cards import Card, Rank, prompt_card
from gateway.lens.devices import Devices
from gateway.lens.wording import Wording
from gateway.protocol.events import PromptAnswered
from gateway.protocol.records import InView, Outcome, Turn
from gateway.routing import Intent, Kind
from gateway.turns.ledger import Ledger
from gateway.turns.replies import Replies
from gateway.turns.watching import AnswerWatcher
from gateway.updates.announcer import Announcer
from relay import Agent, BadChoice, PromptGone

RESUME_SECONDS = 1.0


@dataclass(kw_only=True, eq=False)
class PromptAnswers:
    journal: Journal
    ledger: Ledger
    fleet: Fleet
    devices: Devices
    announcer: Announcer
    wording: Wording
    replies: Replies
    watcher: AnswerWatcher

    async def choose(
        self,
        device: str | None,
        agent: Agent,
        in_view: InView,
        choices: Sequence[str],
        text: str | None = None,
        *,
        unread: bool = False,
    ) -> str:
        """The label of the option, once the pane has taken it. No prompt is answered any other way."""
        prompt = agent.prompt
        if prompt is None or prompt.id != in_view.question:
            # A frame that was half drawn can hide a prompt for a moment.
            prompt = (await self.fleet.look(agent)).prompt
        if prompt is None:
            raise consent.Gone
        consent.require(in_view, prompt.id, consent.Seen.NAMED)
        needed = consent.needs_for_prompt(prompt, choices, text, unread=unread)
        consent.require(in_view, prompt.id, needed)
        # Only a refusal needs so little, and only a refusal stops the agent.
        if needed == consent.Seen.NAMED:
            self.watcher.expect_stop(agent.pane)
        label = await self.fleet.answer(agent, prompt.id, choices, text)
        self.devices.get(device).lens.seen_pages.forget(prompt.id)
        answered = PromptAnswered(agent=agent.name, prompt_id=prompt.id, text=label)
        try:
            await self.journal.announce(answered)
        except Unavailable:
            # The key went in, and a full disk must not make it seem otherwise.
            self.announcer.record(answered)
        return label

    async def answer(self, turn: Turn, intent: Intent, in_view: InView) -> bool:
        """Whether the pane took it and the turn is still open, because words are to follow as a note."""
        agent = next((agent for agent in self.fleet.agents() if agent.name == intent.agent), None)
        # Held, so that the lens goes from the prompt straight to what became of it.
        with self.devices.get(turn.device).held():
            try:
                if agent is None:
                    raise consent.Gone
                if intent.kind is Kind.UNCLEAR:
                    consent.require(in_view, agent.prompt.id if agent.prompt else None, consent.Seen.NAMED)
                    raise Conflict("answer_unclear", "no clear answer, say it again")
                return await self._press(turn, intent, agent, in_view)
            except PromptGone:
                await self._refuse(turn, intent.agent, agent, consent.Gone())
            except BadChoice as error:
                await self._refuse(turn, intent.agent, agent, Conflict(error.code, str(error)))
            except Conflict as objection:
                await self._refuse(turn, intent.agent, agent, objection)
        return False

    async def _press(self, turn: Turn, intent: Intent, agent: Agent, in_view: InView) -> bool:
        # Words with no choice are the answer itself, for the prompt's free-text field.
        words = None if intent.choice else intent.text
        waiting = next((key for key, entry in self.ledger.open.items() if _awaits(entry.turn, in_view)), None)
        label = await self.choose(turn.device, agent, in_view, intent.choice, words, unread=intent.unread)
        if intent.text and not words:
            return True
        text = self.wording.line(agent.name, f'answered "{label}"')
        if waiting:
            await self.ledger.until(waiting, lambda other: not _awaits(other, in_view), RESUME_SECONDS)
        await self.replies.end_with(
            turn.id, Card(rank=Rank.RECEIPT, text=text, agent=agent.name), resumes=waiting
        )
        return False

    async def _refuse(self, turn: Turn, name: str | None, agent: Agent | None, objection: Conflict) -> None:
        if agent and isinstance(objection, consent.Gone):
            agent = await self.fleet.look(agent)
        if agent and agent.prompt:
            await self.replies.ask_again(turn, prompt_card(agent.name, prompt_info(agent.prompt)), objection)
            return
        text = self.wording.line(name, f"{objection.message}. Nothing was sent.")
        card = Card(rank=Rank.ERROR, text=text, agent=name or None)
        await self.replies.end_with(turn.id, card, Outcome.FAILED, objection.code)


def _awaits(turn: Turn, in_view: InView) -> bool:
    return turn.prompt is not None and turn.prompt.id == in_view.question
