"""Shorter ways to say a sentence, made only by leaving words out."""

import re

from hud.capping import NEGATION

_PULL_REQUEST = re.compile(
    r"(?:\b(?:PR|MR|issue):? )?https?://\S{1,200}?/(pull|merge_requests|issues)/(\d+)[\w/#-]*"
)
_LINK = re.compile(r"https?://(?:[^/\s@]{1,200}@)?(?:www\.)?([\w.:-]*\w)(/[^\s)>\]]*[^\s)>\].,;:!?]|/)?")
_PATH = re.compile(
    r"(?<![\w/.@~:-])(?:~|\.{1,2})?/?(?:[\w.@\[\]-]+/)+([\w.@\[\]-]*\w)(/?)(?::\d+(?:[-:]\d+)?)?"
)
_HASH = re.compile(r"\b(?=[a-f]*\d)(?=\d*[a-f])([0-9a-f]{7})[0-9a-f]{5,57}\b")
_DECORATION = re.compile("[\U0001f300-\U0001faff✨⭐⚡ℹ]\ufe0f?")
_MEANINGFUL = frozenset("🔴🟥🟡🟨🟢🟩🚫🛑🚨👍👎")
_OPENER = re.compile(
    r"^(?:(?:perfect|great|excellent|awesome|absolutely|sure|ok(?:ay)?|alright|got it"
    r"|good (?:news|catch|question)"
    r"|honestly|basically|actually|so|now|also|and|overall|additionally|in short|in summary|tl;?dr"
    r"|unfortunately|interestingly|finally|summary|result|bottom line|short answer|also note|note"
    r"|(?:one|a) (?:\w+ )?(?:question|note|caveat|thing(?: to (?:note|flag|know|watch))?)|heads[ -]up)"
    r"(?:[,!:]| -) +|(?:so|and|note that|please note that) +(?=the |this |I |we |it ))+",
    re.IGNORECASE,
)
_ASIDE = re.compile(r" \([^()]{3,}\)")
# What follows these explains or extends a statement that stands without it.
_BREAK = re.compile(
    r"; | - |: |,? (?:because|since|so that|instead of|rather than|by \w+ing"
    r"|to (?:make sure|ensure|avoid|prevent)) "
    r"|, (?:so|which|and|then|including|such as|e\.g\.|i\.e\.|with|as|where|while|regardless|[a-z]{2,}ing) "
)
# What follows these limits the statement, which would say too much without it.
_LIMIT = re.compile(
    r"\b(?:but|however|although|though|unless|except|only|until|if|assuming|provided|pending|fail\w*)\b",
    re.IGNORECASE,
)
_SUBORDINATE = re.compile(
    r"(?:if|when|once|after|before|because|since|although|while|unless|to|for)\b", re.IGNORECASE
)
_LONG_PATH = 24
_SHORTEST_CLAUSE = 4


def without_decoration(text: str) -> str:
    return _DECORATION.sub(lambda emoji: emoji[0] if emoji[0][0] in _MEANINGFUL else "", text)


def shorten_names(text: str) -> str:
    """Links become their host or number, paths their file, hashes their first seven digits."""
    text = _PULL_REQUEST.sub(lambda url: f"{'issue' if url[1] == 'issues' else 'PR'} #{url[2]}", text)
    text = _LINK.sub(lambda url: url[1] + ("/..." if len(url[2] or "") > 12 else url[2] or ""), text)
    return _HASH.sub(r"\1", _PATH.sub(_shorten_path, text))


def _shorten_path(path: re.Match[str]) -> str:
    is_file = re.search(r"\.[A-Za-z]\w{0,5}$", path[1]) is not None
    if is_file and len(path[0]) > _LONG_PATH * 2 // 3:
        return path[1]
    if len(path[0]) > _LONG_PATH and (path[0][0] in "/~." or path[2]):
        return f".../{path[1]}{path[2]}"
    return path[0]


def without_opener(sentence: str) -> str:
    rest = _OPENER.sub("", sentence)
    if rest == sentence or not rest:
        return sentence
    return rest[0].upper() + rest[1:] if re.match(r"[a-z']+ ", rest) else rest


def wordings(sentence: str) -> list[str]:
    """The sentence, then ever shorter forms of it that are still true."""
    bare = _ASIDE.sub(lambda aside: aside[0] if _must_stay(aside[0]) else "", sentence)
    forms = [sentence, bare]
    for cut in reversed(list(_BREAK.finditer(bare))):
        head, tail = bare[: cut.start()], bare[cut.end() :]
        if _must_stay(tail):
            break
        if _stands_alone(head):
            forms.append(head + ("?" if bare.endswith("?") else "."))
    return list(dict.fromkeys(forms))


def _must_stay(words: str) -> bool:
    return bool(NEGATION.search(words) or _LIMIT.search(words))


def _stands_alone(head: str) -> bool:
    if len(head.split()) < _SHORTEST_CLAUSE or head.count("(") != head.count(")") or head.count('"') % 2:
        return False
    return "," in head or not _SUBORDINATE.match(head)
