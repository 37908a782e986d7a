"""What the driver saw, as values and as text. Pure."""

import json
from collections.abc import Iterable, Sequence

from msgspec import Struct

from cua_client.errors import Refused
from cua_client.replies import Data

MAX_VALUE_CHARS = 4000
_PROSE = ("heading", "statictext")
_FURNITURE = ("menu", "button", "scroll bar", "page tab", "separator", "tool bar", "slider")


class Window(Struct, frozen=True, kw_only=True):
    pid: int
    id: int
    app: str
    title: str

    @property
    def address(self) -> Data:
        return {"pid": self.pid, "window_id": self.id}

    def __str__(self) -> str:
        return f"{self.app} {quoted(self.title, 200)}"


class Element(Struct, frozen=True, kw_only=True):
    ref: str
    role: str
    name: str = ""
    value: str = ""
    visible: bool = True
    # Such as focused, checked and disabled.
    states: tuple[str, ...] = ()
    # In a native window: x, y, width and height on the screen.
    frame: tuple[int, ...] = ()

    @property
    def title(self) -> str:
        """Names it without giving away what it holds."""
        return f"{self.role} {quoted(self.name, 200)}" if self.name else self.role

    def __str__(self) -> str:
        value = f" = {quoted(self.value, MAX_VALUE_CHARS)}" if self.value else ""
        states = ", ".join((*self.states, *(() if self.visible else ("off screen",))))
        return f"[{self.ref}] {self.title}{value}{f' ({states})' if states else ''}"


class WindowView(Struct, frozen=True, kw_only=True):
    """A web page or a native window. `text` is its main text that is in sight."""

    title: str
    url: str | None = None
    text: str = ""
    outline: str = ""
    elements: tuple[Element, ...] = ()
    whole: bool = True

    def element(self, ref: str) -> Element | None:
        return next((element for element in self.elements if element.ref == ref), None)

    def __str__(self) -> str:
        cut = "" if self.whole else "There is more: read again with a query."
        parts = (self.title, self.url, self.outline, "Elements:", *map(str, self.elements), cut)
        return "\n".join(filter(None, parts))


class Screenshot(Struct, frozen=True, kw_only=True):
    png_base64: str
    width: int
    height: int
    # Front first.
    windows: tuple[str, ...]


class Glance(Struct, frozen=True, kw_only=True):
    """The front window. `app` is empty when there is none."""

    app: str = ""
    title: str = ""
    url: str | None = None
    text: str = ""


def quoted(text: str, limit: int) -> str:
    shown = json.dumps(text[:limit], ensure_ascii=False)
    return shown if len(text) <= limit else f"{shown} (and {len(text) - limit} more characters)"


def windows_of(data: Data, *, hidden_too: bool = False) -> list[Window]:
    """Front first."""
    shown = [
        raw
        for raw in data.get("windows") or ()
        if raw.get("pid") and (hidden_too or raw.get("is_on_screen", True))
    ]
    return [
        Window(
            pid=raw["pid"], id=raw["window_id"], app=raw.get("app_name") or "", title=raw.get("title") or ""
        )
        for raw in sorted(shown, key=lambda raw: -(raw.get("z_index") or 0))
    ]


def choose_window(windows: Sequence[Window], words: str | None) -> Window:
    """The front one, or the only one with these words in its app's name or its title."""
    if not windows:
        raise Refused("no_window", "no window is open on the desktop")
    if not words:
        return windows[0]
    found = [window for window in windows if words == str(window.id)] or [
        window for window in windows if words.casefold() in f"{window.app} {window.title}".casefold()
    ]
    if len(found) != 1:
        listed = "; ".join(f"{window.id}: {window}" for window in found or windows)
        raise Refused("no_window", f"{len(found)} windows match {words!r}. Give the id of one: {listed}")
    return found[0]


def page_of(data: Data) -> WindowView:
    elements = tuple(
        Element(
            ref=raw["ref"],
            role=raw.get("role") or "",
            name=raw.get("name") or "",
            value=str(raw.get("value") or ""),
            visible=raw.get("visibility") == "in_viewport",
            states=_states(raw.get("states") or {}),
        )
        for raw in data.get("refs") or ()
        # The inner box that Chromium gives every field.
        if (raw.get("role"), raw.get("visibility")) != ("generic", "unknown")
    )
    prose = (
        raw.get("name") or ""
        for raw in data.get("content_refs") or ()
        if raw.get("role") in _PROSE and raw.get("visibility") == "in_viewport"
    )
    page = data.get("page") or {}
    return WindowView(
        title=page.get("title") or "",
        url=page.get("url") or "",
        text=_lines(prose),
        outline=data.get("outline") or "",
        elements=elements,
        whole=(data.get("snapshot") or {}).get("complete", True),
    )


def window_view(window: Window, data: Data) -> WindowView:
    elements = tuple(_native_element(raw) for raw in data.get("elements") or () if raw.get("element_token"))
    prose = (
        element.value or element.name
        for element in elements
        if element.visible and not any(word in element.role.lower() for word in (*_FURNITURE, "password"))
    )
    return WindowView(
        title=str(window), text=_lines(prose), elements=elements, whole=not data.get("truncated")
    )


def _native_element(raw: Data) -> Element:
    frame = raw.get("frame") or {}
    # U+FFFC stands where a child element is.
    label, value = (str(raw.get(key) or "").replace("\ufffc", "") for key in ("label", "value"))
    return Element(
        ref=raw["element_token"],
        role=raw.get("role") or "",
        # An unlabelled field is given its content for a label.
        name="" if value and value.strip().startswith(label.strip()) else label,
        value=value,
        visible=bool(frame),
        states=_states({**raw, "disabled": raw.get("enabled") is False}),
        frame=tuple(round(frame[side]) for side in "xywh") if frame else (),
    )


def _states(raw: Data) -> tuple[str, ...]:
    names = ("focused", "checked", "selected", "expanded", "disabled", "editable")
    return tuple(name for name in names if raw.get(name) in (True, "true", "plaintext", "richtext"))


def _lines(texts: Iterable[str]) -> str:
    return "\n".join(dict.fromkeys(filter(None, map(str.strip, texts))))
