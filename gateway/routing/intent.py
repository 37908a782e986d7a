"""What routing is told, and what it answers."""

from enum import StrEnum

from msgspec import Struct


class Kind(StrEnum):
    SEND = "send"
    STATUS = "status"
    FLEET = "fleet"
    INTERRUPT = "interrupt"
    LOCAL = "local"
    ASK = "ask"
    # These three come only while a prompt or "which agent?" is on the lens.
    ANSWER = "answer"
    UNCLEAR = "unclear"
    PICK = "pick"


class Command(StrEnum):
    AGAIN = "again"
    MORE = "more"
    PAGE = "page"
    BACK = "back"
    FULL = "full"
    EXACT = "exact"
    CANCEL = "cancel"
    MUTE = "mute"
    UNMUTE = "unmute"
    SWITCH = "switch"
    SEND_DRAFT = "send_draft"
    HISTORY = "history"
    HELP = "help"
    MIC_TEST = "mic_test"
    SCREEN = "screen"


class OpenPrompt(Struct, frozen=True):
    agent: str
    options: tuple[str, ...] = ()
    multiple: bool = False


class Context(Struct, frozen=True):
    """The fleet, and what was on the lens when speech began."""

    agents: tuple[str, ...]
    default: str = "life_manager"
    aliases: dict[str, tuple[str, ...]] = {}
    # Chosen by "switch to X".
    focus: str | None = None
    # The agent whose closing question is on the lens.
    asker: str | None = None
    prompt: OpenPrompt | None = None
    # Not None while "which agent?" is on the lens.
    candidates: tuple[str, ...] | None = None
    wake_phrase: str = ""
    # Agents that ran earlier. Their names are not taken for mishearings of the ones that run now.
    gone: tuple[str, ...] = ()


class Intent(Struct, frozen=True):
    kind: Kind
    agent: str | None
    reason: str
    command: Command | None = None
    seconds: int | None = None
    # For a mute: the times of day that may be meant, in minutes after midnight.
    until: tuple[int, ...] = ()
    period: str | None = None
    # From 1; -1 is the last.
    page: int | None = None
    # "yes", "no", or labels exactly as the prompt has them.
    choice: tuple[str, ...] = ()
    # The "yes" was "approve without reading".
    unread: bool = False
    # As they were spoken: the words after a "no" or an interrupt, or with no choice the free-text answer.
    text: str | None = None
    # For ASK: the likeliest agents, best first. Empty when nothing points to any.
    candidates: tuple[str, ...] = ()
    # Whether the user named the agent, rather than leaving it to the context.
    addressed: bool = False
