"""The cheap first stage of hands-free listening: a quiet room sends nothing.

webrtcvad takes many noises for speech and cannot find its end, so the gateway decides both.
"""

from collections import deque

import webrtcvad

from gateway.speech.audio import RATE

BLOCKS_PER_SECOND = 50
BLOCK_BYTES = 2 * RATE // BLOCKS_PER_SECOND
OPENING = 3
BEFORE = BLOCKS_PER_SECOND // 2
AFTER = 2 * BLOCKS_PER_SECOND
# The gateway ends a note on hearing silence, and may be set to want ten seconds of it.
SILENCE_AFTER = 9 * BLOCKS_PER_SECOND
AGGRESSIVENESS = 1


class Gate:
    def __init__(self) -> None:
        self._vad = webrtcvad.Vad(AGGRESSIVENESS)
        self._unread = b""
        self._held: deque[bytes] = deque(maxlen=BEFORE)
        self._voiced = 0
        self._since_voice = AFTER + SILENCE_AFTER

    @property
    def is_open(self) -> bool:
        return self._since_voice < AFTER

    def push(self, pcm: bytes) -> bytes:
        """What to send: the sound around a voice, then some silence, then nothing."""
        pcm = self._unread + pcm
        whole = len(pcm) - len(pcm) % BLOCK_BYTES
        self._unread = pcm[whole:]
        return b"".join(self._block(pcm[at : at + BLOCK_BYTES]) for at in range(0, whole, BLOCK_BYTES))

    def _block(self, block: bytes) -> bytes:
        self._voiced = self._voiced + 1 if self._vad.is_speech(block, RATE) else 0
        self._since_voice = 0 if self._voiced >= OPENING else self._since_voice + 1
        self._held.append(block)
        if not self.is_open:
            return bytes(BLOCK_BYTES) if self._since_voice < AFTER + SILENCE_AFTER else b""
        sound = b"".join(self._held)
        self._held.clear()
        return sound
