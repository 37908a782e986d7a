"""Text as the terms that it is found by. Pure."""

import hashlib
import re
import threading
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise

import opencc
from snowballstemmer.english_stemmer import EnglishStemmer  # type: ignore[import-untyped]

MAX_TERM_CHARS = 80

_DENSE = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_LETTER = rf"[^\W_{_DENSE}]"
_TOKEN = re.compile(rf"(?P<dense>[{_DENSE}]+)|{_LETTER}+(?:(?:_+|[-./]){_LETTER}+)*")
_HAS_DENSE = re.compile(f"[{_DENSE}]")
_JOINT = re.compile(r"[-_./]+")
_CONTRACTION = re.compile(r"(?<=\w)(?:n['’]t|['’](?:s|d|m|re|ve|ll))\b")
_LATIN_MARK = re.compile(r"[\u0300-\u036f]")
_VERBS = "is|are|was|were|has|have|runs|listens|lives|uses|needs|owns|goes|means|must|should|expires"
_SUBJECT = re.compile(rf"([^,;:，；：]{{1,60}}?)(?: (?:{_VERBS})\b|是|在|用|叫|负责|必须)")
_QUANTITY = re.compile(r"\d+(?:st|nd|rd|th|am|pm|[kmg]b?|ms|[sxh])")


def _data(name: str) -> str:
    return (files("memory") / name).read_text("utf-8")


def _any_of(words: Iterable[str]) -> str:
    return "|".join(sorted(words, key=lambda word: (-len(word), word)))


_FUNCTION_WORDS = frozenset(_data("function-words.txt").split())
_INTERJECTIONS = frozenset("行好对嗯哦不")
# The model is weak on jargon across languages, so the Chinese terms of computing count as their English ones.
_ENGLISH = {word: row[0] for row in map(str.split, _data("glossary.txt").splitlines()) for word in row[1:]}
_KNOWN_WORD = re.compile(f"({_any_of([*_ENGLISH, *filter(_HAS_DENSE.match, _FUNCTION_WORDS)])})")

VERSION = hashlib.sha256(f"1 {_data('function-words.txt')} {_data('glossary.txt')}".encode()).hexdigest()[:16]
"""Changes when the same text would give other terms. Raise the number whenever this file's rules change."""

_stemmer = EnglishStemmer()
_stemming = threading.Lock()


def indexed_terms(text: str) -> set[str]:
    """
    >>> sorted(indexed_terms("Runs on lynx-04 的風扇"))
    ['04', 'lynx', 'lynx04', 'run', '扇', '的', '的风', '风', '风扇']
    """
    terms: set[str] = set()
    for token in _TOKEN.finditer(_fold(text)):
        if token["dense"]:
            terms.update(token[0], _pairs(token[0]))
            terms.update(_stem(_ENGLISH[word]) for word in _KNOWN_WORD.findall(token[0]) if word in _ENGLISH)
            continue
        parts = _JOINT.split(token[0])
        terms.update(_stem(part) for part in parts if part not in _FUNCTION_WORDS)
        if len(parts) > 1:
            terms.add(_joined(token[0]))
    return terms


def query_terms(text: str) -> list[str]:
    """What a query is about, in order.

    >>> query_terms("What's the port of v3-finetune? 我的车在哪里")
    ['port', 'v3finetune', '车']
    """
    return list(dict.fromkeys(_query_terms(text)))


def identifiers(text: str) -> set[str]:
    """Terms that name one exact thing: three characters or more, with a digit or an underscore.

    >>> sorted(identifiers("HUD-482 on the 25th: set MAX_RETRIES to 3 on port 8443"))
    ['8443', 'hud482', 'maxretries']
    """
    tokens = (token[0] for token in _TOKEN.finditer(_fold(text)) if not token["dense"])
    return {_joined(token) for token in tokens if _is_identifier(token)}


def subject_terms(text: str) -> set[str]:
    """What a plain statement is about: its terms before the verb.

    >>> sorted(subject_terms("The staging gateway listens on port 8443"))
    ['gateway', 'stage']
    """
    found = _SUBJECT.match(text)
    return set(query_terms(found[1])) if found else set()


def is_dense(text: str) -> bool:
    """Whether it has Chinese, Japanese or Korean writing."""
    return _HAS_DENSE.search(text) is not None


def _query_terms(text: str) -> Iterator[str]:
    for token in _TOKEN.finditer(_fold(text)):
        if token["dense"]:
            for run in _KNOWN_WORD.split(token[0]):
                if run in _ENGLISH:
                    yield _stem(_ENGLISH[run])
                elif run not in _FUNCTION_WORDS and run not in _INTERJECTIONS:
                    yield from _pairs(run) or run
        elif _is_identifier(token[0]):
            yield _joined(token[0])
        else:
            yield from (_stem(part) for part in _JOINT.split(token[0]) if part not in _FUNCTION_WORDS)


def _is_identifier(token: str) -> bool:
    marked = "_" in token or any(map(str.isdigit, token))
    return marked and len(token) >= 3 and not _QUANTITY.fullmatch(token)


def _joined(token: str) -> str:
    """Speech recognition writes HUD482 as often as HUD-482. Between digits a joint has meaning."""
    return re.sub(r"(?<!\d)[-_./]+|[-_./]+(?![-_./\d])", "", token)[:MAX_TERM_CHARS]


def _pairs(run: str) -> list[str]:
    return [first + second for first, second in pairwise(run)]


def _fold(text: str) -> str:
    bare = _LATIN_MARK.sub("", unicodedata.normalize("NFKD", text))
    folded = _CONTRACTION.sub("", unicodedata.normalize("NFKC", bare).casefold())
    return str(_simplifier().convert(folded.replace("\0", " "))) if is_dense(folded) else folded


@cache
def _simplifier() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    if not word.isalpha() or len(word) > MAX_TERM_CHARS:
        return word[:MAX_TERM_CHARS]
    with _stemming:
        return str(_stemmer.stemWord(word))
