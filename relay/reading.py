"""What a pane shows, and what that means."""

from enum import StrEnum

from msgspec import Struct


class State(StrEnum):
    THINKING = "thinking"
    WAITING = "waiting"
    IDLE = "idle"
    COMPACTING = "compacting"
    ERROR = "error"
    GONE = "gone"
    UNKNOWN = "unknown"


class Capture(Struct, frozen=True, kw_only=True):
    """One frame of a pane. `screen` is ANSI or plain text."""

    screen: str
    title: str = ""
    command: str = ""
    cursor_x: int | None = None
    cursor_y: int | None = None
    width: int | None = None
    in_mode: bool = False


class PromptKind(StrEnum):
    PERMISSION = "permission"
    PLAN = "plan"
    CHOICE = "choice"
    MULTIPLE = "multiple"
    OTHER = "other"


class Prompt(Struct, frozen=True, kw_only=True):
    """An open dialog. `detail` is the command, diff or plan; `whole` is false when part of it is hidden."""

    id: str
    kind: PromptKind
    question: str
    detail: str = ""
    options: tuple[str, ...] = ()
    whole: bool = True


class Reading(Struct, frozen=True, kw_only=True):
    state: State
    rule: str
    draft: str | None = None
    prompt: Prompt | None = None
    reply: str | None = None
    # Why nothing may be typed now, in words for the HUD; None only when the input box would take text.
    blocked: str | None = None
    # The error or limit, or what still runs in the background.
    detail: str | None = None
    # What the agent has printed since the user's last message, without noise.
    activity: tuple[str, ...] = ()
