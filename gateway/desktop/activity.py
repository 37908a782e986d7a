"""What agents have lately done on the desktop, for the lens and the phone page."""

import asyncio
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct

import hud
from cua_client import PALETTE, ActionUncertain, CuaError, Cursor, Glance
from gateway.protocol.events import DesktopActed
from gateway.updates.announcer import Announcer

MAX_ACTIONS = 200
VERBS = {"navigate": "opening", "click": "clicking", "type": "typing in", "key": "pressing"}

Outcome = Literal["done", "failed", "uncertain", "stopped"]


class Action(Struct, frozen=True, kw_only=True):
    """`problem` is an error's code. Typed text is never kept: it may be a password."""

    at: datetime
    agent: str
    colour: str
    tool: str
    target: str
    outcome: Outcome
    problem: str | None
    ms: int


class Activity:
    def __init__(self, announcer: Announcer, notice_seconds: float) -> None:
        self._announcer = announcer
        self._notice_seconds = notice_seconds
        self._noticed: tuple[str, float] = ("", 0.0)
        self.recent: deque[Action] = deque(maxlen=MAX_ACTIONS)

    @contextmanager
    def doing(self, who: Cursor, tool: str, target: str) -> Iterator[None]:
        at, began, text = datetime.now(UTC), time.monotonic(), phrase(tool, target)
        self._notice(who.name, text, began)
        outcome: Outcome = "failed"
        problem = None
        try:
            yield
            outcome = "done"
        except asyncio.CancelledError:
            outcome = "stopped"
            raise
        except CuaError as error:
            outcome, problem = "uncertain" if isinstance(error, ActionUncertain) else "failed", error.code
            raise
        finally:
            ms = round((time.monotonic() - began) * 1000)
            self.recent.appendleft(
                Action(
                    at=at,
                    agent=who.name,
                    colour=PALETTE[who.colour],
                    tool=tool,
                    target=target,
                    outcome=outcome,
                    problem=problem,
                    ms=ms,
                )
            )
            self._announcer.record(DesktopActed(agent=who.name, text=text, outcome=outcome, ms=ms))

    def _notice(self, name: str, text: str, now: float) -> None:
        """The lens hears of each change of hands, and then only now and again."""
        repeats = self._noticed[0] == name and now - self._noticed[1] < self._notice_seconds
        if not (repeats or self._announcer.policy.is_muted(name, now)):
            self._noticed = (name, now)
            self._announcer.notice(f"on the desktop, {text}", name)


def phrase(tool: str, target: str) -> str:
    return f"{VERBS[tool.partition('_')[2]]} {target}"


def site(url: str) -> str:
    """The rest of an address may hold a secret."""
    try:
        return (urlsplit(url).hostname or "a page")[:200]
    except ValueError:
        return "a page"


def summary(glance: Glance, acting: str | None, max_chars: int) -> str:
    if not (glance.app or glance.title):
        return "No window is open on the desktop."
    place = f" ({site(glance.url)})" if glance.url and "://" in glance.url else ""
    app = glance.app.removesuffix("-browser")
    title = hud.cap(glance.title.removesuffix(f" - {app}"), max_chars // 3)
    lines = [
        line if line[-1] in ".!?:。" else f"{line}."
        for line in glance.text[: max_chars * 4].splitlines()
        if line
    ]
    who = f"{acting} is using " if acting else ""
    return hud.cap(" ".join([f"{who}{app}: {title}{place}.", *lines]), max_chars)
