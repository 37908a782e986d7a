"""What each gesture does. The gateway decides what is on the display, unless it cannot be reached."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from typing import Any

from gateway.base.errors import Unauthorized
from gateway.base.pulse import Pulse
from gateway.base.tasks import until_one_ends
from gateway.client.halo.glasses import Glasses, GlassesLost, Touch
from gateway.client.http import Connection
from gateway.client.link import Dropped, Link, LinkView
from gateway.client.outbox import KeptNote
from gateway.protocol.frames import Gesture, GestureNames, Hello, View, Welcome

RETRY_SECONDS = 3.0
MAX_NOTES = 10
# A click can be an accident, so a recording of five minutes is sent only on request.
LONGEST_BYTES = 5 * 60 * 32_000

HELLO = Hello(
    profile="halo",
    device="Halo",
    gestures=GestureNames(talk="click", next="2 clicks", select="click", back="hold"),
)
_GESTURES = {
    Touch.CLICK: Gesture(move="select"),
    Touch.DOUBLE_CLICK: Gesture(move="next"),
    Touch.DOUBLE_TAP: Gesture(move="previous"),
    Touch.LONG_PRESS: Gesture(move="back"),
}


def _own(lines: list[str], status: str) -> LinkView:
    """A view that the bridge makes. It has no card, and belongs to no connection."""
    return LinkView(View(lines=lines, page=1, pages=1, status=status), None)


BLANK = _own([], "")
OVERLONG = _own(
    ["The recording ran for", "five minutes, and has", "stopped.", "", "hold: discard it"], "click: send it"
)


async def bridge(
    new_radio: Callable[[], Any], name: str | None, gateway: Connection, report: Callable[[str], None]
) -> None:
    """Runs until it is cancelled or the gateway refuses it."""
    link, told = Link(gateway, lambda: HELLO), None
    while True:
        glasses = Glasses(new_radio())
        try:
            async with glasses.running(name):
                report("Connected to the glasses.")
                told = None
                # Only now, so that what happens while the glasses are away comes as a digest on their return.
                await _Wearing(glasses, link, report).run()
        except GlassesLost as error:
            if told != str(error):
                report(f"No glasses: {error}. Trying again. To pair Halo, hold its button for 5 s.")
            told = str(error)
        except Unauthorized as error:
            raise Unauthorized(error.code, f"the gateway refused the bridge: {error.message}") from error
        await asyncio.sleep(RETRY_SECONDS)


class _Wearing:
    def __init__(self, glasses: Glasses, link: Link, report: Callable[[str], None]) -> None:
        self._glasses = glasses
        self._link = link
        self._outbox = link.outbox
        self._report = report
        self._changed = Pulse()
        # None while the gateway cannot be reached.
        self._latest: LinkView | None = None
        self._visible = BLANK
        self._note: KeptNote | None = None
        self._overlong: KeptNote | None = None
        # From the request to stop until the last audio has come.
        self._stopping = False

    async def run(self) -> None:
        try:
            await until_one_ends(self._follow_gateway(), self._draw(), self._follow_glasses())
        finally:
            # Half a note is never acted on.
            if self._note:
                self._outbox.discard(self._note)

    async def _follow_gateway(self) -> None:
        told = False
        async with aclosing(self._link.incoming()) as incoming:
            async for item in incoming:
                match item:
                    case Welcome():
                        self._report("Connected to the gateway.")
                        told = False
                    case LinkView():
                        self._latest = item
                    case Dropped():
                        if not told:
                            self._report(f"No gateway at {self._link.url} ({item.cause}). Trying again.")
                        self._latest, told = None, True
                self._changed.fire()

    async def _draw(self) -> None:
        while True:
            changed = self._changed.next()
            if self._note and self._note not in self._outbox.notes:
                self._note = None
                await self._stop()
            if (view := self._view()) != self._visible:
                if view.frame.lines != self._visible.frame.lines:
                    self._visible = BLANK
                await self._glasses.draw(view.frame.lines, view.frame.status)
                self._visible = view
                self._link.drawn(view)
            await changed.wait()

    def _view(self) -> LinkView:
        if self._overlong:
            return OVERLONG
        kept = sum(note.finished for note in self._outbox.notes)
        lines = ["Connecting to the", "gateway...", *([f"Notes to send: {kept}"] if kept else [])]
        status = "Listening..." if self._note else "click: talk" if kept < MAX_NOTES else "No room for more"
        return self._latest or _own(lines, status)

    async def _follow_glasses(self) -> None:
        while True:
            heard = await self._glasses.next()
            if isinstance(heard, Touch):
                await self._touched(heard)
                self._changed.fire()
            elif heard is None:
                note, self._note, self._stopping = self._note, None, False
                if note:
                    self._outbox.finish(note)
                    self._changed.fire()
            elif self._note:
                self._outbox.feed(self._note, heard)
                if len(self._note.audio) >= LONGEST_BYTES:
                    self._overlong = self._note
                    self._outbox.discard(self._note)
                    self._changed.fire()

    async def _touched(self, touch: Touch) -> None:
        if self._note:
            if touch is Touch.CLICK:
                await self._stop()
            elif touch is Touch.LONG_PRESS:
                self._outbox.discard(self._note)
        elif self._overlong:
            if touch is Touch.CLICK:
                self._outbox.restore(self._overlong)
            if touch in (Touch.CLICK, Touch.LONG_PRESS):
                self._overlong = None
        elif touch is not Touch.CLICK or self._visible.frame.menu or self._view().frame.menu:
            self._link.send(_GESTURES[touch])
        elif not self._stopping and len(self._outbox.notes) < MAX_NOTES:
            self._note = self._outbox.begin("tap", self._visible.frame.card)
            await self._glasses.listen(True)

    async def _stop(self) -> None:
        if not self._stopping:
            self._stopping = True
            await self._glasses.listen(False)
