"""What a call would do to files, as new content or a unified diff."""

from collections.abc import Sequence
from difflib import unified_diff
from itertools import islice

from msgspec import Struct

from relay.calls.call import Change, Inexact, ShownCall
from relay.reading import Subject


class FileChange(Struct, frozen=True):
    """A file before and after. None stands for no file."""

    name: str
    old: str | None
    new: str | None
    new_name: str


def writing(path: str, content: str) -> Change:
    return Change(path, lambda _: content)


def replacing(path: str, old: str, new: str, *, everywhere: bool) -> Change:
    def apply(text: str | None) -> str:
        if not old and not text:
            return new
        found = text.count(old) if text and old else 0
        # Here agents guess at what was meant, each in its own way.
        if text is None or not found or (found > 1 and not everywhere):
            raise Inexact
        return text.replace(old, new)

    return Change(path, apply)


def asked_for(revisions: Sequence[FileChange]) -> ShownCall:
    first = revisions[0]
    notes = tuple(filter(None, map(_fate, revisions)))
    if len(revisions) > 1:
        parts = (
            f"--- {'/dev/null' if each.old is None else each.name}\n"
            f"+++ {'/dev/null' if each.new is None else each.new_name}\n{_hunks(each)}"
            for each in revisions
        )
        return ShownCall(Subject.EDIT, "".join(parts), ", ".join(each.name for each in revisions), notes)
    if first.old is None:
        return ShownCall(Subject.NEW_FILE, first.new or "", first.name)
    return ShownCall(Subject.EDIT, _hunks(first), first.name, notes)


def lines_of(text: str | None) -> list[str]:
    """With their line breaks. `splitlines` would also break at form feeds and the like."""
    *lines, last = (text or "").split("\n")
    return [f"{line}\n" for line in lines] + ([last] if last else [])


def _fate(revision: FileChange) -> str:
    if revision.new is None:
        return f"deletes {revision.name}"
    return f"moves {revision.name} to {revision.new_name}" if revision.new_name != revision.name else ""


def _hunks(revision: FileChange) -> str:
    diff = islice(unified_diff(lines_of(revision.old), lines_of(revision.new)), 2, None)
    return "".join(line.removesuffix("\n") + "\n" for line in diff)
