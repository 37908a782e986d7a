"""Background loops that are restarted when they crash, and show in `/health` meanwhile."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

MAX_PAUSE_SECONDS = 60.0

log = logging.getLogger(__name__)


class Supervisor:
    def __init__(self) -> None:
        self._tasks: list[asyncio.Task[None]] = []
        self.failing: dict[str, str] = {}
        self.restarts: dict[str, int] = {}

    def start(
        self, name: str, loop: Callable[[], Awaitable[None]], expected: type[Exception] | None = None
    ) -> None:
        """Runs `loop` until it returns. An `expected` error is logged without its traceback."""
        self._tasks.append(asyncio.create_task(self._keep(name, loop, expected), name=name))

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _keep(
        self, name: str, loop: Callable[[], Awaitable[None]], expected: type[Exception] | None
    ) -> None:
        pause = 0.0
        while True:
            began = time.monotonic()
            try:
                return await loop()
            except Exception as error:
                pause = (
                    0.5
                    if time.monotonic() - began > MAX_PAUSE_SECONDS
                    else min(pause * 2 or 0.5, MAX_PAUSE_SECONDS)
                )
                known = expected is not None and isinstance(error, expected)
                log.error("%s failed, trying again in %g s: %s", name, pause, error, exc_info=not known)
                self.failing[name] = str(error)
            await asyncio.sleep(pause)
            del self.failing[name]
            self.restarts[name] = self.restarts.get(name, 0) + 1
