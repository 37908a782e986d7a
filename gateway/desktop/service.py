"""The rules around every use of the desktop."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar

from msgspec import Struct

from cua_client import CuaError, Cursor, Desktop, DriverUnavailable, Refused, Screenshot
from gateway.base.errors import Unavailable
from gateway.desktop.activity import Activity, phrase, summary
from gateway.desktop.asking import Asking
from gateway.desktop.hand_offs import StoredHandOffs
from gateway.desktop.lock import DesktopLock
from gateway.desktop.users import User, Users
from gateway.fleet.fleet import Fleet
from gateway.fleet.questions import SleptSince
from gateway.journal.journal import Journal
from gateway.journal.records import HandOffs, StateKey, Stops
from gateway.journal.stored_value import StoredValue
from gateway.protocol.events import AlertKind
from gateway.settings.tables import Settings
from gateway.updates.announcer import Announcer
from relay import Agent, Relay, State

T = TypeVar("T")
DesktopState = Literal["off", "missing", "idle", "running", "failed"]

PROFILES = "browser-profiles"
STOPPED = "stopped on the desktop, until you allow it again"
SHUTTING_DOWN = "the gateway is shutting down"
MAX_CALLS = 20
OFF = "the desktop is turned off: set desktop.enabled = true"
FORCE_HINT = "If the browser tools cannot do this, use the desktop tools with force=true"


class Status(Struct, kw_only=True):
    """An `idle` driver starts on its first use. `pending` counts agents' calls that have not returned."""

    state: DesktopState
    problem: str | None = None
    acting: str | None = None
    pending: int = 0
    stops: Stops = Stops()


class FrontWindow(Struct, kw_only=True):
    summary: str
    app: str
    title: str
    url: str | None
    text: str
    acting: str | None


class SharedDesktop:
    def __init__(
        self,
        settings: Settings,
        data: Path,
        relay: Relay,
        fleet: Fleet,
        journal: Journal,
        announcer: Announcer,
        slept_since: SleptSince,
    ) -> None:
        self.settings = settings.desktop
        self._max_chars = settings.hud.max_chars
        self._desktop = Desktop(self.settings.driver, data / PROFILES)
        self._lock = DesktopLock(self.settings.hold_seconds, self.settings.wait_seconds)
        self._users = Users(self.settings, relay, self._lock)
        unsaved = partial(_tell_unsaved, announcer)
        self._stops = StoredValue(journal, StateKey.DESKTOP_STOPS, Stops(), partial(unsaved, "is stopped"))
        self._hand_offs = StoredHandOffs(
            StoredValue(journal, StateKey.HAND_OFFS, HandOffs(), partial(unsaved, "needs help")), self._users
        )
        self.asking = Asking(
            settings, fleet, self._users, self._stops, self._hand_offs, announcer, slept_since
        )
        self.activity = Activity(announcer, settings.updates.progress_seconds)
        self.keep_open = self._desktop.keep_open
        journal.listen(self._users.hear)
        relay.subscribe(self._observe)
        fleet.on_interrupt(self.stop)

    @property
    def desktop(self) -> Desktop:
        if not self.settings.enabled:
            raise DriverUnavailable("desktop_off", OFF)
        return self._desktop

    async def load(self) -> None:
        # What cannot be read may have held a stop, and a restart is no permission.
        await self._stops.load(if_unreadable=Stops(everyone=True))
        await self._hand_offs.load()

    async def saved(self) -> None:
        await self._stops.saved()
        await self._hand_offs.saved()

    def status(self) -> Status:
        stops = self._stops.value
        try:
            self.desktop.check_installed()
        except DriverUnavailable as error:
            return Status(
                state="missing" if self.settings.enabled else "off", problem=str(error), stops=stops
            )
        if problem := self._desktop.problem:
            return Status(state="failed", problem=problem, stops=stops)
        pending = sum(len(user.calls) for user in self._users.all())
        state: DesktopState = "running" if self._desktop.running else "idle"
        return Status(state=state, acting=self._lock.holder, pending=pending, stops=stops)

    async def front_window(self) -> FrontWindow:
        with _for_people():
            seen, acting = await self.desktop.glance(), self._lock.holder
        line = summary(seen, acting, self._max_chars)
        return FrontWindow(
            summary=line, app=seen.app, title=seen.title, url=seen.url, text=seen.text, acting=acting
        )

    async def screenshot(self, longest_side: int | None) -> Screenshot:
        with _for_people():
            return await self.desktop.screenshot(longest_side)

    def describe(self, name: str, ref: str) -> str:
        return self._desktop.describe(self._users.arrive(name).cursor, ref) or "an element"

    async def look(
        self, name: str, reading: Callable[[Cursor, bool], Awaitable[T]], *, browser: bool = False
    ) -> T:
        """`reading` is told whether the agent may act, since opening the browser counts as acting."""

        async def look(user: User) -> T:
            user.conduct.check_look()
            self._lock.renew(user.name)
            seen = reading(user.cursor, self.asking.allows(user))
            result = await (_on_the_ladder(user, seen) if browser else seen)
            user.conduct.check_look()
            user.conduct.note_look()
            user.news = user.hand_off = None
            return result

        return await self._call(name, look)

    async def act(
        self,
        name: str,
        tool: str,
        target: str,
        action: Callable[[Cursor], Awaitable[str]],
        *,
        force: bool = False,
    ) -> str:
        native = tool.startswith("desktop")

        async def act(user: User) -> str:
            # A stopped agent hears that first; any other is not asked about for a step that would be refused.
            if not self.asking.is_stopped(user):
                user.conduct.check_action(native=native, force=force)
            await self.asking.permission(user, phrase(tool, target))
            async with self._lock.taken(user.name):
                self.asking.check(user)
                user.conduct.check_action(native=native, force=force)
                user.news = None
                with self.activity.doing(user.cursor, tool, target):
                    return await (
                        action(user.cursor) if native else _on_the_ladder(user, action(user.cursor))
                    )

        return await self._call(name, act)

    async def request_help(self, name: str, reason: str, seconds: float | None) -> str:
        async def hand_off(user: User) -> str:
            self._lock.release(user.name)
            self._desktop.forget(user.cursor)
            return await self.asking.help(
                user, reason, self.settings.wait_seconds if seconds is None else seconds
            )

        return await self._call(name, hand_off)

    async def stop(self, name: str) -> bool:
        """The agent may not act until the wearer allows it again. Returns whether it was at work."""
        user = self._users.find(name)
        return bool(await self._stop([user] if user else [], self._stops.value.stopping(name)))

    async def stop_all(self) -> list[str]:
        """As `stop`, for every agent, those still to come included. Returns who was at work."""
        return await self._stop(self._users.all(), Stops(everyone=True))

    async def stop_if_in_use(self) -> list[str]:
        """For a "stop" that may be about something else."""
        return await self.stop_all() if any(map(self._users.is_at_work, self._users.all())) else []

    async def allow_again(self) -> None:
        """Ends every stop. It grants nothing: an agent without standing access asks as usual."""
        for user in filter(self.asking.is_stopped, self._users.all()):
            self.asking.withdraw(user)
            user.cut_short = user.denied = False
            user.asked_at = None
        self._stops.change(Stops())
        await self._stops.saved()

    def dismiss_calls(self) -> None:
        """For a shutdown. A hand-off stays open, for the next start to take up."""
        for user in self._users.all():
            if user.conduct.handed_off:
                self._cancel_calls(user, SHUTTING_DOWN)
            elif user.calls:
                self._abort(user, SHUTTING_DOWN)

    async def reset(self) -> None:
        # Not the wearer's stop, so agents may call again.
        for user in self._users.all():
            if user.calls:
                self._abort(user, "the desktop driver was reset")
        with _for_people():
            await self.desktop.reset()

    async def close(self) -> None:
        self.dismiss_calls()
        await self._desktop.close()

    async def _stop(self, users: list[User], stops: Stops) -> list[str]:
        if not self.settings.enabled:
            return []
        at_work = [user.name for user in users if self._users.is_at_work(user)]
        self._stops.change(stops)
        for user in users:
            user.granted_at, user.at_work, user.cut_short = None, False, self._users.in_turn(user)
            self._abort(user, "stopped by the user: do not go on")
        await self.saved()
        return at_work

    def _abort(self, user: User, why: str) -> None:
        self.asking.withdraw(user)
        user.news = None
        self._hand_offs.keep()
        self._cancel_calls(user, why)

    def _cancel_calls(self, user: User, why: str) -> None:
        if user.calls:
            user.conduct.outdated = "you were stopped in the middle of something"
        for call in user.calls:
            call.cancel(why)
        self._lock.release(user.name)

    async def _call(self, name: str, work: Callable[[User], Coroutine[Any, Any, T]]) -> T:
        """In a task of its own, which a stop can cancel."""
        self.desktop.check_installed()
        user = self._users.arrive(name)
        if len(user.calls) >= MAX_CALLS:
            raise Refused("too_many_calls", f"{MAX_CALLS} of your desktop calls are waiting: let them finish")
        user.at_work = not self.asking.is_stopped(user)
        call = asyncio.create_task(work(user))
        user.calls.add(call)
        try:
            return await call
        except asyncio.CancelledError as cancelled:
            if (caller := asyncio.current_task()) and caller.cancelling():
                raise
            raise Refused("stopped", f"{cancelled}. A step that was under way may have happened") from None
        finally:
            user.calls.discard(call)
            self._hand_offs.keep()

    def _observe(self, _old: Agent | None, new: Agent) -> None:
        if new.state is State.GONE and (user := self._users.find(new.name)):
            self._abort(user, "your pane has closed")


def _tell_unsaved(announcer: Announcer, what: str, error: Unavailable) -> None:
    announcer.notice(f"a restart would forget who {what} on the desktop: {error}", kind=AlertKind.ERROR)


@contextmanager
def _for_people() -> Iterator[None]:
    try:
        yield
    except CuaError as error:
        raise Unavailable(error.code, str(error)) from error


async def _on_the_ladder(user: User, call: Awaitable[T]) -> T:
    try:
        result = await call
    except CuaError as error:
        user.conduct.note_browser_call(succeeded=False)
        if isinstance(error, DriverUnavailable):
            raise
        raise type(error)(error.code, f"{str(error).rstrip('.')}. {FORCE_HINT}") from error
    user.conduct.note_browser_call(succeeded=True)
    return result
