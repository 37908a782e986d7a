"""The shared browser, and each session's hold on its front tab."""

import asyncio
import contextlib
import time
from collections.abc import Sequence
from typing import Any

from cua_client.errors import ActionUncertain, CuaError, Refused
from cua_client.link import Unanswered
from cua_client.profile import BrowserProfile
from cua_client.replies import Data
from cua_client.sessions import ENDED, FOREGROUND, Session
from cua_client.views import Window, WindowView, page_of, windows_of

OPEN_SECONDS = 20.0
BIND_SECONDS = 15.0
LOAD_SECONDS = 2.0
CLOSE_SECONDS = 12.0
POLL_SECONDS = 0.05
DIALOG = "the page shows a dialog: see it with screenshot, and answer with desktop_key (enter or escape)"
_STUCK = "browser_endpoint_owner_mismatch"


class Browser:
    """It ends with the session that opened it, its keeper, so that session must be kept alive.

    The keeper is an agent's session, since the driver scans every process before each call from another.
    """

    def __init__(self, profile: BrowserProfile, profile_name: str, first_keeper: Session) -> None:
        self._keeper = first_keeper
        self._profile = profile
        self._profile_name = profile_name
        self._opening = asyncio.Lock()
        self._life = 0
        self._pid: int | None = None
        self._seen: list[Window] = []
        self._tab = Tab(first_keeper)
        self._tab_in_use = asyncio.Lock()
        # The tab of an action that has not ended well, and so may have opened a dialog.
        self._doubtful: Tab | None = None

    def owns(self, window: Window) -> bool:
        return window.pid == self._pid and self._life == self._keeper.life and self._keeper.open

    async def keep_alive(self) -> None:
        if self._keeper.open:
            await self._keeper.ready()

    async def peek(self, window: Window) -> WindowView:
        """The page in that window, read without touching any agent's references."""
        await self._check_dialog()
        async with self._tab_in_use:
            return await self._tab.read(window)

    async def act(self, tab: "Tab", tool: str, **arguments: Any) -> None:
        await self._check_dialog()
        self._doubtful = tab
        try:
            await tab.session.act(tool, **tab.address, **arguments)
        except ActionUncertain as error:
            if await tab.has_dialog():
                raise ActionUncertain("dialog_open", f"the action was sent, and {DIALOG}") from error
            raise
        self._doubtful = None

    async def _check_dialog(self) -> None:
        """While a page shows an alert, any other call about it hangs the driver."""
        if self._doubtful and await self._doubtful.has_dialog():
            raise Refused("dialog_open", DIALOG)
        self._doubtful = None

    async def window(self, opener: Session | None) -> Window:
        """Its front window. If there is none, `opener` opens the browser."""
        await self._check_dialog()
        # A launch that is abandoned half-way would leave a browser that nobody knows of.
        return await asyncio.shield(self._window(opener))

    async def _window(self, opener: Session | None) -> Window:
        async with self._opening:
            await self._keeper.ready()
            if (windows := await self._windows()) and self.owns(windows[0]):
                return windows[0]
            if opener is None:
                raise Refused("no_browser", "the browser is not open: browser_navigate opens it")
            return await self._launch(opener)

    async def close(self) -> None:
        """The driver would kill it, and lose the cookies of the last half minute."""
        await asyncio.to_thread(self._profile.vacate)
        # On another host it is out of a signal's reach.
        with contextlib.suppress(CuaError, Unanswered, TimeoutError):
            async with asyncio.timeout(CLOSE_SECONDS):
                await self._close_windows()
        self._pid = None

    async def _close_windows(self) -> None:
        if not self._keeper.open:
            return
        known = {(window.pid, window.id) for window in self._seen}
        ours = [w for w in await self._windows() if self.owns(w) or (w.pid, w.id) in known]
        for window in ours:
            # The driver may complain that the window went away under its hands.
            with contextlib.suppress(Refused):
                await self._keeper.act("hotkey", **window.address, keys=["alt", "f4"], **FOREGROUND)
        while ours:
            apps = (await self._keeper.read("list_apps")).get("apps", ())
            if all(app.get("pid") != self._pid for app in apps):
                return
            await asyncio.sleep(POLL_SECONDS)

    async def _windows(self) -> list[Window]:
        if self._pid is None:
            return []
        windows = windows_of(await self._keeper.read("list_windows", pid=self._pid), hidden_too=True)
        if windows and self.owns(windows[0]):
            self._seen = windows
        return windows

    async def _launch(self, opener: Session) -> Window:
        await asyncio.to_thread(self._profile.claim)
        await self.close()
        self._keeper, self._tab = opener, Tab(opener)
        profile = {"mode": "isolated_named", "name": self._profile_name}
        try:
            prepared = await self._keeper.read("browser_prepare", allow_launch=True, profile=profile)
        except Refused as error:
            if error.code == _STUCK:
                advice = "close that browser's window, or run `murmux doctor --reset-desktop`"
                raise Refused(
                    "profile_stuck", f"a browser still holds the profile ({error}): {advice}"
                ) from error
            raise
        self._pid, self._life = prepared["prepared_pid"], self._keeper.life
        deadline = time.monotonic() + OPEN_SECONDS
        while not (windows := await self._windows()):
            if time.monotonic() > deadline:
                raise Refused("no_browser", "the browser started and opened no window: run `murmux doctor`")
            await asyncio.sleep(POLL_SECONDS)
        return windows[0]


class Tab:
    """References belong to one `Tab`: reading through another leaves them valid."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._bound: tuple[int, Data] | None = None
        self._view: WindowView | None = None
        self._url = ""
        self.window: Window | None = None
        self.address: Data = {}

    @property
    def view(self) -> WindowView | None:
        """The latest reading, while its references can be used."""
        return self._view if self._bound and self._bound[0] == self.session.life else None

    def forget(self) -> None:
        self._view = None

    async def has_dialog(self) -> bool:
        if self.session.open and self._bound and self._bound[0] == self.session.life:
            with contextlib.suppress(CuaError, Unanswered):
                return bool(
                    (await self.session.read("browser_dialog", **self.address, action="inspect")).get(
                        "present"
                    )
                )
        return False

    async def follow(self, window: Window) -> None:
        """Hold the tab that this window shows. Binding is slow, so it waits for the title to change."""
        if self._bound != (self.session.life, window.address) or window != self.window:
            await self._bind(window)

    async def read(self, window: Window, query: str | None = None) -> WindowView:
        if self._bound == (self.session.life, window.address):
            try:
                view = await self._snapshot(query)
                if view.title and window.title.startswith(f"{view.title} - "):
                    self.window = window
                    return view
            except Refused as error:
                # Its tab may have been closed. If not, the second attempt says why.
                if error.code == ENDED:
                    raise
        await self._bind(window)
        return await self._snapshot(query)

    async def _snapshot(self, query: str | None) -> WindowView:
        narrowed = {"query": query} if query else {}
        deadline = time.monotonic() + LOAD_SECONDS
        while True:
            data = await self.session.read(
                "get_browser_state", **self.address, snapshot_format="semantic_v2", **narrowed
            )
            self._view = view = page_of(data)
            self._url = view.url or ""
            # A navigation returns before its page has anything in it.
            if view.outline or query or self._url == "about:blank" or time.monotonic() > deadline:
                return view
            await asyncio.sleep(POLL_SECONDS)

    async def _bind(self, window: Window) -> None:
        self._bound = self._view = None
        deadline = time.monotonic() + BIND_SECONDS
        while not self._bound:
            try:
                bound = await self.session.read("get_browser_state", **window.address)
                self._bound = (self.session.life, window.address)
            except Refused as error:
                # A new window is there before its page is.
                if error.code != "browser_wrong_target_refused" or time.monotonic() > deadline:
                    raise
                await asyncio.sleep(POLL_SECONDS)
        tab = front_tab(bound["tabs"], bound.get("native_title") or "", self._url)
        self.address = {"target_id": bound["target_id"], "tab_id": tab["tab_id"]}
        # The driver hears of a tab's dialogs only once it has been asked about them.
        await self.has_dialog()
        self.window = window


def front_tab(tabs: Sequence[Data], window_title: str, last_url: str) -> Data:
    """The driver cannot always tell, as while a page loads or when two have one title."""
    return max(
        tabs,
        key=lambda tab: (
            tab.get("active") is True,
            window_title.startswith(f"{tab.get('title')} - "),
            tab.get("url") == last_url,
        ),
    )
