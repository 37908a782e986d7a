"""The reader takes whatever a pane holds."""

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relay.reading import Capture
from relay.screen import read_screen
from tests.support.screens import PROFILES, load_screens

LINES = sorted({line for row in load_screens() for line in row["screen"].split("\n")[-14:]})
PIECES = [
    *"\x1b\n\t\r\0 ❯›>┃│╭╰╹●•✦─[];:m1.界\u0301\ud800",
    "\x1b[",
    "\x1b[38;2;",
    "\x1b[38:5:m",
    "\x1b]8;",
    "1. ",
]
lines = (
    st.sampled_from(LINES) | st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=9)
)
numbers = st.none() | st.integers(-2, 90) | st.just(10**12)


@st.composite
def damaged_screens(draw):
    rows = load_screens()
    screen = rows[draw(st.integers(0, len(rows) - 1))]["screen"].rstrip().split("\n")
    for _ in range(draw(st.integers(0, 4))):
        at = draw(st.integers(0, len(screen)))
        screen[at : at + draw(st.integers(0, 30))] = draw(st.lists(lines, max_size=3))
    return screen


@settings(max_examples=300)
@given(damaged_screens() | st.lists(lines, max_size=12), st.text(max_size=5), numbers, numbers, numbers)
def test_reading_never_raises_and_only_a_box_is_safe(screen, title, x, y, width):
    capture = Capture(screen="\n".join(screen), title=title, cursor_x=x, cursor_y=y, width=width)
    for profile in PROFILES.values():
        reading = read_screen(capture, profile)
        assert b"\\u001b" not in msgspec.json.encode(reading)
        if reading.blocked is None:
            assert reading.mode in ("text", "vim_insert")
            assert reading.state not in ("waiting", "unknown", "gone")
            assert reading.prompt is None


@pytest.mark.parametrize(
    "unit", ["\n", " ", "─", "  ┃\n", "❯ a\n", "  ┃", "1. a\n", "\x1b[1m", "\x1b]", "│ ", "(1s "]
)
def test_a_flood_of_one_thing_is_read(unit):
    """Work that grew with the square of this input would run past the suite's time limit."""
    for profile in PROFILES.values():
        assert read_screen(Capture(screen=unit * 400_000), profile).blocked
