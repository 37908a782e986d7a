"""What `/ws` adds for a client that reports what it draws, and for one that is worked by gestures."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from gateway.lens.menus import Topic

Name = Annotated[str, Meta(pattern=r"^[ -~]{1,20}\Z")]


class GestureNames(Struct, frozen=True, kw_only=True):
    """What the wearer does for each, in the words that the status line is to use."""

    talk: Name
    next: Name
    select: Name
    back: Name


class Gesture(Struct, frozen=True, kw_only=True, tag="gesture", tag_field="type"):
    move: Literal["next", "previous", "select", "back"]


class Drawn(Struct, frozen=True, kw_only=True, tag="drawn", tag_field="type"):
    """The wearer can see this view. Until then it does not count as shown."""

    view: int


class View(Struct, frozen=True, kw_only=True, tag="screen", tag_field="type"):
    """A numbered screen. `view` changes with everything but `read` and the status line under it."""

    lines: list[str]
    page: int
    pages: int
    agent: str | None = None
    prompt_id: str | None = None
    menu: Topic | None = None
    view: int = 0
    card: str = ""
    read: bool = False
    status: str = ""
