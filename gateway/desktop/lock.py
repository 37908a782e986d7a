"""One agent acts at a time, and keeps the desktop between its steps."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from cua_client import Refused
from gateway.base.pulse import Pulse, wait_for


class DesktopLock:
    def __init__(self, hold_seconds: float, wait_seconds: float) -> None:
        self._hold_seconds = hold_seconds
        self._wait_seconds = wait_seconds
        self._holder: str | None = None
        self._until = 0.0
        self._actions = 0
        self._acting = asyncio.Lock()
        self._freed = Pulse()

    @property
    def holder(self) -> str | None:
        return self._holder if self._actions or time.monotonic() < self._until else None

    @asynccontextmanager
    async def taken(self, name: str) -> AsyncIterator[None]:
        """An agent's own actions run in the order in which they came."""
        deadline = time.monotonic() + self._wait_seconds
        while self.holder not in (None, name):
            now = time.monotonic()
            if now >= deadline:
                raise Refused(
                    "desktop_busy", f"{self.holder} is using the desktop. Nothing was done: try later"
                )
            await wait_for(
                self._freed.next(), (deadline if self._actions else min(deadline, self._until)) - now
            )
        self._holder = name
        self._actions += 1
        try:
            async with self._acting:
                yield
        finally:
            self._actions -= 1
            self._until = time.monotonic() + self._hold_seconds
            self._freed.fire()

    def renew(self, name: str) -> None:
        if self.holder == name:
            self._until = time.monotonic() + self._hold_seconds

    def release(self, name: str) -> None:
        if self._holder == name:
            self._until = 0.0
            self._freed.fire()
