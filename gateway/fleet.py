"""The relay's agents as the rest of the gateway looks them up and describes them."""

from collections import deque
from typing import NamedTuple, overload

from gateway.errors import NotFound, Unavailable
from gateway.journal.records import PromptInfo
from gateway.pulse import Pulse
from relay import Agent, Prompt, Relay, State


class Roster(NamedTuple):
    agents: list[Agent]
    departed: tuple[str, ...]


class Fleet:
    def __init__(self, relay: Relay, default_agent: str) -> None:
        self._relay = relay
        self._default_agent = default_agent
        self.changed = Pulse()
        # Names that ran earlier, so that a note for one is not taken for a mishearing of another.
        self._departed: deque[str] = deque(maxlen=50)
        relay.subscribe(self._observe)

    def _observe(self, old: Agent | None, new: Agent) -> None:
        if old and (new.state is State.GONE or old.name != new.name):
            self._departed.append(old.name)
        self.changed.fire()

    def agents(self) -> list[Agent]:
        return self._relay.agents()

    def names(self) -> tuple[str, ...]:
        return tuple(agent.name for agent in self.agents())

    def snapshot(self) -> Roster:
        return Roster(self.agents(), tuple(self._departed))

    def at(self, pane: str | None) -> Agent | None:
        return next((agent for agent in self.agents() if agent.pane == pane), None)

    def named(self, name: str) -> Agent:
        """Exactly that agent, in any letter case; never one with a similar name."""
        agents = self.agents()
        matches = [a for a in agents if a.name == name] or [
            a for a in agents if a.name.casefold() == name.casefold()
        ]
        if len(matches) == 1:
            return matches[0]
        if not agents and (problems := self._relay.problems()):
            raise Unavailable("no_tmux", "; ".join(problems.values()))
        running = f"Running: {', '.join(self.names())}" if agents else "No agent is running"
        if name == self._default_agent:
            raise NotFound(
                "no_default_agent",
                f"no agent runs in a tmux window named {name}: start one, or set default_agent. {running}",
            )
        raise NotFound("unknown_agent", f"no agent is named {name}. {running}")


@overload
def prompt_info(prompt: Prompt) -> PromptInfo: ...
@overload
def prompt_info(prompt: None) -> None: ...
def prompt_info(prompt: Prompt | None) -> PromptInfo | None:
    if prompt is None:
        return None
    return PromptInfo(
        id=prompt.id,
        kind=prompt.kind.value,
        question=prompt.question,
        detail=prompt.detail,
        options=prompt.options,
        whole=prompt.whole,
    )
