"""Gives every agent a name of its own that can be said aloud. Pure."""

import re
from collections.abc import Iterable
from itertools import chain, count

from msgspec import Struct

from relay.agent import LOCAL


class Place(Struct, frozen=True, kw_only=True):
    window: str
    session: str
    host: str
    kind: str


def spoken(name: str) -> str:
    """Names that differ only in case or punctuation sound the same."""
    return re.sub(r"[\W_]+", "", name.casefold())


def distinct_name(place: Place, others: Iterable[tuple[str, Place]]) -> str:
    """The window's name, with what sets this agent apart if one of `others` already answers to it."""
    named = {spoken(name): where for name, where in others}
    base = place.window.strip() if spoken(place.window) else place.kind
    rival = named.get(spoken(base))
    if rival is None:
        return base
    marks = [
        place.host if place.host not in (rival.host, LOCAL) else "",
        place.session if place.session != rival.session and not place.session.isdigit() else "",
        place.kind if place.kind != rival.kind else "",
    ]
    useful = (mark for mark in marks if spoken(mark) not in ("", spoken(base)))
    names = (f"{base}-{mark}" for mark in chain(useful, map(str, count(2))))
    return next(name for name in names if spoken(name) not in named)
