"""A reply as statements, each with what it is worth to someone who reads one line."""

import re

from msgspec import Struct

from hud.folding import fold
from hud.markup import Block, Shape, strip_inline
from hud.shortening import shorten_names, without_decoration, without_opener

_SENTENCE_BREAK = re.compile(
    r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.)(?<!\bDr\.)(?<!\bMr\.)(?<!\.\.)(?<!\bapprox\.)"
    r"(?:(?<=[.!?])|(?<=[.!?][\"')*])|(?<=[.!?]\*\*))\s+(?=[^\sa-z]|[a-z]\w*[_./(A-Z])|(?<=[。！？؟])\s*"
)
_LONGEST_SENTENCE = 1200
_LONGEST_BARE_HEADING = 5


class Statement(Struct, kw_only=True):
    # Folded, without markup, names shortened.
    text: str
    shape: Shape
    # The number of its block, and its place among that block's sentences.
    block: int
    place: int
    marker: str = ""
    nested: bool = False
    # The heading or lead-in that it stands under.
    section: str = ""
    # The words that the agent put in bold.
    stressed: tuple[str, ...] = ()

    @property
    def is_question(self) -> bool:
        return self.shape is not Shape.CODE and self.text.rstrip("\"')]").endswith("?")

    @property
    def leads_in(self) -> bool:
        return self.shape is Shape.HEADING or self.text.endswith(":")


def statements(blocks: list[Block]) -> list[Statement]:
    found: list[Statement] = []
    section, margin = "", min((block.indent for block in blocks if block.shape is Shape.ITEM), default=0)
    for number, block in enumerate(blocks):
        shape = Shape.HEADING if _is_bare_heading(block) and number + 1 < len(blocks) else block.shape
        if shape is Shape.PARAGRAPH and number and found and not found[-1].leads_in:
            section = ""
        parts = [block.text] if shape in (Shape.CODE, Shape.ROW, Shape.HEADING) else _sentences(block.text)
        texts = [(part, text) for part in parts if re.search(r"\w", text := _clean(part, shape))]
        for place, (part, text) in enumerate(texts):
            found.append(
                Statement(
                    text=text,
                    shape=shape,
                    block=number,
                    place=place,
                    marker=block.marker,
                    nested=shape is Shape.ITEM and block.indent > margin + 1,
                    section=section,
                    stressed=tuple(
                        _clean(bold, shape) for bold in re.findall(r"\*\*([^*]{3,120})\*\*", part)
                    ),
                )
            )
        if texts and found[-1].leads_in and shape in (Shape.HEADING, Shape.PARAGRAPH):
            section = found[-1].text
    return found


def _sentences(text: str) -> list[str]:
    """Split outside code spans, and give each part the bold marks that the split took from it."""
    parts: list[str] = []
    for part in _SENTENCE_BREAK.split(text):
        if parts and parts[-1].count("`") % 2 and len(parts[-1]) < _LONGEST_SENTENCE:
            parts[-1] += " " + part
        elif parts and parts[-1].count("**") % 2 and "**" in part and re.search(r"(?:^| )\*\*\w", parts[-1]):
            parts[-1] += "**"
            parts.append("**" + part)
        else:
            parts.append(part)
    return parts


def _clean(text: str, shape: Shape) -> str:
    if len(text) > _LONGEST_SENTENCE:
        text = f"{text[: _LONGEST_SENTENCE // 2]} ... {text[-_LONGEST_SENTENCE // 2 :]}"
    if shape is not Shape.CODE:
        text = strip_inline(text)
    return without_opener(" ".join(shorten_names(fold(without_decoration(text))).split()))


def _is_bare_heading(block: Block) -> bool:
    """A terminal shows a heading as a few words on a line of their own."""
    words = block.text.split()
    return (
        block.shape is Shape.PARAGRAPH
        and len(words) <= _LONGEST_BARE_HEADING
        and re.fullmatch(r"[A-Z][A-Za-z' /&-]+", block.text) is not None
        and not re.search(r"\b(?:pass\w*|fail\w*|done|not|is|are|green)\b", block.text, re.IGNORECASE)
    )
