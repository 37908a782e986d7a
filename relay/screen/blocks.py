"""Splits the conversation into blocks: messages, replies, tool calls, status lines."""

from itertools import accumulate
from textwrap import dedent

from msgspec import Struct

from relay.profile import BlockRole, BlockRule, Profile
from relay.screen.frame import ScreenText, indent_of
from relay.screen.wrap import unwrap


class Block(Struct):
    # None for lines whose beginning has scrolled away.
    role: BlockRole | None
    row: int
    indent: int
    lines: list[str]
    rule: BlockRule | None = None


def find_starts(frame: ScreenText, profile: Profile) -> dict[int, tuple[BlockRule, int]]:
    """For each row on which a block starts: the first rule that matches, and where the text begins."""
    text = "\n".join(frame.lines) + "\n"
    offsets = accumulate((len(line) + 1 for line in frame.lines), initial=0)
    rows = dict(zip(offsets, range(len(frame.lines)), strict=False))
    starts: dict[int, tuple[BlockRule, int]] = {}
    for rule in profile.blocks:
        pattern = rule.start if frame.coloured else rule.plain or rule.start
        for found in pattern.finditer(text):
            row = rows.get(found.start())
            if row is None or row in starts:
                continue
            column = len(found[0]) if rule.indent is None else rule.indent
            if not (rule.faint and frame.coloured) or _is_faint(frame, row, column):
                starts[row] = (rule, column)
    return starts


def _is_faint(frame: ScreenText, row: int, column: int) -> bool:
    for at in range(row, min(row + 2, len(frame.lines))):
        if text := frame.lines[at][column:]:
            return frame.style(at, column + indent_of(text)).faint
    return False


def split_blocks(frame: ScreenText, starts: dict[int, tuple[BlockRule, int]], end: int) -> list[Block]:
    """The blocks in the rows over `end`."""
    current = Block(None, 0, 0, [])
    blocks = [current]
    for row, line in enumerate(frame.lines[:end]):
        if row not in starts:
            if line and _shade_ends(frame, current, row):
                current = Block(None, row, 0, [])
                blocks.append(current)
            current.lines.append(line)
            continue
        rule, column = starts[row]
        if rule.merge and current.role in (rule.role, None):
            current.lines.append(line)
            continue
        block = Block(rule.role, row, column, [line], rule)
        if rule.claims and current.role in (*rule.claims, None):
            _claim(current, block)
        blocks.append(block)
        current = block
    return [block for block in blocks if any(block.lines)]


def _shade_ends(frame: ScreenText, block: Block, row: int) -> bool:
    if block.rule is None or not block.rule.shaded:
        return False
    shade = frame.style(block.row, block.indent).background
    return bool(shade) and frame.style(row, indent_of(frame.lines[row])).background != shade


def _claim(parent: Block, block: Block) -> None:
    """Moves the paragraph that ends right over `block` into it."""
    start = len(parent.lines)
    while start and parent.lines[start - 1]:
        start -= 1
    if start == 0 and parent.role is BlockRole.USER:
        return
    if taken := parent.lines[start:]:
        del parent.lines[start:]
        block.lines[:0] = taken
        block.indent = parent.indent


def block_text(block: Block, frame: ScreenText, profile: Profile) -> str:
    """The block without its marker, its noise and its soft line breaks."""
    lines = [line for line in block.lines if not any(noise.search(line) for noise in profile.noise)]
    indent = block.indent
    if block.role is None:
        indent = min((indent_of(line) for line in lines if line), default=0)
    drawn = block.rule is not None and block.rule.indent is not None
    first = block.lines[0]
    lines = [line[indent if drawn or line is first else min(indent, indent_of(line)) :] for line in lines]
    room = frame.width - profile.margin - indent
    item = block.rule.item if block.rule else None
    if item is None:
        lines = unwrap(
            lines, room, profile.word_breaks, prose=block.role not in (BlockRole.USER, BlockRole.QUEUED)
        )
    return dedent("\n".join(lines)).strip("\n")
