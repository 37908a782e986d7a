import re

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hud import PROFILES, Content, DeviceProfile, HudError, HudSettings, fold, render

NARROW = DeviceProfile(width=16, lines=3)
TEXTS = st.text() | st.text(" \n\tWi`-1.é测", max_size=600)
CARDS = st.builds(Content, TEXTS, TEXTS, st.lists(TEXTS, max_size=3).map(tuple), st.booleans())
OWN_PROFILES = st.builds(
    DeviceProfile,
    width=st.integers(8, 60),
    lines=st.integers(1, 6),
    max_bytes=st.none() | st.integers(16, 80),
    stand_ins=st.just({"`": "'", "~": "(tilde)"}),
)


def test_text_then_detail_then_numbered_options():
    card = Content("yams: run this?", "if x:\n    rm -rf a", ("Yes", "No, and say why not"))
    assert render(card, NARROW) == [
        ["yams: run this?", "if x:", "    rm -rf a"],
        ["1. Yes", "2. No, and say", "   why not"],
    ]


@pytest.mark.parametrize("name", PROFILES)
def test_the_question_is_on_page_one_and_nothing_is_lost(name):
    text = f"yams: now done. it said: {'Something remarkable happened somewhere. ' * 7}Want me to commit?"
    pages = render(Content(text), PROFILES[name])
    assert pages[0][0].startswith("yams: now done.")
    assert "Want me to commit?" in " ".join(pages[0])
    drawn = " ".join(line for page in pages for line in page)
    assert sorted(drawn.replace("...", "").split()) == sorted(text.split())


@pytest.mark.parametrize(
    ("command", "rows"),
    [
        ("echo cleaning rm -rf a", [": echo cleaning", "  rm -rf a"]),
        ("echo cleaning up now\nrm -rf a", [": echo cleaning", "  up now", ": rm -rf a"]),
        ("rm /srv/a/builds/old", [": rm", "  /srv/a/builds/", "+ old"]),
        ("rm /srv/a/builds/ old", [": rm", "  /srv/a/builds/", "  old"]),
        (": echo a\n  rm -rf a", [": : echo a", ":   rm -rf a"]),
    ],
)
def test_a_wrap_passes_for_neither_a_line_break_nor_a_space(command, rows):
    for options in ((), ("Yes",)):
        pages = render(Content("waiting for your input:", command, options, exact=True), NARROW)
        assert [line for page in pages for line in page][2:] == rows + ["1. Yes"] * len(options)


def test_an_empty_card_has_a_page():
    assert render(Content(""), NARROW) == [[""]]


def test_the_g2_wraps_by_pixels_and_draws_no_backtick():
    g2 = PROFILES["g2"]
    assert [len(render(Content(glyph * 200), g2)[0][0]) for glyph in "Wa0"] == [35, 46, 46]
    assert render(Content("run `ls`"), g2) == [["run 'ls'"]]


def test_the_byte_limit_ends_a_page_early():
    pages = render(Content("i" * 1300), PROFILES["g2"])
    assert [len(page) for page in pages] == [8, 4]


def test_a_long_command_is_shown_to_its_end():
    command = " && ".join(f"step{number} --flag" for number in range(2000)) + " && rm -rf /data"
    pages = render(Content("yams: run this?", command), PROFILES["halo"])
    assert pages[0][0] == "yams: run this?"
    assert " ".join(line for page in pages for line in page).endswith(command)


@given(CARDS, st.sampled_from(list(PROFILES.values())) | OWN_PROFILES)
def test_any_card_is_drawable_whole_and_within_the_limits(card, profile):
    pages = render(card, profile)
    assert pages
    for page in pages:
        assert 1 <= len(page) <= profile.lines
        assert profile.max_bytes is None or len("\n".join(page).encode()) <= profile.max_bytes
        for line in page:
            assert re.fullmatch(r"[ -~]*", line)
            assert not set(line) & profile.stand_ins.keys()
            assert profile.measure(line) <= profile.width
    # The margin of a wrapped command is no part of it.
    marks = str.maketrans("", "", " :+" if card.exact else " ")
    drawn = "".join(line for page in pages for line in page).translate(marks)
    for part in filter(str.strip, (card.text, card.detail)):
        assert (
            "".join(fold(part).translate(str.maketrans(profile.stand_ins)).split()).translate(marks) in drawn
        )


def settings(toml):
    return msgspec.toml.decode(toml, type=HudSettings)


def test_a_user_adds_a_profile():
    own = settings('[profiles.visor]\nwidth = 80\nlines = 2\nglyph_widths = { "il " = 2, "W" = 10 }')
    assert render(Content("ill ill ill xxxxxxx"), own.profile("visor")) == [["ill ill ill", "xxxxxxx"]]
    assert own.profile("g2") is PROFILES["g2"]
    with pytest.raises(HudError, match=r"no device profile 'g3'.*visor"):
        own.profile("g3")


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ("width = 2", ">= 8"),
        ("width = 40\ncolour = 1", "unknown field"),
        ('width = 40\nglyph_widths = { "W" = 16 }', "width in pixels"),
        ('width = 40\nstand_ins = { "~" = "é" }', "stand_ins"),
        ('width = 40\nstand_ins = { "~" = "" }', "stand_ins"),
        ('width = 40\nstand_ins = { "~" = "`", "`" = "x" }', "choose another"),
    ],
)
def test_a_profile_that_cannot_work_is_refused(fields, complaint):
    with pytest.raises(msgspec.ValidationError, match=complaint):
        settings(f"[profiles.visor]\nlines = 2\n{fields}")
