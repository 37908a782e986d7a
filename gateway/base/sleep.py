"""Notices that the machine slept, or that the gateway was suspended."""

import asyncio
import time
from collections.abc import Callable
from datetime import datetime

TICK_SECONDS = 1.0
# A shorter gap between two ticks may be no more than a busy machine.
SHORTEST_SLEEP = 4.0
# Words that arrive this soon after waking may have lain in a socket since before the sleep.
BACKLOG_SECONDS = 5.0


class Sleep:
    """Goes by the wall clock: `time.monotonic`, and so every time-out, stands still during sleep."""

    def __init__(self, fresh_seconds: float, clock: Callable[[], float] = time.time) -> None:
        self._longest_nap = max(fresh_seconds, SHORTEST_SLEEP)
        self._clock = clock
        self._ticked_at = clock()
        self._woke_at = float("-inf")
        self._on_wake: list[Callable[[], None]] = []

    def on_wake(self, callback: Callable[[], None]) -> None:
        self._on_wake.append(callback)

    async def run(self) -> None:
        while True:
            self._tick()
            await asyncio.sleep(TICK_SECONDS)

    def since(self, moment: datetime) -> bool:
        """Whether a sleep has ended since then."""
        return moment.timestamp() < self._tick()

    def may_have_delayed(self, arrival: datetime) -> bool:
        return arrival.timestamp() < self._tick() + BACKLOG_SECONDS

    def _tick(self) -> float:
        # Askers tick too, since after waking any of them may run before `run` does.
        before, self._ticked_at = self._ticked_at, self._clock()
        if self._ticked_at - before > self._longest_nap:
            self._woke_at = self._ticked_at
            for callback in self._on_wake:
                callback()
        return self._woke_at
