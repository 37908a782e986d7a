"""The two things that the wearer is asked: permission to act, and help."""

import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from functools import partial

from msgspec.structs import replace

import hud
from cua_client import Refused
from gateway.base.pulse import wait_for
from gateway.desktop.hand_offs import StoredHandOffs
from gateway.desktop.users import User, Users
from gateway.fleet.fleet import Fleet
from gateway.fleet.questions import SleptSince
from gateway.journal.records import HandOff, Stops
from gateway.journal.stored_value import StoredValue
from gateway.lens.wording import span
from gateway.protocol import events as e
from gateway.settings.tables import Settings
from gateway.updates.announcer import Announcer
from relay import Agent, Option, PromptKind, State

YES_NO = (Option(label="Yes", means="yes"), Option(label="No", means="no"))
DONE_OR_NOT = (Option(label="Done", means="yes"), Option(label="I cannot", means="no"))
LOOK_FIRST = "Look with screenshot, browser_read or desktop_read before you act."
NEEDS_PERMISSION = "acting on the desktop needs the user's permission"
ALLOWED = "The user now allows you to act on the desktop."
RETURNS = {
    "yes": f"The user has finished on the desktop and handed it back. {LOOK_FIRST}",
    "no": f"The user cannot help with this on the desktop. {LOOK_FIRST}",
    None: f"The request for help was withdrawn without an answer. {LOOK_FIRST}",
}

Wake = Callable[[Agent, str], Awaitable[None]]


class Asking:
    def __init__(
        self,
        settings: Settings,
        fleet: Fleet,
        users: Users,
        stops: StoredValue[Stops],
        hand_offs: StoredHandOffs,
        announcer: Announcer,
        slept_since: SleptSince,
    ) -> None:
        self._settings = settings.desktop
        self._limits = settings.turns
        self._fleet = fleet
        self._users = users
        self._stops = stops
        self._hand_offs = hand_offs
        self._announcer = announcer
        self._slept_since = slept_since

    def is_stopped(self, user: User) -> bool:
        return self._stops.value.holds(user.name)

    def allows(self, user: User) -> bool:
        return not self.is_stopped(user) and (self._settings.allows(user.name) or self._has_grant(user))

    async def permission(self, user: User, wish: str) -> None:
        """Returns once the agent may act."""
        if not (self.allows(user) or user.denied):
            if user.asking is None and self._may_ask(user):
                self._ask_permission(user, wish)
            # One that has just been stopped must hear so at once.
            await self._wait(user, 0 if user.cut_short else self._settings.wait_seconds)
            user.conduct.check_look()
            user.news = None
        self.check(user)

    def check(self, user: User) -> None:
        """Raises, with the reason, unless the agent may act."""
        if self.allows(user):
            return
        stopped = self.is_stopped(user)
        lead = "the user has stopped your acting on the desktop" if stopped else NEEDS_PERMISSION
        if user.denied:
            advice = "They said no to your going on. You may still look"
        elif user.asking:
            again = "" if user.cut_short else "call again to wait longer, or "
            advice = f"They have been asked on their display and have not answered: {again}end your turn"
        elif self._may_ask(user):
            advice = "It has lapsed, or the question was withdrawn: call again to ask"
        else:
            advice = "Only they can allow it again. Do not try another way: end your turn"
        raise Refused("stopped" if stopped else "not_allowed", f"{lead}. Nothing was done. {advice}")

    async def help(self, user: User, reason: str, seconds: float) -> str:
        if self.is_stopped(user):
            # Or it could put one request after another on the lens.
            await self.permission(user, "asking for your help")
        if not (user.conduct.handed_off or user.news in RETURNS.values()):
            self.withdraw(user)
            await self._hand_off(user, reason)
        await self._wait(user, seconds)
        if user.conduct.handed_off:
            later = " Or end your turn: a note will wake you." if self._users.pane_of(user.name) else ""
            return (
                f"The user has been asked, and your desktop use is paused. Call again to wait longer.{later}"
            )
        news, user.news = user.news, None
        return news or RETURNS[None]

    def withdraw(self, user: User) -> None:
        if user.asking:
            self._fleet.questions.withdraw(user.asking)

    async def follow_up(self, wake: Wake) -> None:
        """Tells an answer to an agent that ended its turn before it came."""
        await self._users.scanned()
        while self._hand_offs.restored:
            self._resume(self._hand_offs.restored.pop(0))
        while True:
            changed = self._fleet.changed.next()
            self._hand_offs.keep()
            for user in self._users.all():
                agent = self._users.pane_of(user.name)
                if user.news == ALLOWED and not self.allows(user):
                    user.news = None
                free = agent is not None and agent.state is State.IDLE and not user.calls
                if (news := user.news) and agent and free and not user.woken:
                    user.woken = True
                    # Stored first, so that no restart wakes it twice.
                    self._hand_offs.keep()
                    await self._hand_offs.saved()
                    await wake(agent, news)
            await changed.wait()

    def _has_grant(self, user: User) -> bool:
        if user.granted_at is None or self._slept_since(user.granted_at):
            return False
        return 0 <= (datetime.now(UTC) - user.granted_at).total_seconds() < self._settings.grant_seconds

    def _may_ask(self, user: User) -> bool:
        agent = self._users.pane_of(user.name)
        return not self.is_stopped(user) or user.may_ask_after_stop(agent, time.monotonic())

    def _ask_permission(self, user: User, wish: str) -> None:
        def settled(option: Option | None) -> None:
            user.asking = None
            user.denied = option is not None and option.means == "no"
            if option and option.means == "yes":
                self._stops.change(self._stops.value.allowing(user.name))
                user.granted_at, user.asked_at, user.cut_short = datetime.now(UTC), None, False
                user.news, user.woken, user.at_work = ALLOWED, False, True

        lead = "You stopped it. " if self.is_stopped(user) else ""
        standing = self._settings.allows(user.name)
        lasting = "from now on" if standing else f"for {span(self._settings.grant_seconds)}"
        user.asked, user.asked_at = True, time.monotonic()
        user.asking = self._fleet.questions.ask(
            user.name,
            f"{lead}May it click and type in any window on the desktop, {lasting}?",
            kind=PromptKind.PERMISSION,
            detail=f"First: {hud.cap(wish, 80)}",
            rows=YES_NO,
            seconds=self._limits.question_seconds,
            settled=settled,
        )

    async def _hand_off(self, user: User, reason: str) -> None:
        agent = self._users.pane_of(user.name)
        pane = agent.pane if agent else None
        user.hand_off = HandOff(agent=user.name, pane=pane, reason=reason, at=datetime.now(UTC))
        user.conduct.hand_off()
        self._hand_offs.keep()
        self._announcer.record(e.HandoffRequested(agent=user.name, text=reason))
        self._ask_for_help(user, reason, self._limits.hold_seconds)
        await self._hand_offs.saved()

    def _resume(self, user: User) -> None:
        """Asks again after a restart. The prompt is a new one, so no earlier answer settles it."""
        if (hand_off := user.hand_off) is None:
            return
        closed = hand_off.pane is not None and self._users.has_closed(hand_off.pane)
        if not hand_off.returned:
            self.withdraw(user)
            left = self._limits.hold_seconds - (datetime.now(UTC) - hand_off.at).total_seconds()
            if closed or left <= 0 or self.is_stopped(user) or not self._settings.enabled:
                self._take_back(user, None)
            else:
                self._ask_for_help(user, hand_off.reason, left)
        if closed:
            user.hand_off = user.news = None

    def _ask_for_help(self, user: User, reason: str, seconds: float) -> None:
        user.asking = self._fleet.questions.ask(
            user.name,
            "Help it on the desktop.",
            kind=PromptKind.CHOICE,
            detail=f"{' '.join(reason.split())}\nHave you finished?",
            rows=DONE_OR_NOT,
            seconds=seconds,
            settled=partial(self._take_back, user),
        )

    def _take_back(self, user: User, option: Option | None) -> None:
        user.conduct.take_back()
        user.asking, user.news, user.woken = None, RETURNS[option.means] if option else None, False
        if user.hand_off:
            user.hand_off = replace(user.hand_off, returned=True, news=user.news)
        self._hand_offs.keep()
        self._announcer.record(
            e.HandoffReturned(agent=user.name, text=option.label if option else "withdrawn")
        )

    async def _wait(self, user: User, seconds: float) -> None:
        asked, deadline = user.asking, time.monotonic() + seconds
        while asked and user.asking == asked and (left := deadline - time.monotonic()) > 0:
            await wait_for(self._fleet.changed.next(), left)
