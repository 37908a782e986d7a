"""Silero voice activity detection on a stream."""

import functools
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from faster_whisper.utils import get_assets_path

from gateway.speech.audio import Samples

FRAME = 512
"""Samples in a frame: 32 ms."""
_CONTEXT = 64
_BATCH = 256


@functools.cache
def load_silero() -> Any:
    options = onnxruntime.SessionOptions()
    options.inter_op_num_threads = options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    path = Path(get_assets_path()) / "silero_vad_v6.onnx"
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


class Detector:
    """Cuts a stream into frames and says how likely each is to be speech."""

    def __init__(self) -> None:
        self._unread: Samples = np.zeros(_CONTEXT, np.float32)
        self._h = self._c = np.zeros((1, 1, 128), np.float32)

    def push(self, samples: Samples) -> list[tuple[Samples, float]]:
        audio = np.concatenate([self._unread, samples])
        count = (len(audio) - _CONTEXT) // FRAME
        self._unread = audio[count * FRAME :].copy()
        rows = [audio[at : at + _CONTEXT + FRAME] for at in range(0, count * FRAME, FRAME)]
        chances: list[float] = []
        for first in range(0, count, _BATCH):
            inputs = {"input": np.stack(rows[first : first + _BATCH]), "h": self._h, "c": self._c}
            output, self._h, self._c = load_silero().run(None, inputs)
            chances += output.reshape(-1).tolist()
        return [(row[_CONTEXT:], chance) for row, chance in zip(rows, chances, strict=True)]

    def flush(self) -> list[tuple[Samples, float]]:
        """The last, incomplete frame."""
        return self.push(np.zeros(FRAME - 1, np.float32))
