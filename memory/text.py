"""What may be stored, and how long text is cut up for the model. Pure."""

import hashlib
import re
import unicodedata

from memory.errors import BadMemory

MAX_CHARS = 20_000
MAX_NAME_CHARS = 200
PIECE_TOKENS = 100
"""By estimate. The model silently drops whatever follows its 128th token."""

# Escapes and direction overrides could make a memory act or read otherwise than it looks.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069]")
_SENTENCE = re.compile(r".+?(?:[.!?;](?=\s)|[。！？；\n]|\Z)", re.DOTALL)
_ABOUT_A_TOKEN = re.compile(r"\s*(?:[A-Za-z]{1,4}|\d{1,2}|\S)")


def checked_text(text: str) -> str:
    text = text.replace("\r\n", "\n").removeprefix("\ufeff").strip()
    if not text:
        raise BadMemory("the memory is empty: give it some text")
    if len(text) > MAX_CHARS:
        raise BadMemory(f"a memory holds at most {MAX_CHARS:,} characters, not {len(text):,}: split it up")
    if control := _CONTROL.search(text):
        raise BadMemory(f"the memory holds the control character U+{ord(control[0]):04X}: remove it")
    return text


def checked_name(name: str, what: str) -> str:
    name = name.strip()
    if not name or len(name) > MAX_NAME_CHARS or not name.isprintable():
        raise BadMemory(f"the {what} must be one line of 1 to {MAX_NAME_CHARS} printable characters")
    return name


def checked_scope(scope: str) -> str:
    return checked_name(scope, "scope, an agent's name or `shared`,").casefold()


def plain(query: str) -> str:
    return _CONTROL.sub(" ", query[:MAX_CHARS]).strip()


def digest(text: str) -> bytes:
    """Equal for texts that differ only in spacing or in how their accents are encoded."""
    return hashlib.sha256(" ".join(unicodedata.normalize("NFC", text).split()).encode()).digest()[:16]


def sentences(text: str) -> list[str]:
    return [sentence for found in _SENTENCE.findall(text) if (sentence := found.strip())]


def pieces(text: str) -> list[str]:
    """The whole text, in runs of sentences that the model reads to their end."""
    done: list[list[str]] = [[]]
    for sentence in _SENTENCE.findall(text):
        tokens = _ABOUT_A_TOKEN.findall(sentence)
        for start in range(0, len(tokens), PIECE_TOKENS):
            part = tokens[start : start + PIECE_TOKENS]
            if len(done[-1]) + len(part) > PIECE_TOKENS:
                done.append([])
            done[-1] += part
    return ["".join(tokens).strip() for tokens in done]
