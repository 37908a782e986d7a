"""A call as far as a dialog that shows all of it can give it. Tabs and invisible characters are lost."""

import re

from msgspec import Struct

from relay.calls.call import FILES, ShownCall
from relay.reading import Excerpt, Subject
from relay.screen.frame import cells

# In a diff of two columns, the right one begins with its own number.
SECOND_COLUMN = re.compile(r"(?<=.{30})(?<= ) (?=\d+ [-+ ](?: |$))")
_NUMBERED = re.compile(r" *(\d+)(?: |$)")


class _Row(Struct):
    number: int
    # With its sign, if it has one.
    text: str


def is_plain(excerpt: Excerpt) -> bool:
    """Whether a larger pane would show it no better."""
    two_columns = excerpt.subject is Subject.EDIT and any(map(SECOND_COLUMN.search, excerpt.rows))
    return excerpt.whole and not excerpt.wrapped and not two_columns


def asked_in(excerpt: Excerpt) -> ShownCall | None:
    if not excerpt.whole:
        return None
    if excerpt.subject not in FILES:
        return ShownCall(excerpt.subject, excerpt.text, excerpt.target)
    if not excerpt.target or not (rows := _rows(excerpt)):
        return None
    width = excerpt.sign_columns
    counts_up = [row.number for row in rows] == list(range(1, len(rows) + 1))
    signs = {row.text[:width].strip() for row in rows}
    is_diff = signs <= {"", "+", "-"} and signs != {""}
    if counts_up and (excerpt.subject is Subject.NEW_FILE or not is_diff):
        return ShownCall(Subject.NEW_FILE, "".join(f"{row.text}\n" for row in rows), excerpt.target)
    if counts_up and signs == {"+"}:
        return ShownCall(Subject.NEW_FILE, "".join(f"{row.text[width:]}\n" for row in rows), excerpt.target)
    return ShownCall(Subject.EDIT, _hunks(rows, width), excerpt.target) if is_diff else None


def _rows(excerpt: Excerpt) -> list[_Row]:
    """The numbered lines, each with the rows that it wrapped into. Empty if there is anything else."""
    rows: list[_Row] = []
    gutter, previous = 0, ""
    for line in excerpt.rows:
        found = _NUMBERED.match(line)
        if found and (not rows or found.end(1) == gutter):
            gutter = found.end(1)
            rows.append(_Row(int(found[1]), line[gutter + 1 :]))
        elif not rows or line[:gutter].strip():
            return []
        else:
            rest = line[gutter + 1 :]
            signed = excerpt.subject is Subject.EDIT and rest[:1] == rows[-1].text[:1]
            rows[-1].text += " " * (cells(previous) < excerpt.room) + rest[signed:].lstrip()
        previous = line
    return rows


def _hunks(rows: list[_Row], width: int) -> str:
    """Removed lines are numbered as in the old file, and all others as in the new one."""
    hunks: list[tuple[int, int, list[str]]] = []
    old = new = 0
    for row in rows:
        sign = row.text[:1].strip() or " "
        skipped = row.number - (old if sign == "-" else new)
        old, new = old + skipped, new + skipped
        if skipped or not hunks:
            hunks.append((old, new, []))
        hunks[-1][2].append(f"{sign}{row.text[width:]}\n")
        old, new = old + (sign != "+"), new + (sign != "-")
    return "".join(
        f"@@ -{old},{sum(line[0] != '+' for line in lines)} "
        f"+{new},{sum(line[0] != '-' for line in lines)} @@\n{''.join(lines)}"
        for old, new, lines in hunks
    )
