"""A tool call in terms common to all agents, and what a prompt shows of it."""

import json
import posixpath
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import Any

from msgspec import Struct

from relay.reading import Subject

Arguments = Mapping[str, Any]
FILES = (Subject.NEW_FILE, Subject.EDIT)

# Arguments of a command that change nothing about what it does.
_HARMLESS = frozenset(
    ("description", "justification", "prefix_rule", "timeout", "timeout_ms", "yield_time_ms", "delay_ms")
) | {"max_output_tokens", "tty", "login", "wait_for_previous"}
_DIRECTORIES = ("workdir", "dir_path")
_IN_WORDS = {
    "dangerouslyDisableSandbox: true": "outside the sandbox",
    'sandbox_permissions: "require_escalated"': "outside the sandbox",
    'sandbox_permissions: "use_default"': "",
    "run_in_background: true": "in the background",
    "is_background: true": "in the background",
}


class Inexact(Exception):
    """The record alone does not say what the call would do."""


class Change(Struct, frozen=True):
    path: str
    # From the file's text to its new one; None stands for no file. Raises Inexact.
    apply: Callable[[str | None], str | None]
    moves_to: str = ""


class Call(Struct, frozen=True, kw_only=True):
    """A call that has no result yet. It is a COMMAND, an EDIT (of any file, new or not), a PLAN or a TOOL."""

    id: str
    made_at: datetime
    name: str
    # Those of a command are shown beside it, except `command` and the others that `command_notes` knows.
    arguments: Arguments
    subject: Subject = Subject.TOOL
    # The agent's folder, if the record names it.
    folder: str = ""
    # The command or the plan.
    text: str = ""
    # It holds the plan, in place of `text`.
    plan_file: str = ""
    changes: tuple[Change, ...] = ()


class ShownCall(Struct, frozen=True):
    """All that the user is shown of a call."""

    subject: Subject
    detail: str
    target: str = ""
    # What else must be known to judge it.
    notes: tuple[str, ...] = ()


def text_in(arguments: Arguments, name: str) -> str:
    value = arguments.get(name)
    return value if isinstance(value, str) else ""


def words_in(value: object) -> Iterator[str]:
    """Every name and value in a call's arguments, in order."""
    if isinstance(value, Mapping):
        value = [part for pair in value.items() for part in pair]
    if isinstance(value, list):
        for item in value:
            yield from words_in(item)
    else:
        yield value if isinstance(value, str) else json.dumps(value)


def located(path: str, folder: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))


def named_from(path: str, folder: str) -> str:
    """
    >>> named_from("/shop/src/a.py", "/shop"), named_from("../b.py", "/shop")
    ('src/a.py', '/b.py')
    """
    return located(path, folder).removeprefix(f"{folder.rstrip('/')}/" if folder.strip("/") else "")


def command_notes(call: Call) -> tuple[str, ...]:
    """Every argument that bears on a command. One that is not known here is shown as it is."""
    notes = []
    for name, value in call.arguments.items():
        if not value or name in _HARMLESS or name in ("command", "cmd"):
            continue
        if name in _DIRECTORIES and isinstance(value, str):
            elsewhere = located(value, call.folder) != call.folder
            notes.append(f"in {named_from(value, call.folder)}" if elsewhere else "")
        else:
            note = f"{name}: {json.dumps(value, ensure_ascii=False)}"
            notes.append(_IN_WORDS.get(note, note))
    return tuple(filter(None, notes))
