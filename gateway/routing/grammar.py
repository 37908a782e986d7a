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
# A word with an object after it, and no ending, is a verb whether or not it is listed.
_UNLISTED_VERB = "[a-z]+(?<!ing)(?<!ed)(?<![^s]s) (?=(?:the|a|an|my|all|it|this|those|these|everything)[ ,])"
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
    "$": "$",
    "<inflected>": "(?:[a-z]{2,}ed[ ,]|[a-z]{3,}(?<!s)s (?=(?:the|a|an|my|all|it|every)[ ,]))",
    "...": "(?:.*[ ,])?",
}


@cache
def _load(name: str) -> dict[str, Any]:
    return tomllib.loads(files("gateway.routing").joinpath(name).read_text(encoding="utf-8"))


def compile_grammar() -> None:
    """Compile every rule now, about a second's work. Otherwise each is compiled when it is first needed."""
    for table, rules in _load("grammar.toml").items():
        for name in rules if table != "phrases" else ():
            _patterns(f"{table}.{name}")
    for table in ("agent", "fleet", "command"):
        for name in _load("keywords.toml")[table]:
            _keywords(table, name)


def match(rule: str, line: str) -> re.Match[str] | None:
    """Match a whole line against one of the grammar's sentence rules, such as `command.more`."""
    return next((found for pattern in _patterns(rule) if (found := pattern.fullmatch(line))), None)


def match_keywords(rule: str, line: str) -> bool:
    """Whether a line has the words that a rule of keywords.toml needs, and none that it does not know."""
    table, name = rule.split(".")
    if name not in _load("keywords.toml")[table]:
        return False
    known, needs, never = _keywords(table, name)
    strange = [text for text in re.findall(r"\w+", line) if text not in known and not text.isdigit()]
    # Reading a status changes nothing, so a question may hold a word or two that no rule knows.
    tolerated = 0
    if name == "status" and not any(map(_leaning, strange)):
        tolerated = 3 if match("clue.of_agents", line) else bool(match("clue.asks_how", line))
    return (
        len(strange) <= tolerated
        and all(pattern.search(line) for pattern in needs)
        and not any(pattern.search(line) for pattern in never)
    )


@cache
def _keywords(table: str, name: str) -> tuple[set[str], list[re.Pattern[str]], list[re.Pattern[str]]]:
    data = _load("keywords.toml")
    rule = data[table][name]
    words = re.sub(r"<(\w+)>", lambda named: data["sets"][named[1]], rule["words"])
    needs, never = (
        [re.compile("(?<![^ ,])" + _translate(template)) for template in rule.get(key, ())]
        for key in ("needs", "never")
    )
    return {*words.split(), *data["glue"].split()}, needs, never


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
    if piece == "<noun>":
        return f"(?!{_any_word('function')}){_WORD}"
    if piece == "<order>":
        return f"(?:{_any_word('verbs')}|(?!{_any_word('function')}){_UNLISTED_VERB})"
    if piece.startswith("<"):
        phrase = _load("grammar.toml")["phrases"].get(piece[1:-1])
        return _translate(phrase) if phrase else _any_word(piece[1:-1])
    return re.escape(piece) + "[ ,]"


def _any_word(name: str) -> str:
    return f"(?:{'|'.join(sorted(vocabulary(name)))})[ ,]"


@cache
def vocabulary(name: str) -> frozenset[str]:
    return frozenset(_load("vocabulary.toml")[name].split())


def short_forms() -> dict[str, str]:
    """Abbreviations in window names, and the words that people say for them."""
    return dict(_load("vocabulary.toml")["short_forms"])


def is_in(name: str, text: str) -> bool:
    """Whether a word or its singular is in a list."""
    return not vocabulary(name).isdisjoint((text, text.removesuffix("s"), text.removesuffix("es")))


def leaning(words: Sequence[Word]) -> int:
    """Above zero if the words are about software, below zero if they are about daily life."""
    return sum(map(_leaning, {word.text for word in words}))


def _leaning(text: str) -> int:
    for stem in _stems(text):
        if stem in vocabulary("software") or stem in vocabulary("daily_life"):
            return (stem in vocabulary("software")) - (stem in vocabulary("daily_life"))
    return 0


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
