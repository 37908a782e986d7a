"""One client of `/ws`, from its hello to its leaving."""

import asyncio
import uuid
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import Any, TypeVar

import msgspec
from litestar import WebSocket, websocket
from litestar.di import NamedDependency
from litestar.exceptions import WebSocketDisconnect
from msgspec.structs import replace

import hud
from gateway.api.auth import NO_HEADER_NEEDED, PEOPLE, admit, bearer, device_name
from gateway.api.errors import describe
from gateway.base.errors import BadInput, Unauthorized
from gateway.channels.gestures import Gestures, above_status
from gateway.channels.microphone import Microphone
from gateway.channels.screens import Views, send_screens, send_views
from gateway.lens.devices import Device
from gateway.protocol import frames
from gateway.protocol.events import Event, TurnEnded, TurnWaiting
from gateway.protocol.frames import Drawn
from gateway.service import Gateway
from gateway.turns.runner import NewTurn

Socket = WebSocket[Any, Any, Any]
T = TypeVar("T")

HELLO_SECONDS = 10
SEND_SECONDS = 20
MAX_UNSENT = 256
POLICY_VIOLATION = 1008
GOING_AWAY = 1001
INTERNAL_ERROR = 1011

# Sending on a socket that has just closed is a RuntimeError in uvicorn.
_LINK_LOST = (WebSocketDisconnect, TimeoutError, OSError, RuntimeError)
_STEPS = {"next": 1, "previous": -1, "first": 0}
_hello = msgspec.json.Decoder(frames.Hello)
_frame: msgspec.json.Decoder[frames.ClientFrame] = msgspec.json.Decoder(frames.ClientFrame)


@websocket("/ws", opt=NO_HEADER_NEEDED)
async def connect(socket: Socket, gateway: NamedDependency[Gateway]) -> None:
    """Browsers cannot set a header here, so the token comes in the first frame."""
    await socket.accept()
    with suppress(*_LINK_LOST):
        try:
            await _Connection(socket, gateway).serve()
        except _LINK_LOST:
            raise
        except Exception as error:
            status, problem = describe(error)
            await _send(socket, frames.Error(code=problem.code, message=problem.message))
            await socket.close(POLICY_VIOLATION if status < 500 else INTERNAL_ERROR, problem.code)
        else:
            await socket.close(GOING_AWAY)


async def _send(socket: Socket, frame: msgspec.Struct) -> None:
    async with asyncio.timeout(SEND_SECONDS):
        await socket.send_text(msgspec.json.encode(frame).decode())


def _decode(decoder: msgspec.json.Decoder[T], data: str | bytes) -> T:
    try:
        return decoder.decode(data)
    except (msgspec.MsgspecError, RecursionError, UnicodeError) as error:
        raise BadInput("bad_frame", f"cannot read that frame: {error}") from error


def _profile(hello: frames.Hello, settings: hud.HudSettings) -> hud.DeviceProfile | None:
    if not hello.profile:
        return None
    try:
        named = settings.profile(hello.profile)
        width, lines = (
            min(named.width, hello.width or named.width),
            min(named.lines, hello.lines or named.lines),
        )
        # Converted, so that the size is checked as one in the settings is.
        return msgspec.convert(
            msgspec.to_builtins(replace(named, width=width, lines=lines)), hud.DeviceProfile
        )
    except (hud.HudError, msgspec.ValidationError) as error:
        raise BadInput("unknown_profile", str(error)) from error


class _Connection:
    def __init__(self, socket: Socket, gateway: Gateway) -> None:
        self._socket = socket
        self._gateway = gateway
        self._unsent: asyncio.Queue[frames.Frame] = asyncio.Queue(MAX_UNSENT)
        self._gestures: Gestures | None = None
        self._views: Views | None = None

    async def serve(self) -> None:
        gateway = self._gateway
        hello = await self._hello()
        token = hello.token or bearer(self._socket)
        holder = admit(self._socket, token, PEOPLE)
        name = device_name(holder, hello.device) or f"socket-{uuid.uuid4().hex[:8]}"
        profile = _profile(hello, gateway.settings.hud)
        if hello.gestures or (hello.acks and profile):
            self._views = Views(gateway.devices.get(name))
        if hello.gestures and self._views:
            profile = above_status(profile)
            self._gestures = Gestures(gateway, name, profile, hello.gestures, self._views)
        seq = gateway.journal.last_seq
        await _send(self._socket, frames.Welcome(last_seq=seq, device=name, profile=hello.profile))
        async with AsyncExitStack() as stack:
            microphone = Microphone(gateway, name, self._queue, self._views)
            stack.callback(microphone.abort)
            device = None
            if profile:
                connected = gateway.devices.connected(name, profile, hello.after)
                device = await stack.enter_async_context(connected)
            jobs = [
                self._receive(name, microphone),
                self._send_queued(),
                self._send_events(name, seq if hello.after is None else hello.after, screens=bool(device)),
                self._until_revoked(token),
                *([self._send_screens(device)] if device else []),
            ]
            tasks = [asyncio.create_task(job) for job in jobs]
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)
            done.pop().result()

    async def _hello(self) -> frames.Hello:
        try:
            async with asyncio.timeout(HELLO_SECONDS):
                return _decode(_hello, await self._next())
        except (TimeoutError, BadInput) as error:
            raise Unauthorized("unauthorized", 'send {"type": "hello", "token": "..."} first') from error

    async def _next(self) -> str | bytes:
        message = await self._socket.receive()
        if message["type"] != "websocket.receive":
            raise WebSocketDisconnect(detail="the client left")
        text = message.get("text")
        return message.get("bytes") or b"" if text is None else text

    def _queue(self, frame: frames.Frame) -> None:
        self._notice(frame)
        # A client this far behind is about to be dropped, and sends again what was not acknowledged.
        with suppress(asyncio.QueueFull):
            self._unsent.put_nowait(frame)

    def _notice(self, frame: msgspec.Struct | bytes) -> None:
        if self._gestures:
            self._gestures.notice(frame)

    async def _receive(self, name: str, microphone: Microphone) -> None:
        while True:
            data = await self._next()
            frame = None
            try:
                if isinstance(data, bytes):
                    self._notice(data)
                    microphone.feed(data)
                else:
                    await self._handle(frame := _decode(_frame, data), name, microphone)
            except Exception as error:
                _, problem = describe(error)
                self._queue(
                    frames.Error(code=problem.code, message=problem.message, turn=getattr(frame, "id", None))
                )

    async def _handle(self, frame: frames.ClientFrame, name: str, microphone: Microphone) -> None:
        self._notice(frame)
        match frame:
            case frames.Ping():
                self._queue(frame)
            case frames.Start():
                microphone.start(frame)
            case frames.Stop():
                await microphone.stop()
            case frames.Abort():
                microphone.abort()
            case frames.Text():
                in_view = self._gateway.in_view_finder.of(name, frame.saw_card, frame.saw_prompt, frame.age)
                said = NewTurn(id=frame.id, text=frame.text, device=name, in_view=in_view)
                turn = await self._gateway.runner.submit(said)
                self._queue(frames.Stored(turn=turn.id, state=turn.state))
            case Drawn() if self._views:
                self._views.drawn(frame.view)
            case frames.Page():
                self._gateway.devices.get(name).turn_page(_STEPS[frame.move])

    async def _send_queued(self) -> None:
        while True:
            await _send(self._socket, await self._unsent.get())

    async def _send_events(self, name: str, after: int, *, screens: bool) -> None:
        async for batch in self._gateway.follow(after, None):
            for event in batch:
                await _send(self._socket, event)
                if not screens:
                    await self._note_shown(name, event)

    async def _note_shown(self, name: str, event: Event) -> None:
        """A client that takes no screens shows the lines of its own turns."""
        if isinstance(event, TurnWaiting | TurnEnded):
            turn = await self._gateway.ledger.get(event.turn)
            if turn.device == name and turn.summary == event.text:
                self._gateway.devices.fetched(turn)

    async def _send_screens(self, device: Device) -> None:
        send = partial(_send, self._socket)
        if self._gestures:
            await self._gestures.send_screens(send)
        elif self._views:
            await send_views(device, self._views, send)
        else:
            await send_screens(device, send)

    async def _until_revoked(self, token: str) -> None:
        while True:
            revoked = self._gateway.tokens.revoked.next()
            if self._gateway.tokens.holder(token) is None:
                raise Unauthorized("unauthorized", "this token has been revoked: pair again")
            await revoked.wait()


ROUTES = [connect]
