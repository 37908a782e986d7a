"""Output from tmux and ps, and settings, in forms that are rare but possible."""

from relay.formats import plain


def test_links_are_stripped_and_a_flood_of_unfinished_ones_is_left():
    """Work that grew with the square of the flood would run past the suite's time limit."""
    assert plain("\x1b]8;;file:///a\x1b\\a\x1b]8;;\x07 \x1b[1mb") == "a b"
    assert plain("\x1b]" * 400_000) == "\x1b]" * 400_000
