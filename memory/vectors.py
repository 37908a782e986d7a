"""Unit vectors, and the bytes that they travel and are stored as."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vectors = NDArray[np.float32]
"""One row for each text."""

_STORED = np.dtype("<f2")


def unit(rows: ArrayLike) -> Vectors:
    vectors = np.asarray(rows, dtype=np.float32)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), dtype=np.float32)


def pack(vectors: Vectors) -> list[bytes]:
    return [row.tobytes() for row in vectors.astype(_STORED)]


def unpack(rows: Sequence[bytes]) -> Vectors:
    return np.frombuffer(b"".join(rows), _STORED).reshape(len(rows), -1).astype(np.float32)
