"""Which of the pending calls a dialog is about."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from relay.calls.call import FILES, ShownCall, words_in
from relay.calls.candidate import Candidate, files_of
from relay.calls.changes import lines_of
from relay.calls.from_screen import SECOND_COLUMN
from relay.reading import Excerpt, Subject
from relay.text import bare

# Screens drop these, or spell them out.
_UNSEEN = re.compile(r"[\x00-\x1f\x7f…]|<U\+[0-9A-F]{4,6}>")
_NUMBERED = re.compile(r" *(\d+)(?: (.*))?")
_LABEL = re.compile(r'^[\s│]*"?[\w ]{1,40}"?:(?: |$)')


def fitting(candidates: Sequence[Candidate], excerpt: Excerpt) -> list[Candidate]:
    """Every call that the dialog may be about, also those that cannot be shown."""
    found = []
    for each in candidates:
        if each.asked and is_about(excerpt, each.call.subject):
            found += [each] if _fits(each, each.asked, excerpt) else []
        elif _may_hide(each, excerpt):
            found.append(replace(each, asked=None))
    return found


def agreed(found: Sequence[Candidate]) -> ShownCall | None:
    """What is asked, if it is the same whichever of them the dialog is about."""
    asked = {each.asked for each in found}
    return asked.pop() if len(asked) == 1 else None


def among_alike(found: Sequence[Candidate], excerpt: Excerpt) -> ShownCall | None:
    """Tells commands apart by their spaces. Where only their notes differ, it names each possibility."""
    if excerpt.subject is not Subject.COMMAND or not excerpt.whole:
        return None
    alike = [each.asked for each in found if each.asked and same_words(each.asked.detail, excerpt.text)]
    if len({asked.detail for asked in alike}) != 1:
        return None
    ways = sorted({", ".join(asked.notes) or "as usual" for asked in alike})
    return alike[0] if len(ways) == 1 else replace(alike[0], notes=(f"either {' or '.join(ways)}",))


def is_about(excerpt: Excerpt, subject: Subject) -> bool:
    return excerpt.subject is subject or (excerpt.subject in FILES and subject in FILES)


def is_part_of(excerpt: Excerpt, whole: Excerpt) -> bool:
    """Whether both may be views of one dialog."""
    shown = _signs("".join(whole.rows)) + _signs(whole.text)
    rows = (half for row in excerpt.rows for half in SECOND_COLUMN.split(_LABEL.sub("", row)))
    return all(_signs(row) in shown for row in rows)


def same_words(one: str, other: str) -> bool:
    """Whether they have the same words on the same lines, which is all that a screen keeps."""
    first, second = ([_key(line, " ") for line in text.split("\n") if line.strip()] for text in (one, other))
    return first == second


def _fits(candidate: Candidate, asked: ShownCall, excerpt: Excerpt) -> bool:
    shown = _key("".join(excerpt.rows))
    if excerpt.subject is Subject.COMMAND:
        return shown == _key(asked.detail) if excerpt.whole else bool(shown) and shown in _key(asked.detail)
    if excerpt.subject is Subject.PLAN:
        # Markdown is drawn without its marks, and lists are numbered anew.
        plan = _letters(asked.detail)
        return bool(shown) and all(_letters(cell) in plan for row in excerpt.rows for cell in row.split("│"))
    if excerpt.subject is Subject.TOOL:
        named = all(_letters(word) in _letters(asked.target) for word in excerpt.target.split())
        return named and _in_arguments(candidate, [_LABEL.sub("", row) for row in excerpt.rows])
    versions = [
        [_key(line) for line in lines_of(text)]
        for each in candidate.revisions
        for text in (each.old, each.new)
    ]
    whole = "".join(line for lines in versions for line in lines)
    return _names_file(candidate, excerpt) and all(
        _is_in(row, versions, whole)
        or all(_is_in(half, versions, whole) for half in SECOND_COLUMN.split(row))
        for row in excerpt.rows
    )


def _may_hide(candidate: Candidate, excerpt: Excerpt) -> bool:
    """A tool that we don't know may run a command or change a file, and an edit may apply only loosely."""
    if is_about(excerpt, candidate.call.subject):
        return excerpt.subject is Subject.PLAN or _names_file(candidate, excerpt)
    if candidate.call.subject in (Subject.EDIT, Subject.PLAN) or excerpt.subject is Subject.TOOL:
        return False
    rows = [re.sub(r"^ *\d+ ", "", row) for row in excerpt.rows]
    return not excerpt.whole and bool(rows) and _in_arguments(candidate, rows)


def _names_file(candidate: Candidate, excerpt: Excerpt) -> bool:
    # A long path is shortened in the middle or at its start.
    name = _key(re.split(r"/|…|\.\.\.", excerpt.target)[-1])
    return any(name in _key(path.rpartition("/")[2]) for path in files_of(candidate.call))


def _in_arguments(candidate: Candidate, rows: Sequence[str]) -> bool:
    arguments = _signs("".join(words_in(candidate.call.arguments)))
    return all(_signs(row) in arguments for row in rows)


def _is_in(row: str, versions: list[list[str]], whole: str) -> bool:
    """`versions` are the lines of each file, old and new in turn. A row with no number goes on a line."""
    if not (numbered := _NUMBERED.fullmatch(row)):
        return _key(row).lstrip("+-") in whole or _key(row) in whole
    at, text = int(numbered[1]) - 1, _key(numbered[2] or "")
    ways = [(versions, text)]
    if text[:1] in ("+", "-"):
        ways.append((versions[text[0] == "+" :: 2], text[1:]))
    on_line = any(
        0 <= at < len(lines) and lines[at].startswith(start) for side, start in ways for lines in side
    )
    return on_line or _key(row) in whole


def _key(text: str, space: str = "") -> str:
    return space.join(filter(None, (bare(_UNSEEN.sub("", word)) for word in text.split())))


def _signs(text: str) -> str:
    """Letters and digits: what is left of a value however it is quoted."""
    return re.sub(r"\\+[nrt]?|[\W_]", "", _key(text))


def _letters(text: str) -> str:
    return re.sub(r"[\W\d_]+", "", _key(text)).casefold()
