"""The sentence templates and word lists, loaded from package data. grammar.toml explains the notation."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from gateway.routing.words import Word

_PIECE = re.compile(r"<\w+>|\{\w+:|[a-z0-9]+|\.\.\.|\S")
_WORD = "[a-z0-9]+[ ,]"
_NOTATION = {
    "(": "(?:",
    ")": ")",
    "[": "(?:",
    "]": ")?",
    "|": "|",
    "}": ")",
    "+": "{1,6}",
    ",": "(?<=,)",
    "~": "(?<= )",
    "@": "@[ ,]",
    "#": "[0-9]{1,6}[ ,]",
    "_": _WORD,
    "*": ".*",
    "...": "(?:.*[ ,])?",
}


@cache
def _load(name: str) -> dict[str, Any]:
    return tomllib.loads(files("gateway.routing").joinpath(name).read_text(encoding="utf-8"))


def match(rule: str, line: str) -> re.Match[str] | None:
    """Match a whole line against one of the grammar's sentence rules, such as `command.more`."""
    return next((found for pattern in _patterns(rule) if (found := pattern.fullmatch(line))), None)


@cache
def _patterns(rule: str) -> list[re.Pattern[str]]:
    table, name = rule.split(".")
    return [re.compile(_translate(template)) for template in _load("grammar.toml")[table][name]]


def _translate(template: str) -> str:
    return "(?:" + "".join(map(_translate_piece, _PIECE.findall(template))) + ")"


@cache
def _translate_piece(piece: str) -> str:
    if piece in _NOTATION:
        return _NOTATION[piece]
    if piece.startswith("{"):
        return f"(?P<{piece[1:-1]}>"
    if piece == "<order>":
        return f"(?:{'|'.join(sorted(vocabulary('verbs')))})[ ,]"
    if piece.startswith("<"):
        return _translate(_load("grammar.toml")["phrases"][piece[1:-1]])
    return re.escape(piece) + "[ ,]"


@cache
def vocabulary(name: str) -> frozenset[str]:
    return frozenset(_load("vocabulary.toml")[name].split())


def short_forms() -> dict[str, str]:
    """Abbreviations in window names, and the words that people say for them."""
    return dict(_load("vocabulary.toml")["short_forms"])


def is_in(name: str, text: str) -> bool:
    """Whether a word, or the word that it is a form of, is in a list."""
    return not vocabulary(name).isdisjoint(_stems(text))


def leaning(words: Sequence[Word]) -> int:
    """Above zero if the words are about software, below zero if they are about daily life."""
    texts = {word.text for word in words}
    return sum(is_in("software", text) - is_in("daily_life", text) for text in texts)


def _stems(text: str) -> list[str]:
    stems = [text]
    for ending, restored in (
        ("s", ""),
        ("es", ""),
        ("ies", "y"),
        ("ed", ""),
        ("ed", "e"),
        ("ing", ""),
        ("ing", "e"),
    ):
        stem = text.removesuffix(ending)
        if stem != text and len(stem) > 2:
            stems.append(stem + restored)
            if ending in ("ed", "ing") and stem[-1] == stem[-2]:
                stems.append(stem[:-1])
    return stems
