"""The `*** Begin Patch` format, in which some agents are given changes to files."""

import re
from functools import partial

from relay.calls.call import Change, Inexact

_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n(?:\*\*\* Move to: (.+)\n)?", re.MULTILINE)
_CHUNK = re.compile(r"^@@(?: (.*))?\n", re.MULTILINE)
_AT_END = "*** End of File"


def changes_in(patch: str) -> tuple[Change, ...]:
    _, *parts = _FILE.split(patch.strip().removesuffix("*** End Patch"))
    actions = {"Add": _add, "Update": _update, "Delete": _delete}
    return tuple(
        Change(path.strip(), partial(actions[action], body), (moves_to or "").strip())
        for action, path, moves_to, body in zip(*[iter(parts)] * 4, strict=True)
    )


def _rows(body: str) -> list[str]:
    return body.removesuffix("\n").split("\n") if body else []


def _add(body: str, _text: str | None) -> str:
    if not all(row.startswith("+") for row in _rows(body)):
        raise Inexact
    return "".join(f"{row[1:]}\n" for row in _rows(body))


def _delete(body: str, text: str | None) -> None:
    if body.strip() or text is None:
        raise Inexact


def _update(body: str, text: str | None) -> str:
    if text is None:
        raise Inexact
    lines, kept, added, at = _rows(text), [], [], 0
    parts = [None, *_CHUNK.split(body)]
    start = 0
    for heading, chunk in zip(parts[::2], parts[1::2], strict=True):
        rows = _rows(chunk or "")
        if at_end := rows[-1:] == [_AT_END]:
            rows.pop()
        if any(row[:1] not in " +-" for row in rows):
            raise Inexact
        old, new = ([row[1:] for row in rows if row[:1] != other] for other in "+-")
        if heading:
            start = _find(lines, [heading], start) + 1
        if not old:
            added += new
            continue
        found = _find(lines, old, max(start, len(lines) - len(old)) if at_end else start)
        kept += [*lines[at:found], *new]
        at = start = found + len(old)
    return "".join(f"{line}\n" for line in (*kept, *lines[at:], *added))


def _find(lines: list[str], wanted: list[str], start: int) -> int:
    """The first exact match; failing that, white space at the ends of lines counts less and less."""
    for trim in (str, str.rstrip, str.strip):
        have, want = list(map(trim, lines)), list(map(trim, wanted))
        for at in range(start, len(have) - len(want) + 1):
            if have[at] == want[0] and have[at : at + len(want)] == want:
                return at
    raise Inexact
