"""Routing with the fleet and the speaker's lens as its context. Pure."""

from msgspec.structs import replace

from gateway.fleet import Roster, prompt_info
from gateway.journal.records import Aim
from gateway.routing import Context, Intent, Kind, OpenPrompt, route, starts_with_address
from gateway.settings import Settings
from relay import PromptKind


def understand(text: str, aim: Aim, fleet: Roster, settings: Settings) -> tuple[Intent, Aim]:
    """The intent, and the aim that it refers to."""
    intent = route(text, _context(aim, fleet, settings))
    if not aim.shown and (intent.text or intent.kind is Kind.UNCLEAR) and aim.candidates is None:
        # "No more milk" refuses nothing unless its speaker has a prompt before their eyes.
        aim = replace(aim, prompt=None)
        intent = route(text, _context(aim, fleet, settings))
    if intent.kind is Kind.SEND and intent.addressed:
        # "Tell yams yes" brings its prompt to the lens, instead of waiting behind that prompt as a note.
        waiting = next((agent for agent in fleet.agents if agent.name == intent.agent), None)
        if waiting and waiting.prompt and not (aim.prompt and aim.agent == waiting.name):
            unseen = Aim(agent=waiting.name, prompt=prompt_info(waiting.prompt))
            answer = route(text, _context(unseen, fleet, settings))
            if answer.kind is Kind.ANSWER and not answer.text:
                return answer, unseen
    return intent, aim


def is_for_us(text: str, fleet: Roster, settings: Settings) -> bool:
    """Whether overheard speech starts with an agent's name or the wake phrase."""
    return starts_with_address(text, _context(Aim(), fleet, settings), settings.speech.wake_phrase)


def _context(aim: Aim, fleet: Roster, settings: Settings) -> Context:
    names = tuple(agent.name for agent in fleet.agents)
    prompt = None
    if aim.prompt and aim.agent:
        prompt = OpenPrompt(aim.agent, aim.prompt.options, aim.prompt.kind == PromptKind.MULTIPLE)
    return Context(
        agents=names,
        default=settings.default_among(names),
        aliases=settings.aliases_of(names),
        focus=aim.focus,
        asker=aim.agent if aim.asks else None,
        prompt=prompt,
        candidates=aim.candidates,
        wake_phrase=settings.speech.wake_phrase,
        gone=tuple(name for name in (*fleet.departed, *settings.agents) if name not in names),
    )
