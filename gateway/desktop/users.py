"""Each agent's standing at the desktop, kept in step with its turns."""

import asyncio
import time
import zlib
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from cua_client import PALETTE, Colour, Conduct, Cursor
from gateway.desktop.lock import DesktopLock
from gateway.journal.records import HandOff
from gateway.protocol import events as e
from gateway.protocol.records import Turn
from gateway.settings.desktop import DesktopSettings
from relay import Agent, Relay, State

# An agent that runs in no pane has no turns to go by, so a pause this long ends one.
PANELESS_TURN_SECONDS = 600.0
# Agents can start their own turns, and each other's, so a new turn alone lets no stopped one ask again.
ASK_AGAIN_SECONDS = 600.0


@dataclass(eq=False)
class User:
    cursor: Cursor
    conduct: Conduct = field(default_factory=Conduct)
    calls: set[asyncio.Task[Any]] = field(default_factory=set)
    used_at: float = field(default_factory=time.monotonic)
    granted_at: datetime | None = None
    # When it last asked for permission, until the wearer says yes or sends it a note.
    asked_at: float | None = None
    # What has happened in this turn: it used the desktop, it asked, the wearer said no, or stop.
    at_work: bool = False
    asked: bool = False
    denied: bool = False
    cut_short: bool = False
    # The id of its open prompt.
    asking: str | None = None
    # The wearer's answer, until the agent has come for it.
    news: str | None = None
    woken: bool = False
    hand_off: HandOff | None = None

    @property
    def name(self) -> str:
        return self.cursor.name

    def begin_turn(self) -> None:
        """A turn that only broke off to wait for the wearer goes on in the next."""
        self.at_work = self.cut_short = False
        if not (self.asking or self.news):
            self.conduct.begin_turn()
            self.asked = self.denied = False

    def may_ask_after_stop(self, agent: Agent | None, now: float) -> bool:
        """Not in the turn that was stopped, unless it has no pane and so no other turn to ask in."""
        if self.cut_short and agent:
            return False
        if self.asked_at is None:
            return True
        at_the_desk = agent is not None and agent.attended
        return not self.asked and (at_the_desk or now - self.asked_at > ASK_AGAIN_SECONDS)


class Users:
    def __init__(self, settings: DesktopSettings, relay: Relay, lock: DesktopLock) -> None:
        self._settings = settings
        self._relay = relay
        self._lock = lock
        self._users: dict[str, User] = {}
        relay.subscribe(self._observe)

    def all(self) -> list[User]:
        return list(self._users.values())

    def find(self, name: str) -> User | None:
        return self._users.get(name.casefold())

    def pane_of(self, name: str) -> Agent | None:
        return next(
            (agent for agent in self._relay.agents() if agent.name.casefold() == name.casefold()), None
        )

    async def scanned(self) -> None:
        await self._relay.every_host_scanned()

    def has_closed(self, pane: str) -> bool:
        """A pane that may be on an unreachable host has not."""
        return not self._relay.problems() and all(agent.pane != pane for agent in self._relay.agents())

    def arrive(self, name: str) -> User:
        """The agent is making a call."""
        agent, now = self.pane_of(name), time.monotonic()
        if (user := self.find(name)) is None:
            cursor = Cursor(agent.name if agent else name, self._colour(name))
            user = self._users[name.casefold()] = User(cursor)
        if agent is None and now - user.used_at > PANELESS_TURN_SECONDS:
            user.begin_turn()
        user.used_at = now
        return user

    def in_turn(self, user: User) -> bool:
        if agent := self.pane_of(user.name):
            return agent.state not in (State.IDLE, State.ERROR)
        return time.monotonic() - user.used_at <= PANELESS_TURN_SECONDS

    def is_at_work(self, user: User) -> bool:
        """Also while it thinks between two steps."""
        lately = time.monotonic() - user.used_at <= PANELESS_TURN_SECONDS
        return bool(user.calls or user.asking) or (user.at_work and (lately or self.in_turn(user)))

    def hear(self, event: e.Event, _turn: Turn | None) -> None:
        """A note to an idle agent starts a turn. The pane shows that too late: calls may come first."""
        if isinstance(event, e.DeliveryStarted) and (user := self.find(event.agent or "")):
            agent = self.pane_of(user.name)
            user.asked_at, user.cut_short = None, False
            if agent and agent.state is not State.THINKING:
                user.begin_turn()

    def _observe(self, old: Agent | None, new: Agent) -> None:
        ended = old is not None and (new.finished != old.finished or new.state is State.GONE)
        if ended and (user := self.find(new.name)):
            if user.woken or new.state is State.GONE:
                user.news, user.woken = None, False
            if new.state is State.GONE:
                user.granted_at = user.hand_off = None
            user.begin_turn()
            self._lock.release(user.name)

    def _colour(self, name: str) -> Colour:
        """The configured one; or one that its name picks, so that it mostly stays the same."""
        colours = list(PALETTE)
        start = zlib.crc32(name.casefold().encode())
        ring = [colours[(start + step) % len(colours)] for step in range(len(colours))]
        taken = {*self._settings.colours.values(), *(user.cursor.colour for user in self.all())}
        return self._settings.colour_of(name) or next((c for c in ring if c not in taken), ring[0])
