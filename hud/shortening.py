"""Shorter ways to say a sentence, made only by leaving words out."""

import re

from hud.capping import NEGATION

_PULL_REQUEST = re.compile(
    r"(?:\b(?:PR|MR|[Ii]ssue):? )?https?://\S{1,200}?/(pull|merge_requests|issues)/(\d+)[\w/#-]*"
)
_LINK = re.compile(r"https?://(?:[^/\s@]{1,200}@)?(?:www\.)?([\w.:-]*\w)([/?#][^\s)>\]]*[^\s)>\].,;:!?]|/)?")
_PATH = re.compile(r"(?<![\w/.@~:\[\]-])~?/?(?:[\w.@\[\]-]+/)+([\w.@\[\]-]*\w)(/?)(?::\d+(?:[-:]\d+)?)?")
_HASH = re.compile(r"\b(?=[a-f]*\d)(?=\d*[a-f])([0-9a-f]{7})[0-9a-f]{3,57}\b")
_DECORATION = re.compile("[\U0001f300-\U0001faff✨⭐⚡ℹ]\ufe0f?")
_MEANINGFUL = frozenset("🔴🟥🟡🟨🟢🟩🚫🛑🚨👍👎💥")
_OPENER = re.compile(
    r"^(?:(?:perfect|great|excellent|awesome|absolutely|sure|ok(?:ay)?|alright|got it"
    r"|good (?:news|catch|question)|honestly|basically|actually|so|now|also|and|overall|additionally"
    r"|in short|in summary|tl;?dr|unfortunately|interestingly|finally|summary|bottom line|short answer"
    r"|also note|note|for reference|by the way"
    r"|(?:one|a|next|quick) (?:\w+ )?(?:question|note|caveat"
    r"|thing(?: to (?:note|flag|know|watch))?)(?: for you)?|heads[ -]up)"
    r"(?:[,!:]| -) +|(?:so|and|note that|please note that) +(?=the |this |I |we |it ))+",
    re.IGNORECASE,
)
_ASIDE = re.compile(r" \([^()]{3,}\)")
# What follows these gives a reason or a consequence: the statement is as true without it.
_REASON = r",? (?:because|since(?= (?:the|it|they|this|that|there|we|you|I) )|so that) |, (?:so|which) "
# What follows these extends the statement, and may also limit it.
_EXTENSION = (
    r"; | - |: |,? (?:instead of|rather than|by \w+ing|to (?:make sure|ensure|avoid|prevent)) "
    r"|, (?:and|then|including|such as|e\.g\.|i\.e\.|with|as|where|while|regardless|[a-z]{2,}ing) "
    r"| and (?=(?:I|it|we|whether) )| so (?=(?:I|it|we|you|the|they) )"
)
_BREAK = re.compile(f"(?P<reason>{_REASON})|{_EXTENSION}")
_CONTRAST = re.compile(r"\b(?:but|however|although|though|unless|except)\b", re.IGNORECASE)
_LIMIT = re.compile(
    r"\b(?:only|until|if|assuming|provided|pending|fail\w*|untested|skipped)\b", re.IGNORECASE
)
_SUBORDINATE = re.compile(
    r"(?:but |and |now )?(?:if|when|whenever|once|after|before|because|since|although|even though|while"
    r"|unless|to|for|in|with|looking|given)\b",
    re.IGNORECASE,
)
# A clause after these has a subject of its own, so it can be shown alone.
_SECOND_CLAUSE = re.compile(r"(?:; |, (?=but ))(?=(?:but )?(?:I|we|you)\b)")
_VERB = re.compile(
    r"\b(?:is|are|was|were|be|has|have|had|do|does|did|will|would|can|cannot|could|should|may|must|need"
    r"|now|still|want|I|we|you|it"
    r"|pass|passes|fail|fails|works?|ran|wrote|built|made|kept|left|took|got|went|broke|sent|found|set"
    r"|put|hit|\w{2,}ed)\b"
    r"|n't\b|\b[a-z]{2,}s (?:the|a|an|to|it|on|in|with|when|from|for|all|every|no|\d)\b",
    re.IGNORECASE,
)
_LONG_FILE, _LONG_FOLDER = 16, 24
_SHORTEST_CLAUSE = 3


def without_decoration(text: str) -> str:
    return _DECORATION.sub(lambda emoji: emoji[0] if emoji[0][0] in _MEANINGFUL else "", text)


def shorten_names(text: str) -> str:
    """Links become their host or number, paths their file, hashes their first seven digits."""
    text = _PULL_REQUEST.sub(lambda url: f"{'issue' if url[1] == 'issues' else 'PR'} #{url[2]}", text)
    text = _LINK.sub(lambda url: url[1] + ("/..." if len(url[2] or "") > 12 else url[2] or ""), text)
    files = [path[1] for path in {path[0]: path for path in _PATH.finditer(text)}.values()]
    # Two files of one name are told apart by their folders.
    text = _PATH.sub(lambda path: path[0] if files.count(path[1]) > 1 else _shorten_path(path), text)
    return _HASH.sub(r"\1", text)


def _shorten_path(path: re.Match[str]) -> str:
    is_file = re.search(r"\.[A-Za-z]\w{0,5}$", path[1]) is not None
    if is_file and len(path[0]) > _LONG_FILE:
        return path[1]
    if len(path[0]) > _LONG_FOLDER and (path[0][0] in "/~." or path[2]):
        return f".../{path[1]}{path[2]}"
    return path[0]


def without_opener(sentence: str) -> str:
    rest = _OPENER.sub("", sentence)
    return _capitalised(rest) if rest and rest != sentence else sentence


def has_verb(words: str) -> bool:
    return _VERB.search(words) is not None


def without_asides(sentence: str) -> str:
    return _ASIDE.sub(lambda aside: aside[0] if _must_stay(aside[0]) else "", sentence)


def wordings(sentence: str) -> list[str]:
    """The sentence, then shorter forms of it that are still true."""
    bare = without_asides(sentence)
    forms = [sentence, bare, *_openings(bare)]
    if bare.endswith(" because:"):
        forms.append(bare.removesuffix(" because:") + ".")
    second = _SECOND_CLAUSE.search(bare)
    if second and not _SUBORDINATE.match(bare) and _stands_alone(bare[: second.start()]):
        clause = _capitalised(bare[second.end() :])
        if _must_stay(clause) and _stands_alone(clause) and not NEGATION.search(bare, 0, second.start()):
            forms += [clause, *_openings(clause)]
    return list(dict.fromkeys(forms))


def _openings(sentence: str) -> list[str]:
    asks = sentence.endswith("?")
    forms = []
    for cut in _BREAK.finditer(sentence):
        head, tail = sentence[: cut.start()], sentence[cut.end() :]
        # "It is not slow because of the cache" does not say that it is not slow.
        if cut["reason"] and not (NEGATION.search(head) and tail.startswith("of ")):
            needed = bool(_CONTRAST.search(tail))
        else:
            needed = _must_stay(tail) or bool(cut["reason"])
        in_code = cut[0] == ": " and not head.rpartition(" ")[2].islower()
        if not needed and not in_code and not (asks and " or " in tail) and _stands_alone(head):
            forms.append(head + ("?" if asks else "."))
    return forms


def _must_stay(words: str) -> bool:
    return bool(NEGATION.search(words) or _CONTRAST.search(words) or _LIMIT.search(words))


def _stands_alone(head: str) -> bool:
    if len(head.split()) < _SHORTEST_CLAUSE or head.count("(") != head.count(")") or head.count('"') % 2:
        return False
    if re.search(
        r"\b(?:is|are|was|were|that's|it's|not|just|only|likely|probably|mostly|with|to|by|at|in|from|of"
        r"|for|as|via|says|shows|returns|run|using)$|\?$",
        head,
    ):
        return False
    return any(has_verb(part) and not _SUBORDINATE.match(part) for part in re.split(", |: ", head))


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:] if re.match(r"[a-z']+(?:[,.]? |\.$)", text) else text
