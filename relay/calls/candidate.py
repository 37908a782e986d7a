"""A call, worked out in full against the files that it names."""

import json
from collections.abc import Mapping

from msgspec import Struct

from relay.calls.call import Call, Change, Inexact, ShownCall, command_notes, located, named_from
from relay.calls.changes import FileChange, asked_for
from relay.reading import Subject

# By path. None: there is no such file. One that could not be read is left out.
Files = Mapping[str, str | None]


class Candidate(Struct, frozen=True):
    call: Call
    # None if the record does not say exactly what it would do.
    asked: ShownCall | None
    revisions: tuple[FileChange, ...] = ()


def files_of(call: Call) -> list[str]:
    paths = [call.plan_file, *(path for change in call.changes for path in (change.path, change.moves_to))]
    return [located(path, call.folder) for path in paths if path]


def worked_out(call: Call, files: Files) -> Candidate:
    if call.subject is Subject.COMMAND:
        return Candidate(call, ShownCall(call.subject, call.text, notes=command_notes(call)))
    if call.subject is Subject.PLAN:
        plan = files.get(located(call.plan_file, call.folder)) if call.plan_file else call.text
        return Candidate(call, ShownCall(call.subject, plan) if plan else None)
    if call.subject is Subject.TOOL:
        arguments = json.dumps(call.arguments, indent=2, ensure_ascii=False)
        return Candidate(call, ShownCall(call.subject, arguments, call.name))
    paths = files_of(call)
    if not paths or len(set(paths)) < len(paths) or not all(path in files for path in paths):
        return Candidate(call, None)
    try:
        revisions = tuple(_revision(change, call.folder, files) for change in call.changes)
    except Inexact:
        return Candidate(call, None)
    # A file that another is moved over is lost.
    replaced = (change.moves_to for change in call.changes if change.moves_to)
    revisions += tuple(
        FileChange(named_from(path, call.folder), text, None, "")
        for path in replaced
        if (text := files[located(path, call.folder)]) is not None
    )
    return Candidate(call, asked_for(revisions), revisions)


def _revision(change: Change, folder: str, files: Files) -> FileChange:
    old = files[located(change.path, folder)]
    if old and old.count("\r\n") == old.count("\n"):
        # Agents hide a file's CRLF line ends from the model.
        old = old.replace("\r\n", "\n")
    name = named_from(change.path, folder)
    return FileChange(name, old, change.apply(old), named_from(change.moves_to or change.path, folder))
