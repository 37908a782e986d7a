"""Which utterances are about memories. Pure."""

import re
from enum import StrEnum

from msgspec import Struct


class Verb(StrEnum):
    REMEMBER = "remember"
    RECALL = "recall"
    CORRECT = "correct"
    FORGET = "forget"


class Request(Struct, frozen=True, kw_only=True):
    verb: Verb
    text: str = ""
    """The memory's new words, as they were spoken."""
    about: str = ""
    """What to find the memory by. With `last`, it is the one on the lens."""
    last: bool = False
    agent: str = ""
    sure: bool = True
    """If not, the words are an ordinary note unless a memory fits them."""


_GAP = r"[\s,:;.，：。—–-]{1,8}"
_LEAD = (
    rf"(?:(?:um+|uh+|oh|ok|okay|so|and|also|hey|please|just|now|(?:can|could|would) you){_GAP}|请你?|帮我)*"
)
_MEMORY = r"(?:the|that|this|my|your) memory"
_KNOWN = r"(?:what|everything|all) (?:that )?(?:you (?:know|remember)|I (?:said|told you))"
_NOT_A_FACT = (
    r"(?!(?:to|not to|me|when|what|where|who|why|how|if|whether|that|this|the time|time|one time)\b)"
)
_HAS_VERB = (
    r"(?=(?:I|we)\b|.*\b(?:is|are|was|were|has|have|\w+s (?:on|in|at)|uses|needs|prefers|likes|owns)\b)"
)
_FIX = r"(?:correct|update|change|fix)"
_TO = rf"(?:{_GAP}to say(?: that)? |{_GAP}(?:it should (?:say|be)|to) |\s*[:,.] )"

_RULES: tuple[tuple[Verb, bool, str], ...] = (
    (Verb.REMEMBER, True, r"remember for (?P<agent>[\w .@-]{1,40}?)(?:,? that |[:,] )(?P<text>.+)"),
    (Verb.REMEMBER, True, rf"(?:remember|memori[sz]e)(?:,? that{_GAP}|,? this\s*[:,.]\s*)(?P<text>.+)"),
    (Verb.REMEMBER, True, rf"(?:save|add) (?:this )?(?:to memory|a memory){_GAP}(?:that )?(?P<text>.+)"),
    (Verb.REMEMBER, True, rf"remember{_GAP}{_NOT_A_FACT}{_HAS_VERB}(?P<text>.*[^?])"),
    (Verb.REMEMBER, True, r"记住(?!要|别|不要|提醒)[\s，,：:]*(?P<text>.{3,})"),
    (Verb.RECALL, True, r"(?:tell me )?what (?:do you|you) (?:know|remember) (?:about|of) (?P<about>.+)"),
    (Verb.RECALL, True, r"search (?:your |my |the )?memor(?:y|ies) for (?P<about>.+)"),
    (Verb.RECALL, False, r"do you (?:remember|know anything about) (?P<about>.+)"),
    (Verb.RECALL, True, r"关于(?P<about>.+?)[，,]?你(?:知道|记得)些?什么.?"),
    (Verb.RECALL, True, r"你(?:知道|记得)(?:哪些)?关于(?P<about>.+?)的(?:什么|事情?|信息)?吗?.?"),
    (Verb.CORRECT, True, rf"{_FIX} (?:{_MEMORY}|{_KNOWN}) (?:about|of) (?P<about>.+?){_TO}(?P<text>.+)"),
    (Verb.CORRECT, True, rf"{_FIX} (?P<last>that|this) memory{_TO}(?P<text>.+)"),
    (Verb.CORRECT, True, rf"correct (?:(?:the|my|your) )?memory{_TO}(?P<text>.+)"),
    (Verb.CORRECT, False, rf"correct (?P<last>that|it){_TO}(?P<text>.+)"),
    (Verb.CORRECT, False, rf"correction{_GAP}(?P<text>.+)"),
    (Verb.CORRECT, False, r"correct (?P<about>\S*\d\S*) to (?P<text>\S+)"),
    (Verb.CORRECT, False, r"(?:更正|纠正)(?:一下)?(?:记忆)?[\s，,：:]+(?P<text>.+)"),
    (
        Verb.FORGET,
        True,
        rf"(?:forget|delete|remove|erase) (?:{_MEMORY}|{_KNOWN}) (?:about|of|that) (?P<about>.+)",
    ),
    (Verb.FORGET, True, r"(?:forget|delete|remove|erase) (?P<last>that|this|the last) memory\W*"),
    (Verb.FORGET, False, r"(?:forget (?P<last>that|this)|忘掉这个)\W*"),
    (Verb.FORGET, False, r"forget (?:that |about )?(?!(?:about )?it\b|I said)(?P<about>[^,;]+)"),
    (Verb.FORGET, True, r"(?:忘掉|忘记|删除|删掉)关于(?P<about>.+?)的记忆\W*"),
    (Verb.FORGET, False, r"忘掉(?P<about>.+)"),
)
_PATTERNS = [(verb, sure, f"(?is){_LEAD}{rule}") for verb, sure, rule in _RULES]
_OPENING = re.compile(r"(?i)remember|memor|know|correct|forget|记|知道|忘|更正|纠正")
_YES = re.compile(
    r"(?i)(?:(?:yes|yeah|yep)\W+(?:forget|delete) (?:it|that)|delete (?:it|that)|是的?|对|确认)\W*"
)
_NO = re.compile(r"(?i)(?:(?:no\W+)?keep (?:it|that)|不要?|取消|算了)\W*")


def request_in(words: str, wake_phrase: str = "") -> Request | None:
    """
    >>> request_in("Remember that staging is on port 8443.").text
    'staging is on port 8443.'
    >>> request_in("Remember to buy milk.")
    """
    if not _OPENING.search(words[:120]):
        return None
    wake = _GAP.join(map(re.escape, wake_phrase.split()))
    words = re.sub(f"(?i)^{wake}{_GAP}", "", words.strip())
    for verb, sure, pattern in _PATTERNS:
        if found := re.fullmatch(pattern, words):
            parts = {name: (value or "").strip() for name, value in found.groupdict().items()}
            return Request(
                verb=verb,
                sure=sure,
                text=parts.get("text", "").rstrip("?？"),
                about=parts.get("about", "").rstrip(".?!。？！"),
                last=bool(parts.get("last")),
                agent=parts.get("agent", ""),
            )
    return None


def confirmation_in(words: str) -> bool | None:
    """The ways to answer "forget this?" that are no answer to an agent's prompt."""
    return True if _YES.fullmatch(words.strip()) else False if _NO.fullmatch(words.strip()) else None


def without_address(words: str, agent: str) -> str:
    """What a note is about. Its agent's name would match every memory that mentions that agent.

    >>> without_address("Please tell life manager to book a table.", "life_manager")
    'book a table.'
    """
    name = r"[\W_]*".join(map(re.escape, re.findall(r"[^\W_]", agent[:100])))
    return re.sub(rf"(?i)^{_LEAD}(?:(?:tell|ask|have) (?:the )?{name}(?: to)?{_GAP}|{name}[,:] )", "", words)
