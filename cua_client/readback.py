"""Whether typed text arrived. The driver reports success for text that it lost. Pure."""

from collections.abc import Sequence

from cua_client.errors import ActionUncertain
from cua_client.views import Element, WindowView, quoted

SHOWN_CHARS = 300
# The driver cuts a field's value here, on a page; in a native window, later.
READABLE_CHARS = 1000


def verdict(text: str, fields: Sequence[Element], *, replace: bool) -> str:
    """`fields` are those that may have taken the text, as they are now. Raises if none has it."""
    typed = f"Typed {len(text)} characters"
    if not fields:
        return f"{typed}, but the field cannot be read back: check with a screenshot."
    for field in fields:
        if _hidden(field):
            if len(field.value) >= min(len(text), READABLE_CHARS) or not field.value:
                return f"{typed}. The field hides what it holds."
        elif _plain(text) == _plain(field.value) if replace else _plain(text) in _plain(field.value):
            return f"{typed}, and read them back. The field holds {quoted(field.value, SHOWN_CHARS)}"
        elif len(field.value) >= READABLE_CHARS - 1 and (
            not replace or _plain(text).startswith(_plain(field.value))
        ):
            return f"{typed}, but the field is too long to read back whole: check with a screenshot."
    holds = quoted(fields[0].value, SHOWN_CHARS)
    raise ActionUncertain("not_read_back", f"{typed}, but the field holds {holds}. They were not typed again")


def native_fields(view: WindowView, field: Element | None, text: str) -> list[Element]:
    """The field that was typed into, found again by its corner; with none named, any that has the text."""
    if field:
        return [e for e in view.elements if (e.role, e.frame[:2]) == (field.role, field.frame[:2])]
    having = [e for e in view.elements if e.value and _plain(text) in _plain(e.value)]
    return having or [e for e in view.elements if "focused" in e.states and e.value]


def _hidden(field: Element) -> bool:
    return "password" in field.role or (bool(field.value) and set(field.value) <= set("•●"))


def _plain(text: str) -> str:
    """Accessibility trees, and editors that indent, do not keep white space as it was typed."""
    return " ".join(text.split())
