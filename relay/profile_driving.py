"""The part of a profile that says how to find an agent's process and which keys drive it."""

from re import Pattern
from typing import Annotated

from msgspec import Meta, Struct


class Process(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    # Names of the program, or of the script that an interpreter runs.
    names: tuple[str, ...] = ()
    # Searched in the whole command line, for programs whose name says nothing.
    command_line: Pattern[str] | None = None


class Keys(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Key names as tmux spells them."""

    submit: tuple[str, ...] = ("Enter",)
    interrupt: tuple[str, ...] = ("Escape",)
    # Empties a box that holds a draft. Never sent to an empty box.
    set_aside: tuple[str, ...] = ()


class Delivery(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    # A note may go in while the agent works: it cannot answer a dialog that opens at that instant.
    mid_turn: bool = False
    # The agent puts a draft that was set aside back by itself.
    restores_draft: bool = False
    # The longest single paste; 0 for no limit.
    paste_chars: Annotated[int, Meta(ge=0)] = 0
    # The pause between seeing the paste and submitting it.
    settle_ms: Annotated[int, Meta(ge=0, le=5000)] = 0
