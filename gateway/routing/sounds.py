"""How far apart two spellings sound."""

import re
from functools import lru_cache
from itertools import accumulate

import jellyfish

_RESPELLINGS = [
    (re.compile(spelling), sound)
    for spelling, sound in (
        (r"ph", "f"),
        (r"^kn", "n"),
        (r"^wr", "r"),
        (r"wh", "w"),
        (r"igh", "i"),
        (r"t?ch|sh|ti(?=on)", "S"),
        (r"th", "T"),
        (r"c(?=[eiy])", "s"),
        (r"qu", "kw"),
        (r"ck|c|q", "k"),
        (r"x", "ks"),
        (r"z", "s"),
        (r"(?<=[aeiou])[wh](?![aeiou])", ""),
        (r"(?<=.)y(?![aeiou])", "i"),
        (r"(?<=..[^aeiou])e$", ""),
        (r"(?<=..)[aeo]r$", "a"),
        (r"([aeiou])[aeiou]+", r"\1"),
        (r"([a-z])\1+", r"\1"),
    )
]
_VOWELS = frozenset("aeiou")
_CONFUSED = ("pb", "td", "kg", "fv", "bv", "mn", "jy", "jg", "lr", "sS", "jS", "Tt", "Tf", "Td", "vw", "pv")
_SWAPS = {(way[0], way[1]): 0.5 for pair in _CONFUSED for way in (pair, pair[::-1])} | {
    (a, b): 0.4 for a in _VOWELS for b in _VOWELS
}
_PLURAL = 0.5
FAR = 1.0
# Nobody says a longer word, and weighing its sounds takes time with the square of its length.
_LONGEST = 48


@lru_cache(maxsize=4096)
def sound(spelling: str) -> str:
    """A rough pronunciation: "dox" and "docks" come out the same."""
    for pattern, replacement in _RESPELLINGS:
        spelling = pattern.sub(replacement, spelling)
    return spelling


def distance(heard: str, name: str) -> float:
    """From 0 (alike) to about 1, per sound. Vowels and easily confused consonants cost less."""
    first, second = sound(heard), sound(name)
    length = max(len(first), len(second))
    if not first or not second or jellyfish.levenshtein_distance(first, second) > 0.6 * length:
        return FAR
    if first != second and first.removesuffix("s") == second.removesuffix("s"):
        return _PLURAL / length
    if length > _LONGEST:
        return jellyfish.levenshtein_distance(first, second) / length
    gaps = [_gap(letter) for letter in second]
    row = [0.0, *accumulate(gaps)]
    for spoken in first:
        dropped = _gap(spoken)
        above, row = row, [row[0] + dropped]
        for column, letter in enumerate(second):
            swap = 0.0 if spoken == letter else _SWAPS.get((spoken, letter), 1.0)
            row.append(min(above[column] + swap, above[column + 1] + dropped, row[-1] + gaps[column]))
    return row[-1] / length


def _gap(letter: str) -> float:
    return 0.6 if letter in _VOWELS or letter in "hw" else 1.0
