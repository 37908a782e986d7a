"""A question's options as the record has them, for a list that the pane cuts short."""

import contextlib
from collections.abc import Iterator, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from relay.calls.call import Call
from relay.reading import Option, Prompt, PromptKind
from relay.text import bare


class _Option(Struct, frozen=True):
    label: str
    description: str = ""


class _Question(Struct, frozen=True):
    question: str
    options: tuple[_Option, ...] = ()


def with_recorded_options(prompt: Prompt, calls: Sequence[Call]) -> Prompt | None:
    """None unless the calls give one list of options that fits the screen."""
    lists = {asked.options for asked in _questions(calls) if _fits(asked, prompt)}
    if len(lists) != 1:
        return None
    shown = {row.key: row for row in prompt.rows}
    recorded = {str(number): option for number, option in enumerate(lists.pop(), 1)}
    rows = [
        replace(shown.get(key) or Option(label=option.label, key=key), description=option.description)
        for key, option in recorded.items()
        # Whether a box that is out of sight is ticked cannot be known.
        if key in shown or prompt.kind is PromptKind.CHOICE
    ]
    rows += [row for row in prompt.rows if row.key not in recorded]
    return replace(prompt, rows=tuple(rows), options=tuple(row.label for row in rows if not row.button))


def _questions(calls: Sequence[Call]) -> Iterator[_Question]:
    """Every built-in agent's tools take this shape."""
    for call in calls:
        with contextlib.suppress(msgspec.ValidationError):
            yield from msgspec.convert(call.arguments.get("questions"), list[_Question])


def _fits(asked: _Question, prompt: Prompt) -> bool:
    shown = {row.key: row for row in prompt.rows}
    pairs = [(shown[str(at)], option) for at, option in enumerate(asked.options, 1) if str(at) in shown]
    return (
        bool(pairs)
        and bare(prompt.question) in bare(asked.question)
        and all(
            bare(row.label) == bare(option.label)
            and bare(option.description).startswith(bare(row.description))
            for row, option in pairs
        )
    )
