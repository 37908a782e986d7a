"""The glasses, as the bridge uses them. `radio` is the vendor's `BrilliantMsg`, or its emulator's."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import asynccontextmanager, suppress
from enum import IntEnum
from importlib.resources import as_file, files
from typing import Any

from gateway.base.pulse import Pulse, wait_for

# The same codes are in app.lua.
SCREEN, MICROPHONE = 0x20, 0x21
AUDIO, AUDIO_END, GESTURE, DRAWN = 0x05, 0x06, 0x0B, 0x22

START_SECONDS = 60
CALL_SECONDS = 10
LOOK_SECONDS = 1.0
# Two minutes of audio, for a gateway that has stopped reading.
MAX_UNREAD = 16_000


class Touch(IntEnum):
    CLICK = 1
    DOUBLE_CLICK = 2
    LONG_PRESS = 3
    DOUBLE_TAP = 4


class GlassesLost(Exception):
    """The Bluetooth link failed, or never came up."""


class Glasses:
    def __init__(self, radio: Any) -> None:
        self._radio = radio
        self._sending = asyncio.Lock()
        self._heard: asyncio.Queue[bytes] = asyncio.Queue(MAX_UNREAD)
        self._overrun = False
        self._sent = self._drawn = 0
        self._acknowledged = Pulse()

    @asynccontextmanager
    async def running(self, name: str | None) -> AsyncIterator[None]:
        """Connect, and run murmux's program on the glasses. Their own `main.lua` is left alone."""
        radio, loop = self._radio, asyncio.get_running_loop()
        try:
            await _call(radio.connect(**({"name": name} if name else {})), START_SECONDS)
            await _call(radio.upload_stdlua_libs(["data", "audio"]), START_SECONDS)
            with as_file(files("gateway.client.halo").joinpath("app.lua")) as program:
                await _call(radio.upload_frame_app(str(program), "murmux.lua"), START_SECONDS)
            radio.register_data_response_handler(
                self,
                [AUDIO, AUDIO_END, GESTURE, DRAWN],
                lambda packet: loop.call_soon_threadsafe(self._hear, bytes(packet)),
            )
            await _call(radio.start_frame_app("murmux"), START_SECONDS)
            yield
        finally:
            radio.unregister_data_response_handler(self)
            for leave in (radio.stop_frame_app, radio.disconnect):
                with suppress(GlassesLost):
                    await _call(leave(), CALL_SECONDS)

    async def next(self) -> Touch | bytes | None:
        """A gesture, a piece of audio, or None for the end of a recording."""
        while self._radio.is_connected() and not self._overrun:
            with suppress(TimeoutError, ValueError, IndexError):
                async with asyncio.timeout(LOOK_SECONDS):
                    packet = await self._heard.get()
                return (
                    Touch(packet[1]) if packet[0] == GESTURE else packet[1:] if packet[0] == AUDIO else None
                )
        raise GlassesLost("audio was lost" if self._overrun else "they disconnected")

    async def draw(self, lines: Sequence[str], status: str) -> None:
        """Returns once the glasses say that it is on the display."""
        self._sent = (self._sent + 1) % 256
        text = "".join(f"{line}\n" for line in (status, *lines))
        await self._send(SCREEN, bytes([self._sent]) + text.encode("ascii", "replace"))
        while self._drawn != self._sent:
            if not await wait_for(self._acknowledged.next(), CALL_SECONDS):
                raise GlassesLost("they stopped drawing")

    async def listen(self, on: bool) -> None:
        await self._send(MICROPHONE, bytes([on]))

    async def _send(self, code: int, payload: bytes) -> None:
        async with self._sending:
            await _call(self._radio.send_message(code, payload), CALL_SECONDS)

    def _hear(self, packet: bytes) -> None:
        if packet[0] == DRAWN:
            self._drawn = packet[-1]
            self._acknowledged.fire()
        elif self._heard.full():
            self._overrun = True
        else:
            self._heard.put_nowait(packet)


async def _call(call: Awaitable[object], seconds: float) -> None:
    try:
        async with asyncio.timeout(seconds):
            await call
    # The vendor's library raises plain `Exception`.
    except Exception as error:
        raise GlassesLost(str(error) or "they did not answer in time") from error
