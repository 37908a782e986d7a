"""Routing with the fleet and the speaker's lens as its context. Pure."""

from msgspec.structs import replace

from gateway.fleet import Roster, prompt_info
from gateway.journal.records import Aim
from gateway.lens.aiming import unseen_prompt
from gateway.lens.cards import asks
from gateway.routing import Command, Context, Intent, Kind, OpenPrompt, route, starts_with_address
from gateway.settings import Settings
from relay import PromptKind

YES_OR_NO = ("Yes", "No")
_OWN_QUESTION = Context((), prompt=OpenPrompt("murmux", YES_OR_NO))


def understand(
    text: str, aim: Aim, focus: str | None, fleet: Roster, settings: Settings
) -> tuple[Intent, Aim]:
    """The intent, and the aim that it refers to."""

    def read(aim: Aim) -> Intent:
        return route(text, context_of(aim, focus, fleet, settings))

    intent = read(aim)
    if not aim.seen and _only_if_seen(intent, aim):
        aim = replace(aim, question=None, prompt=None, kept_turn=None, candidates=None)
        intent = read(aim)
    if intent.kind is not Kind.SEND:
        return intent, aim
    if intent.addressed:
        # "Tell yams yes" brings its prompt to the lens, instead of waiting behind that prompt as a note.
        waiting = next((agent for agent in fleet.agents if agent.name == intent.agent), None)
        if waiting and waiting.prompt and not (aim.prompt and aim.agent == waiting.name):
            unseen = unseen_prompt(waiting.name, prompt_info(waiting.prompt))
            if (answer := read(unseen)).kind is Kind.ANSWER and not answer.text:
                return answer, unseen
    elif aim.guessed:
        askers = [agent.name for agent in fleet.agents if agent.reply and asks(agent.reply[-300:])]
        if others := [n for n in askers if n != intent.agent and read(Aim(agent=n, asks=True)).agent == n]:
            reason = "it came late, and may reply to a question"
            return Intent(Kind.ASK, None, reason, candidates=(*others, intent.agent or "")), aim
    return intent, aim


def agrees(words: str) -> bool | None:
    """The answer to a yes-or-no question of murmux's own, if the words are one."""
    intent = route(words, _OWN_QUESTION)
    if intent.kind is Kind.ANSWER and not intent.text:
        return [choice.casefold() for choice in intent.choice] == ["yes"]
    return False if intent.command is Command.CANCEL or intent.kind is Kind.UNCLEAR else None


def answers_to(aim: Aim) -> tuple[str, ...] | None:
    """The labels of the open question; none for an agent's closing question, and None if nothing is asked."""
    if aim.prompt:
        return aim.prompt.options
    if aim.question:
        return aim.candidates if aim.candidates and len(aim.candidates) > 1 else YES_OR_NO
    return () if aim.asks else None


def is_for_us(text: str, fleet: Roster, settings: Settings) -> bool:
    """Whether overheard speech starts with an agent's name or the wake phrase."""
    return starts_with_address(text, context_of(Aim(), None, fleet, settings), settings.speech.wake_phrase)


def _only_if_seen(intent: Intent, aim: Aim) -> bool:
    """ "No more milk" refuses nothing unless its speaker has a question before their eyes."""
    if aim.candidates is not None:
        return intent.kind not in (Kind.PICK, Kind.UNCLEAR)
    return aim.prompt is not None and (intent.text is not None or intent.kind is Kind.UNCLEAR)


def context_of(aim: Aim, focus: str | None, fleet: Roster, settings: Settings) -> Context:
    names = tuple(agent.name for agent in fleet.agents)
    prompt = None
    if aim.prompt:
        prompt = OpenPrompt(aim.agent or "", aim.prompt.options, aim.prompt.kind == PromptKind.MULTIPLE)
    return Context(
        agents=names,
        default=settings.default_among(names),
        aliases=settings.aliases_of(names),
        focus=focus,
        asker=aim.agent if aim.asks and not aim.question else None,
        prompt=prompt,
        candidates=aim.candidates,
        wake_phrase=settings.speech.wake_phrase,
        gone=tuple(name for name in (*fleet.departed, *settings.agents) if name not in names),
    )
