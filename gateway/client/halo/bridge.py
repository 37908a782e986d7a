"""What each gesture does. The gateway decides what is on the display, unless it cannot be reached."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from gateway.client.halo.glasses import Glasses, GlassesLost, Touch
from gateway.client.halo.link import Frame, HaloNote, Link

RETRY_SECONDS = 3.0
MAX_NOTES = 10
# A click can be an accident, so a recording of five minutes is sent only on request.
LONGEST_BYTES = 5 * 60 * 32_000

_MOVES = {
    Touch.CLICK: "select",
    Touch.DOUBLE_CLICK: "next",
    Touch.DOUBLE_TAP: "previous",
    Touch.LONG_PRESS: "back",
}
OVERLONG = {
    "lines": ["The recording ran for", "five minutes, and has", "stopped.", "", "hold: discard it"],
    "status": "click: send it",
}


async def bridge(
    new_radio: Callable[[], Any], name: str | None, url: str, token: str, report: Callable[[str], None]
) -> None:
    """Runs until it is cancelled or the gateway refuses it."""
    link, told = Link(url, token, report), None
    while True:
        glasses = Glasses(new_radio())
        try:
            async with glasses.running(name):
                report("Connected to the glasses.")
                told = None
                # Only now, so that what happens while the glasses are away comes as a digest on their return.
                await _Wearing(glasses, link).run()
        except GlassesLost as error:
            if told != str(error):
                report(f"No glasses: {error}. Trying again. To pair Halo, hold its button for 5 s.")
            told = str(error)
        await asyncio.sleep(RETRY_SECONDS)


class _Wearing:
    def __init__(self, glasses: Glasses, link: Link) -> None:
        self._glasses = glasses
        self._link = link
        self._visible: Frame = {}
        self._note: HaloNote | None = None
        self._overlong: HaloNote | None = None
        # From the request to stop until the last audio has come.
        self._stopping = False

    async def run(self) -> None:
        try:
            await _until_one_fails(self._link.run(), self._draw(), self._follow())
        finally:
            # Half a note is never acted on.
            if self._note:
                self._link.discard(self._note)

    async def _draw(self) -> None:
        while True:
            changed = self._link.changed.next()
            if self._note and self._note not in self._link.notes:
                self._note = None
                await self._stop()
            if (screen := self._screen()) != self._visible:
                if screen["lines"] != self._visible.get("lines"):
                    self._visible = {}
                await self._glasses.draw(screen["lines"], screen["status"])
                self._visible = screen
                if "view" in screen:
                    self._link.acknowledge(screen)
            await changed.wait()

    def _screen(self) -> Frame:
        if self._overlong:
            return OVERLONG
        kept = sum(note.finished for note in self._link.notes)
        lines = ["Connecting to the", "gateway...", *([f"Notes to send: {kept}"] if kept else [])]
        status = "Listening..." if self._note else "click: talk" if kept < MAX_NOTES else "No room for more"
        return self._link.screen or {"lines": lines, "status": status}

    async def _follow(self) -> None:
        while True:
            heard = await self._glasses.next()
            if isinstance(heard, Touch):
                await self._touched(heard)
                self._link.changed.fire()
            elif heard is None:
                note, self._note, self._stopping = self._note, None, False
                if note:
                    note.finished = True
                    self._link.feed(note, b"")
            elif self._note:
                self._link.feed(self._note, heard)
                if len(self._note.audio) >= LONGEST_BYTES:
                    self._overlong = self._note
                    self._link.discard(self._note)

    async def _touched(self, touch: Touch) -> None:
        if self._note:
            if touch is Touch.CLICK:
                await self._stop()
            elif touch is Touch.LONG_PRESS:
                self._link.discard(self._note)
        elif self._overlong:
            if touch is Touch.CLICK:
                self._overlong.finished = True
                self._link.begin(self._overlong, late=True)
            if touch in (Touch.CLICK, Touch.LONG_PRESS):
                self._overlong = None
        elif touch is not Touch.CLICK or self._visible.get("menu") or self._screen().get("menu"):
            self._link.send("gesture", move=_MOVES[touch])
        elif not self._stopping and len(self._link.notes) < MAX_NOTES:
            self._note = HaloNote(self._visible.get("card") or "")
            self._link.begin(self._note)
            await self._glasses.listen(True)

    async def _stop(self) -> None:
        if not self._stopping:
            self._stopping = True
            await self._glasses.listen(False)


async def _until_one_fails(*jobs: Coroutine[Any, Any, None]) -> None:
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
