"""Spoken answers to an agent's prompt. One counts only for the prompt that the speaker was shown."""

from collections.abc import Sequence

from gateway.errors import Unavailable
from gateway.fleet import prompt_info
from gateway.journal.events import PromptAnswered
from gateway.journal.records import Aim, Outcome, PromptInfo, Turn
from gateway.lens.cards import Card, Rank, prompt_card
from gateway.routing import Intent, Kind
from gateway.turns.courier import Courier
from gateway.turns.parts import Parts
from relay import Agent, BadChoice, PromptGone

NO = ("no",)
RESUME_SECONDS = 1.0


class Answering:
    def __init__(self, parts: Parts, courier: Courier) -> None:
        self._parts = parts
        self._courier = courier

    async def answer(self, turn: Turn, intent: Intent, aim: Aim) -> bool:
        """Whether the pane took it and the turn is still open, because words are to follow as a note."""
        parts = self._parts
        agent = parts.fleet.named(intent.agent or "")
        prompt = prompt_info(agent.prompt)
        if prompt is None or aim.prompt is None or prompt.id != aim.prompt.id:
            await self._refuse_late(turn, agent.name, prompt)
        elif not aim.shown:
            await self._ask_again(turn, agent.name, prompt, "prompt_unseen", "read this first, then answer")
        elif intent.kind is Kind.UNCLEAR:
            await self._ask_again(turn, agent.name, prompt, "answer_unclear", "no clear answer, say it again")
        elif intent.choice != NO and not aim.read_to_end:
            await self._ask_again(turn, agent.name, prompt, "prompt_unread", 'say "more" to its end first')
        else:
            return await self._press(turn, intent, agent, prompt)
        return False

    async def choose(
        self, agent: Agent, prompt_id: str, choice: str | Sequence[str], text: str | None = None
    ) -> str:
        """The label of the option, once the pane has taken it."""
        self._courier.expect_stop(agent.pane)
        label = await self._parts.fleet.answer(agent, prompt_id, choice, text)
        answered = PromptAnswered(agent=agent.name, prompt_id=prompt_id, text=label)
        try:
            await self._parts.journal.announce(answered)
        except Unavailable:
            # The key went in, and a full disk must not make it seem otherwise.
            self._parts.announcer.record(answered)
        return label

    async def _press(self, turn: Turn, intent: Intent, agent: Agent, prompt: PromptInfo) -> bool:
        parts = self._parts
        choice = intent.choice[0] if len(intent.choice) == 1 else intent.choice
        # Words with no choice are the answer itself, for the prompt's free-text field.
        words = None if intent.choice else intent.text
        waiting = next((key for key, entry in parts.ledger.open.items() if _awaits(entry.turn, prompt)), None)
        # Held, so that the lens goes from the prompt straight to what became of it.
        with parts.devices.get(turn.device).held():
            try:
                label = await self.choose(agent, prompt.id, choice, words)
            except PromptGone:
                await self._refuse_late(turn, agent.name, prompt_info((await parts.fleet.look(agent)).prompt))
                return False
            except BadChoice as error:
                await self._ask_again(turn, agent.name, prompt, error.code, str(error))
                return False
            if intent.text and not words:
                return True
            text = parts.wording.line(agent.name, f'answered "{label}"')
            if waiting:
                await parts.ledger.until(waiting, lambda other: not _awaits(other, prompt), RESUME_SECONDS)
            await parts.end_with(
                turn.id, Card(rank=Rank.RECEIPT, text=text, agent=agent.name), resumes=waiting
            )
            return False

    async def _refuse_late(self, turn: Turn, name: str, now_open: PromptInfo | None) -> None:
        if now_open:
            await self._ask_again(turn, name, now_open, "prompt_gone", "too late, that prompt is gone")
            return
        card = Card(
            rank=Rank.ERROR, text=f"{name}: too late, that prompt is gone. Nothing was sent.", agent=name
        )
        await self._parts.end_with(turn.id, card, Outcome.FAILED, "prompt_gone")

    async def _ask_again(self, turn: Turn, name: str, prompt: PromptInfo, code: str, why: str) -> None:
        card = prompt_card(name, prompt, lead=f"{why.rstrip('.')}. ")
        await self._parts.end_with(turn.id, card, Outcome.FAILED, code)


def _awaits(turn: Turn, prompt: PromptInfo) -> bool:
    return turn.prompt is not None and turn.prompt.id == prompt.id
