"""The bridge's socket to the gateway. It reconnects, and keeps each note until the gateway has stored it."""

import asyncio
import json
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import InvalidURI, WebSocketException

from gateway.base.errors import BadInput, Unauthorized
from gateway.base.pulse import Pulse

Frame = dict[str, Any]

HELLO = {
    "type": "hello",
    "profile": "halo",
    "device": "Halo",
    "gestures": {"talk": "click", "next": "2 clicks", "select": "click", "back": "hold"},
}
RETRY_SECONDS = 1.0
MAX_FRAME_BYTES = 2**22
# A tenth of a second. Bluetooth's packets are far smaller.
AUDIO_FRAME_BYTES = 3200
_FINAL = {"unauthorized", "forbidden", "replaced", "unknown_profile", "bad_frame"}


@dataclass(eq=False)
class HaloNote:
    saw_card: str
    id: str = field(default_factory=lambda: f"halo-{uuid.uuid4().hex}")
    began: float = field(default_factory=time.monotonic)
    audio: bytearray = field(default_factory=bytearray)
    sent: int = 0
    finished: bool = False


class Link:
    def __init__(self, url: str, token: str, report: Callable[[str], None]) -> None:
        self._url = url.replace("http", "ws", 1) + "/ws"
        self._token = token
        self._report = report
        self._socket: ClientConnection | None = None
        self._unsent: asyncio.Queue[str | bytes] = asyncio.Queue()
        self.notes: list[HaloNote] = []
        # None while the gateway cannot be reached.
        self.screen: Frame | None = None
        self.changed = Pulse()

    async def run(self) -> None:
        told = False
        while True:
            try:
                # A proxy from the environment must not see the token in the clear.
                proxy: Literal[True] | None = True if self._url.startswith("wss") else None
                async with connect(self._url, proxy=proxy, max_size=MAX_FRAME_BYTES) as socket:
                    told = False
                    await self._serve(socket)
            except (InvalidURI, ValueError) as error:
                raise BadInput("bad_url", f"cannot use {self._url} ({error}): check MURMUX_URL") from error
            except (OSError, WebSocketException) as error:
                if not told:
                    self._report(f"No gateway at {self._url} ({error}). Trying again.")
                told = True
            await asyncio.sleep(RETRY_SECONDS)

    def send(self, type: str, **fields: object) -> None:
        self._put(json.dumps({"type": type, **fields}))

    def acknowledge(self, screen: Frame) -> None:
        # Views are numbered anew on each connection.
        if screen.get("socket") is self._socket:
            self.send("drawn", view=screen.get("view"))

    def begin(self, note: HaloNote, *, late: bool = False) -> None:
        if note not in self.notes:
            self.notes.append(note)
        age = {"age": time.monotonic() - note.began} if late else {}
        self.send("start", id=note.id, mode="tap", saw_card=note.saw_card, **age)
        note.sent = 0
        self.feed(note, b"")

    def feed(self, note: HaloNote, pcm: bytes) -> None:
        """Pass on the note's audio so far, and its end once it is finished."""
        note.audio += pcm
        while len(note.audio) - note.sent >= (1 if note.finished else AUDIO_FRAME_BYTES):
            piece = bytes(note.audio[note.sent : note.sent + AUDIO_FRAME_BYTES])
            note.sent += len(piece)
            self._put(piece)
        if note.finished:
            self.send("stop")
            self.changed.fire()

    def discard(self, note: HaloNote) -> None:
        self._forget(note.id)
        self.send("abort")

    def _put(self, frame: str | bytes) -> None:
        if self._socket:
            self._unsent.put_nowait(frame)

    def _forget(self, note_id: str) -> None:
        self.notes = [note for note in self.notes if note.id != note_id]
        self.changed.fire()

    async def _serve(self, socket: ClientConnection) -> None:
        await socket.send(json.dumps(HELLO | {"token": self._token}))
        self._unsent = asyncio.Queue()
        writing = asyncio.create_task(self._write(socket))
        try:
            async for message in socket:
                self._receive(socket, json.loads(message))
        finally:
            writing.cancel()
            self._socket = self.screen = None
            self.changed.fire()

    async def _write(self, socket: ClientConnection) -> None:
        with suppress(WebSocketException):
            while True:
                await socket.send(await self._unsent.get())

    def _receive(self, socket: ClientConnection, frame: Frame) -> None:
        match frame["type"]:
            case "hello":
                self._socket = socket
                self._report("Connected to the gateway.")
                for note in self.notes:
                    self.begin(note, late=True)
            case "screen":
                self.screen = frame | {"socket": socket}
                self.changed.fire()
            case "stored" | "error" if frame.get("turn"):
                self._forget(frame["turn"])
            case "error" if frame["code"] in _FINAL:
                raise Unauthorized(frame["code"], f"the gateway refused the bridge: {frame['message']}")
