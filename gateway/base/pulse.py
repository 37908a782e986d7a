"""A wake-up call for any number of waiters."""

import asyncio


class Pulse:
    """Take `next()` before checking a condition, and a change during the check is not missed."""

    def __init__(self) -> None:
        self._event = asyncio.Event()

    def next(self) -> asyncio.Event:
        return self._event

    def fire(self) -> None:
        fired, self._event = self._event, asyncio.Event()
        fired.set()


async def wait_for(event: asyncio.Event, seconds: float | None) -> bool:
    """Whether the event was set in time."""
    try:
        async with asyncio.timeout(seconds):
            return await event.wait()
    except TimeoutError:
        return False
