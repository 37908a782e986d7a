"""Prompts that the gateway opens for an agent. The fleet shows them as it shows those in a pane."""

import asyncio
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from msgspec.structs import replace

from relay import Agent, BadChoice, Option, Prompt, PromptGone, PromptKind, State, choose

# The kind of an agent that holds a token and runs in no pane. It is listed only while it has a question.
PANELESS = "mcp"
_ID_PREFIX = "asked-"

# Whether the computer has slept since that moment.
SleptSince = Callable[[datetime], bool]


@dataclass(frozen=True, eq=False)
class Question:
    agent: str
    prompt: Prompt
    # Gets the chosen option, or None if the question was withdrawn or lapsed.
    settled: Callable[[Option | None], None]
    lapse: asyncio.TimerHandle
    asked_at: datetime


class Questions:
    def __init__(self, changed: Callable[[], None], slept_since: SleptSince) -> None:
        self._changed = changed
        self._slept_since = slept_since
        self._open: dict[str, Question] = {}

    def ask(
        self,
        agent: str,
        question: str,
        *,
        kind: PromptKind,
        detail: str,
        rows: tuple[Option, ...],
        seconds: float,
        settled: Callable[[Option | None], None],
    ) -> str:
        """The new prompt's id."""
        labels = tuple(row.label for row in rows)
        key = _ID_PREFIX + secrets.token_hex(8)
        prompt = Prompt(id=key, kind=kind, question=question, detail=detail, options=labels, rows=rows)
        lapse = asyncio.get_running_loop().call_later(seconds, self.withdraw, key)
        self._open[key] = Question(agent, prompt, settled, lapse, datetime.now(UTC))
        self._changed()
        return key

    def withdraw(self, prompt_id: str) -> None:
        if prompt_id in self._open:
            self._settle(prompt_id, None)

    def withdraw_overslept(self) -> None:
        for prompt_id, question in list(self._open.items()):
            if self._slept_since(question.asked_at):
                self.withdraw(prompt_id)

    def answer(self, agent: Agent, prompt_id: str, choice: str | Sequence[str], text: str | None) -> str:
        """The label of the chosen option."""
        # An answer that lay in a socket all night may be the first thing to run.
        self.withdraw_overslept()
        question = self._first(agent.name)
        if question is None or question.prompt.id != prompt_id:
            raise PromptGone("that prompt is no longer open")
        choices = [choice] if isinstance(choice, str) else choice
        if len(choices) != 1 or text:
            raise BadChoice(f"this prompt takes one of: {'; '.join(question.prompt.options)}")
        option = choose(question.prompt, choices[0])
        self._settle(prompt_id, option)
        return option.label

    def over(self, agent: Agent) -> Agent:
        """The agent with its question. A prompt in its pane comes first."""
        question = None if agent.prompt or agent.state is State.GONE else self._first(agent.name)
        # Whoever sits at the pane cannot see this prompt there.
        return (
            replace(agent, state=State.WAITING, prompt=question.prompt, attended=False) if question else agent
        )

    def paneless(self, agents: Sequence[Agent]) -> list[Agent]:
        """Stand-ins for askers that are not among these agents."""
        known = {agent.name.casefold() for agent in agents} if self._open else set()
        names = dict.fromkeys(q.agent for q in self._open.values() if q.agent.casefold() not in known)
        return [
            Agent(name=name, kind=PANELESS, pane=f"{PANELESS}:{name}", state=State.IDLE) for name in names
        ]

    def _first(self, name: str) -> Question | None:
        return next((q for q in self._open.values() if q.agent.casefold() == name.casefold()), None)

    def _settle(self, prompt_id: str, option: Option | None) -> None:
        question = self._open.pop(prompt_id)
        question.lapse.cancel()
        question.settled(option)
        self._changed()


def is_question(prompt_id: str) -> bool:
    return prompt_id.startswith(_ID_PREFIX)
