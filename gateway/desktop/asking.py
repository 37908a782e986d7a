"""The two things that the wearer is asked: permission to act, and help."""

import time
from collections.abc import Awaitable, Callable

import hud
from cua_client import Refused
from gateway.desktop.users import User, Users
from gateway.fleet import Fleet
from gateway.journal import events as e
from gateway.pulse import wait_for
from gateway.settings import Settings
from gateway.updates.announcer import Announcer
from gateway.updates.wording import span
from relay import Agent, Option, PromptKind, State

YES_NO = (Option(label="Yes", means="yes"), Option(label="No", means="no"))
DONE_OR_NOT = (Option(label="Done", means="yes"), Option(label="I cannot", means="no"))
LOOK_FIRST = "Look with screenshot, browser_read or desktop_read before you act."
RETURNS = {
    "yes": f"The user has finished on the desktop and handed it back. {LOOK_FIRST}",
    "no": f"The user cannot help with this on the desktop. {LOOK_FIRST}",
    None: f"The request for help was withdrawn without an answer. {LOOK_FIRST}",
}

Wake = Callable[[Agent, str], Awaitable[None]]


class Asking:
    def __init__(self, settings: Settings, fleet: Fleet, users: Users, announcer: Announcer) -> None:
        self._settings = settings.desktop
        self._limits = settings.turns
        self._fleet = fleet
        self._users = users
        self._announcer = announcer

    def allows(self, user: User) -> bool:
        return self._settings.allows(user.name) or time.monotonic() < user.allowed_until

    async def permission(self, user: User, wish: str) -> None:
        """Returns once the agent may act."""
        if not (self.allows(user) or user.denied):
            if user.asking is None:
                self._ask_permission(user, wish)
            await self._wait(user, self._settings.wait_seconds)
            user.conduct.check_look()
            user.news = None
        if self.allows(user):
            return
        if user.denied:
            raise Refused("not_allowed", "the user said no to your acting on the desktop. You may still look")
        raise Refused(
            "not_allowed",
            "acting on the desktop needs the user's permission. They have been asked on their display and"
            " have not answered. Nothing was done: call again to wait longer, or end your turn",
        )

    async def help(self, user: User, reason: str, seconds: float) -> str:
        if not (user.conduct.handed_off or user.news in RETURNS.values()):
            self.withdraw(user)
            self._ask_for_help(user, reason)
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
        while True:
            changed = self._fleet.changed.next()
            for user in self._users.all():
                agent = self._users.pane_of(user.name)
                if user.news and not (user.woken or user.calls) and agent and agent.state is State.IDLE:
                    user.woken = True
                    await wake(agent, user.news)
            await changed.wait()

    def _ask_permission(self, user: User, wish: str) -> None:
        def settled(option: Option | None) -> None:
            user.asking = None
            user.denied = option is not None and option.means == "no"
            if option and option.means == "yes":
                user.allowed_until = time.monotonic() + self._settings.grant_seconds
                user.news, user.woken = "The user now allows you to act on the desktop.", False

        lasting = span(self._settings.grant_seconds)
        user.asking = self._fleet.questions.ask(
            user.name,
            f"May it click and type in any window on the desktop, for {lasting}?",
            kind=PromptKind.PERMISSION,
            detail=f"First: {hud.cap(wish, 80)}",
            rows=YES_NO,
            seconds=self._limits.question_seconds,
            settled=settled,
        )

    def _ask_for_help(self, user: User, reason: str) -> None:
        def settled(option: Option | None) -> None:
            user.conduct.take_back()
            user.asking, user.news, user.woken = None, RETURNS[option.means] if option else None, False
            self._announcer.record(
                e.HandoffReturned(agent=user.name, text=option.label if option else "withdrawn")
            )

        user.conduct.hand_off()
        self._announcer.record(e.HandoffRequested(agent=user.name, text=reason))
        user.asking = self._fleet.questions.ask(
            user.name,
            "Help it on the desktop.",
            kind=PromptKind.CHOICE,
            detail=f"{' '.join(reason.split())}\nHave you finished?",
            rows=DONE_OR_NOT,
            seconds=self._limits.hold_seconds,
            settled=settled,
        )

    async def _wait(self, user: User, seconds: float) -> None:
        asked, deadline = user.asking, time.monotonic() + seconds
        while asked and user.asking == asked and (left := deadline - time.monotonic()) > 0:
            await wait_for(self._fleet.changed.next(), left)
