"""What `murmux talk` sends and shows. Pure: keys, sound and frames go in, frames come out."""

import math
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gateway.client.talk.gate import BLOCK_BYTES, Gate
from gateway.speech.audio import RATE

Outgoing = list[dict[str, Any] | bytes]

QUIETEST = -60.0
ESCAPE = "\x1b"
# People start to speak as they press the key.
LEAD_BYTES = 2 * RATE * 3 // 10
MUTED_BYTES = 2 * RATE * 2
FRAME_BYTES = 2 * RATE
_MOVES = {"n": "next", "p": "previous"}


@dataclass
class UnstoredNote:
    saw_card: str
    began: float
    pcm: bytearray


class Talker:
    def __init__(self, *, hands_free: bool, clock: Callable[[], float] = time.time) -> None:
        self._clock = clock
        self.hands_free = hands_free
        self.level = QUIETEST
        """In dBFS."""
        self.remark = ""
        """The words being heard, or what became of them."""
        self.lines: list[str] = []
        self.page = (1, 1)
        self.unstored: dict[str, UnstoredNote] = {}
        """Notes that the gateway has not acknowledged, to send again if the link drops."""
        self._open: str | None = None
        self._card = ""
        self._undrawn: int | None = None
        self._lead = b""
        self._zeros = 0
        self._gate = Gate()

    @property
    def sending(self) -> bool:
        return self._gate.is_open if self.hands_free else self._open is not None

    @property
    def muted(self) -> bool:
        """A live microphone is never exactly silent."""
        return self._zeros >= MUTED_BYTES

    @property
    def undrawn(self) -> bool:
        return self._undrawn is not None

    def drawn(self) -> Outgoing:
        """All of `lines` is on the terminal."""
        view, self._undrawn = self._undrawn, None
        return [] if view is None else [{"type": "drawn", "view": view}]

    def connected(self) -> Outgoing:
        # Views are numbered anew on each connection.
        self._undrawn = None
        if self.hands_free:
            return _listen()
        frames: Outgoing = []
        for note, recording in self.unstored.items():
            pcm, age = recording.pcm, max(0, self._clock() - recording.began)
            frames.append(_start(note, "hold", saw_card=recording.saw_card, age=age))
            frames += [bytes(pcm[at : at + FRAME_BYTES]) for at in range(0, len(pcm), FRAME_BYTES)]
            if note != self._open:
                frames.append({"type": "stop"})
        return frames

    def sound(self, pcm: bytes) -> Outgoing:
        if not pcm:
            return []
        power = float(np.square(np.frombuffer(pcm, "<i2") / 32768).mean())
        self._zeros = 0 if power else self._zeros + len(pcm)
        # The meter falls slowly, so that the eye can follow it.
        self.level = max(10 * math.log10(power + 1e-12), self.level - 1, QUIETEST)
        if self.hands_free:
            return [passed] if (passed := self._gate.push(pcm)) else []
        if self._open is None:
            self._lead = (self._lead + pcm)[-LEAD_BYTES:]
            return []
        self.unstored[self._open].pcm += pcm
        return [pcm]

    def key(self, key: str) -> Outgoing:
        if key in _MOVES:
            return [{"type": "page", "move": _MOVES[key]}]
        if key == ESCAPE and self.hands_free:
            self.remark = "Discarded."
            return [{"type": "abort"}, *_listen()]
        if key == ESCAPE and self._open:
            del self.unstored[self._open]
            self._open, self.remark = None, "Discarded."
            return [{"type": "abort"}]
        if key not in " \r\n" or self.hands_free:
            return []
        if self._open:
            self._open = None
            return [{"type": "stop"}]
        self._open, self.remark = uuid.uuid4().hex, ""
        lead, self._lead = self._lead, b""
        self.unstored[self._open] = UnstoredNote(self._card, self._clock(), bytearray(lead))
        return [_start(self._open, "hold", saw_card=self._card), lead]

    def frame(self, frame: dict[str, Any]) -> Outgoing:
        match frame:
            case {"type": "screen", "lines": lines, "page": page, "pages": pages}:
                self.lines, self.page = lines, (page, pages)
                self._card, self._undrawn = frame.get("card", ""), frame.get("view")
            case {"type": "partial", "text": text}:
                self.remark = f"{text} ..."
            case {"type": "turn.transcribed", "text": text}:
                self.remark = f"Heard: {text}" if text else "No speech."
            case {"type": "ignored", "text": text}:
                self.remark = f"Not for murmux: {text}" if text else ""
            case {"type": "stored", "turn": turn} if turn != self._open:
                self.unstored.pop(turn, None)
            case {"type": "error", "code": code, "message": message}:
                return self._refused(code, message, frame.get("turn"))
        return []

    def _refused(self, code: str, message: str, turn: str | None) -> Outgoing:
        self.remark = f"Error: {message}"
        if turn:
            self.unstored.pop(turn, None)
        if turn == self._open:
            self._open = None
        # That refusal closes the recording, and with it hands-free listening.
        return _listen() if self.hands_free and code == "audio_too_long" else []


def _listen() -> Outgoing:
    # The gateway takes a recording with no audio at all for a broken microphone.
    return [_start(uuid.uuid4().hex, "hands_free"), bytes(BLOCK_BYTES)]


def _start(note: str, mode: str, **seen: object) -> dict[str, Any]:
    return {"type": "start", "id": note, "rate": RATE, "mode": mode, **seen}
