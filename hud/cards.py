"""A card, wrapped and paged for one device."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, product

from msgspec import Struct

from hud.devices import DeviceProfile
from hud.folding import fold

_WORDS = re.compile(r" *[^ ]+")
_CLOSING_QUESTION = re.compile(
    r"(?P<before>.*(?:[.!]|said:) )(?P<asked>(?:(?![.!] ).)+\?)(?P<after>(?: [^?]*)?)"
)
_STOP = re.compile(r"[.!] |^[^ ]+: |said: ")
# Longer text is something to be read in order, not a headline.
_LONGEST_HEADLINE = 1000
_LIST_MARKER = re.compile(r" *(?:\d{1,2}\. |- )?")


class Content(Struct, frozen=True):
    """`text` is the headline with any question; `detail` is shown whole, however many pages that takes.

    With `exact`, as for a command to approve, the detail's wraps are marked.
    """

    text: str
    detail: str = ""
    options: tuple[str, ...] = ()
    exact: bool = False


class Layout(Struct, frozen=True):
    """`ends` has the page, counted from 1, on which each part ends: the text, the detail, each option."""

    pages: list[list[str]]
    ends: tuple[int, ...]


def render(card: Content, profile: DeviceProfile) -> list[list[str]]:
    """Pages of lines: the text, the detail, then the numbered options. There is always a page."""
    return lay_out(card, profile).pages


def lay_out(card: Content, profile: DeviceProfile) -> Layout:
    options = [f"{number}. {' '.join(label.split())}" for number, label in enumerate(card.options, 1)]
    text = _question_first(fold(card.text), profile)
    detail = _command_lines(card.detail, profile) if card.exact else _lines([card.detail], profile)
    parts = [_lines([text], profile), detail, *(_lines([option], profile) for option in options)]
    pages = _paginate([line for part in parts for line in part], profile) or [[""]]
    # Empty lines can be dropped between pages, so only the others are counted.
    shown = list(accumulate(sum(map(bool, page)) for page in pages))
    needed = accumulate(sum(map(bool, part)) for part in parts)
    return Layout(pages, tuple(bisect_left(shown, lines) + 1 for lines in needed))


def _lines(parts: list[str], profile: DeviceProfile) -> list[str]:
    wrapper = _Wrapper(profile)
    return [piece for part in parts for line in _drawable(part, profile) for piece in wrapper.wrap(line)]


def _drawable(text: str, profile: DeviceProfile) -> list[str]:
    drawn = fold(text).translate(str.maketrans(dict(profile.stand_ins)))
    return drawn.rstrip().lstrip("\n").split("\n") if text.strip() else []


def _command_lines(command: str, profile: DeviceProfile) -> list[str]:
    """A line break starts another command and a space another argument, so a wrap must pass for neither."""
    lines, wrapper = _drawable(command, profile), _Wrapper(profile)
    # A stand-in may be too wide for the margin, so its first glyph serves.
    new_line, same_word = (profile.stand_ins.get(mark, mark)[0] for mark in ":+")
    if all(wrapper.fits(line) for line in lines) and not (lines and lines[0].startswith(new_line)):
        return lines
    return [row for line in lines for row in wrapper.wrap_marked(line, new_line, same_word)]


def _question_first(text: str, profile: DeviceProfile) -> str:
    """Where a headline's closing question would miss page one, the sentences in its way move behind it."""

    def fits(part: str) -> bool:
        return len(_paginate(_lines([part], profile), profile)) <= 1

    if "\n" in text or len(text) > _LONGEST_HEADLINE or not (question := _CLOSING_QUESTION.fullmatch(text)):
        return text
    before, asked = question["before"], question["asked"]
    if fits(before + asked):
        return text
    stops = [stop.end() for stop in _STOP.finditer(before)]
    # Its options come along if they can.
    for needed, stop in product((asked + question["after"], asked), reversed(stops)):
        if fits(f"{before[:stop]}... {needed}"):
            return f"{before[:stop]}... {asked}{question['after']}\n...{before[stop:]}"
    return text


class _Wrapper:
    def __init__(self, profile: DeviceProfile) -> None:
        self._widths = profile.widths()
        self._width = profile.width
        self._max_glyphs = profile.max_bytes or profile.width

    def wrap(self, line: str) -> Iterator[str]:
        """Break between words, and inside a word only if it is longer than a line."""
        marker = _LIST_MARKER.match(line)
        indent = self._indent(marker.end() if marker else 0)
        content = line.lstrip(" ")
        current, has_word = self._indent(len(line) - len(content)), False
        for spaced in _WORDS.findall(content):
            word = spaced.lstrip(" ")
            if self.fits(current + spaced):
                current += spaced
            else:
                if has_word and (self.fits(indent + word) or not self.fits(current + " WWWW")):
                    yield current
                    current = indent
                elif has_word:
                    current += " "
                *full, current = self._split(current, word, indent)
                yield from full
            has_word = True
        yield current if has_word else ""

    def wrap_marked(self, line: str, new_line: str, same_word: str) -> Iterator[str]:
        """The margin says whether a row starts a line, or goes on with a word; it is blank otherwise."""
        current, has_word = f"{new_line} ", False
        for spaced in _WORDS.findall(line):
            word = spaced.lstrip(" ")
            if not has_word:
                spaced = self._indent(len(spaced) - len(word)) + word
            elif not self.fits(current + spaced):
                yield current
                current, spaced = "  ", word
            *full, current = self._split(current, spaced, f"{same_word} ")
            yield from full
            has_word = True
        yield current.rstrip()

    def _split(self, current: str, word: str, indent: str) -> Iterator[str]:
        used = self._measure(current)
        for glyph in word:
            if used + self._widths[glyph] > self._width or len(current) >= self._max_glyphs:
                yield current
                current, used = indent, self._measure(indent)
            current += glyph
            used += self._widths[glyph]
        yield current

    def _indent(self, spaces: int) -> str:
        return " " * min(spaces, self._width // 2 // self._widths[" "], self._max_glyphs // 2)

    def fits(self, line: str) -> bool:
        return len(line) <= self._max_glyphs and self._measure(line) <= self._width

    def _measure(self, line: str) -> int:
        return sum(map(self._widths.__getitem__, line))


def _paginate(lines: list[str], profile: DeviceProfile) -> list[list[str]]:
    pages: list[list[str]] = []
    size = 0
    for line in lines:
        size += len(line) + 1
        if pages and len(pages[-1]) < profile.lines and size <= (profile.max_bytes or size):
            pages[-1].append(line)
        elif line:
            # A page never starts with an empty line, so none is blank.
            pages.append([line])
            size = len(line)
    return pages
