"""Joins the microphone, the keyboard and the gateway's socket to a `Talker`."""

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, WebSocketException

from gateway.client.http import Connection, Unreachable
from gateway.client.printing import harmless
from gateway.client.talk.capture import capture
from gateway.client.talk.talker import Outgoing, Talker
from gateway.client.talk.terminal import END_OF_INPUT, display, keyboard, room

ANSWER_SECONDS = 10
# Later than this, a note that was cut off would arrive as a surprise.
RECONNECT_SECONDS = 30
DEAD_MICROPHONE_SECONDS = 5
MOST_WAITING = 10_000

Input = bytes | str | dict[str, Any] | None
"""Sound, a key, a frame, or word that the socket has closed."""


class Link:
    def __init__(self, gateway: Connection, talker: Talker) -> None:
        self._gateway = gateway
        self._talker = talker
        self._inputs: asyncio.Queue[Input] = asyncio.Queue(MOST_WAITING)
        self._heard_at = time.monotonic()
        self._device: str | None = None
        self._show: Callable[[], bool] = lambda: False

    async def run(self, microphone: str | None) -> None:
        loop = asyncio.get_running_loop()

        def deliver(pcm: bytes) -> None:
            self._heard_at = time.monotonic()
            loop.call_soon_threadsafe(self._put, pcm)

        with capture(microphone, deliver):
            socket = await self._connect()
            with keyboard(self._put), display(self._talker) as self._show:
                while not await self._converse(socket):
                    socket = await self._reconnect()

    def _put(self, item: Input) -> None:
        with suppress(asyncio.QueueFull):
            self._inputs.put_nowait(item)

    async def _connect(self) -> ClientConnection:
        url = self._gateway.url
        hello = {
            "type": "hello",
            "token": self._gateway.token,
            "profile": "plain",
            "device": self._device,
            "acks": True,
        }
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                # A proxy from the environment must not see the token in the clear.
                socket = await connect(
                    f"ws{url.removeprefix('http')}/ws", proxy=url.startswith("https") or None
                )
                await socket.send(json.dumps(hello | room()))
                answer = json.loads(await socket.recv())
        except (OSError, ValueError, WebSocketException) as error:
            advice = "start it with `murmux serve`, or set MURMUX_URL"
            raise Unreachable(
                f"no gateway answers at {url} ({str(error) or 'timed out'}): {advice}"
            ) from error
        if answer.get("type") != "hello":
            await socket.close()
            raise click.ClickException(harmless(answer.get("message", f"{url} is not a murmux gateway")))
        self._device = answer.get("device")
        return socket

    async def _reconnect(self) -> ClientConnection:
        self._talker.remark = "The link to the gateway dropped. Reconnecting."
        self._show()
        deadline = time.monotonic() + RECONNECT_SECONDS
        while True:
            await asyncio.sleep(0.5)
            try:
                socket = await self._connect()
            except Unreachable:
                if time.monotonic() > deadline:
                    raise
            else:
                self._talker.remark = "Reconnected."
                return socket

    async def _converse(self, socket: ClientConnection) -> bool:
        """True when the user quits, False when the link drops."""
        reader = asyncio.create_task(self._read(socket))
        try:
            await _send(socket, self._talker.connected())
            while (item := await self._next()) is not None:
                if item == "q" or (item == END_OF_INPUT and not self._talker.hands_free):
                    return True
                await _send(socket, self._handle(item))
                if self._show():
                    await _send(socket, self._talker.drawn())
            return False
        finally:
            reader.cancel()
            await socket.close()

    async def _next(self) -> Input:
        while time.monotonic() - self._heard_at < DEAD_MICROPHONE_SECONDS:
            with suppress(TimeoutError):
                async with asyncio.timeout(1):
                    return await self._inputs.get()
        raise click.ClickException("the microphone has stopped sending sound: check that it is connected")

    def _handle(self, item: bytes | str | dict[str, Any]) -> Outgoing:
        if isinstance(item, bytes):
            return self._talker.sound(item)
        return self._talker.key(item) if isinstance(item, str) else self._talker.frame(item)

    async def _read(self, socket: ClientConnection) -> None:
        with suppress(ConnectionClosed, ValueError):
            async for message in socket:
                await self._inputs.put(json.loads(message))
        await self._inputs.put(None)


async def _send(socket: ClientConnection, frames: Outgoing) -> None:
    # The reader reports a closed socket, and the talker keeps what was not acknowledged.
    with suppress(ConnectionClosed):
        for frame in frames:
            await socket.send(frame if isinstance(frame, bytes) else json.dumps(frame))
