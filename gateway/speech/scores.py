"""What else a phrase may have said, from the chances that Whisper gave to each token. Pure."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SMALLEST_CHANCE = 0.004
MOST_READINGS = 12
# Whisper's doubt about punctuation is no doubt about the words.
_MARKS = frozenset([*",.!?:;-，。！？", "..."])


class Alternative(NamedTuple):
    text: str
    chance: float


Scores = list[list[Alternative]]
"""For each token of a text's words, the texts that the likeliest tokens in its place would make.

The chances are shares of everything that Whisper can write there, so what they lack of 1 is "something else".
"""


def scores(
    tokens: Sequence[int], logits: Sequence[NDArray[np.float32]], spell: Callable[[list[int]], str]
) -> Scores:
    """`logits[n]` is what Whisper expected after the first `n` of the tokens."""
    pieces = [spell([token]) for token in tokens]
    found = []
    for at, row in enumerate(logits[: len(tokens)]):
        if pieces[at].strip() in _MARKS:
            continue
        chances = np.exp(row - row.max())
        chances /= chances.sum()
        likely = sorted(np.flatnonzero(chances >= SMALLEST_CHANCE).tolist(), key=lambda t: -chances[t])
        rest_of_word = len(list(takewhile(str.isalnum, pieces[at + 1 :])))
        readings = []
        for rival in likely[:MOST_READINGS]:
            piece = spell([rival]).strip().lower()
            if at and piece in _MARKS:
                after = tokens[at:]
            elif piece == pieces[at].strip().lower():
                after = tokens[at + 1 :]
            else:
                # " post" for " Post" is still followed by "gres", but " approve" for " Appro" is the word.
                after = tokens[at + 1 + rest_of_word :]
            readings.append(Alternative(spell([*tokens[:at], rival, *after]).strip(), float(chances[rival])))
        found.append(readings)
    return found
