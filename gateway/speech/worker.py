"""One thread for Whisper, which always takes the most urgent step next."""

import asyncio
import contextlib
import ctypes
import threading
import time
from collections.abc import Generator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, TypeVar

import psutil

from gateway.speech.errors import SpeechUnavailable

T = TypeVar("T")
Steps = Generator[None, None, T]
"""Work that yields wherever it can be set aside or dropped."""

STUCK_SECONDS = 180.0
MOST_JOBS = 256
SPARE_BYTES = 100 * 2**20
_CLOSE_SECONDS = 30
_LIBC = ctypes.CDLL(None)


class Urgency(IntEnum):
    FINAL = 0
    """Someone is waiting for it."""
    PHRASE = 1
    """It will be needed, but the speaker is still talking."""
    GUESS = 2
    """It is needed only if the speaker has finished."""
    PREVIEW = 3
    """It is only shown."""


@dataclass
class Ticket:
    """A job's place in line, which its owner may improve."""

    urgency: Urgency


@dataclass(eq=False)
class _Job:
    steps: Steps[Any]
    ticket: Ticket
    result: asyncio.Future[Any]


class Worker:
    def __init__(self, stuck_seconds: float = STUCK_SECONDS) -> None:
        self._stuck_seconds = stuck_seconds
        self._jobs: list[_Job] = []
        self._changed = threading.Condition()
        self._closed = False
        self._lean_bytes = 0
        self._step_began: float | None = None
        self._thread = threading.Thread(target=self._work, name="whisper", daemon=True)

    @property
    def stuck(self) -> bool:
        began = self._step_began
        return began is not None and time.monotonic() - began > self._stuck_seconds

    async def run(self, steps: Steps[T], ticket: Ticket) -> T:
        """Cancelling this drops the job at its next step."""
        result: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        job = _Job(steps, ticket, result)
        self._add(job)
        try:
            while not job.result.done():
                await asyncio.wait([job.result], timeout=self._stuck_seconds / 10)
                if not job.result.done() and self.stuck:
                    raise SpeechUnavailable(
                        f"Whisper has not answered for {self._stuck_seconds:.0f} seconds: "
                        "choose a smaller speech.model, or restart murmux"
                    )
            return result.result()
        finally:
            job.result.cancel()
            self._remove(job)

    async def close(self) -> None:
        with self._changed:
            self._closed = True
            for job in self._jobs:
                _settle(job, _stopped())
            self._changed.notify()
        # A process that exits in the middle of a step is aborted by CTranslate2.
        if self._thread.is_alive():
            await asyncio.to_thread(self._thread.join, _CLOSE_SECONDS)

    def _add(self, job: _Job) -> None:
        with self._changed:
            if self._closed:
                raise _stopped()
            if len(self._jobs) >= MOST_JOBS:
                raise SpeechUnavailable("too many recordings are waiting for Whisper: try again shortly")
            if self._thread.ident is None:
                self._thread.start()
            self._jobs.append(job)
            self._changed.notify()

    def _remove(self, job: _Job) -> None:
        with self._changed, contextlib.suppress(ValueError):
            self._jobs.remove(job)

    def _work(self) -> None:
        while job := self._next():
            self._step_began = time.monotonic()
            try:
                next(job.steps)
            except StopIteration as end:
                self._finish(job, end.value)
            except Exception as error:
                failure = SpeechUnavailable(f"Whisper failed ({error}): try again, or restart murmux")
                failure.__cause__ = error
                self._finish(job, failure)
            self._step_began = None

    def _next(self) -> _Job | None:
        with self._changed:
            self._changed.wait_for(lambda: self._jobs or self._closed)
            return None if self._closed else min(self._jobs, key=lambda job: job.ticket.urgency)

    def _finish(self, job: _Job, outcome: object) -> None:
        self._remove(job)
        with contextlib.suppress(RuntimeError):  # Its loop has closed.
            job.result.get_loop().call_soon_threadsafe(_settle, job, outcome)
        self._return_memory()

    def _return_memory(self) -> None:
        """glibc would keep the buffers of each size of window, some 300 MB in time.

        Those of a command are left alone, since getting them back makes the next one a sixth slower.
        """
        trim, process = getattr(_LIBC, "malloc_trim", None), psutil.Process()
        if trim and process.memory_info().rss > self._lean_bytes + SPARE_BYTES:
            trim(0)
            self._lean_bytes = process.memory_info().rss


def _settle(job: _Job, outcome: object) -> None:
    if job.result.done():
        return
    if isinstance(outcome, Exception):
        job.result.set_exception(outcome)
    else:
        job.result.set_result(outcome)


def _stopped() -> SpeechUnavailable:
    return SpeechUnavailable("murmux is shutting down: send the recording again when it is back")
