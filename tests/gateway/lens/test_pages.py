from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hud
from gateway.lens.cards import prompt_card
from gateway.lens.overview import overview
from gateway.lens.pages import line_pages, screen_pages
from gateway.protocol.records import PromptInfo

LAY_OUTS = {name: partial(screen_pages, profile=profile) for name, profile in hud.PROFILES.items()}
LAY_OUTS["lines"] = partial(line_pages, max_chars=300)
TWO_FILES = (
    "--- a.sql\n+++ a.sql\n@@ -1,2 +1 @@\n--- a comment\n-drop\n+keep\n--- b.py\n+++ b.py\n@@ -0,0 +1 @@\n+x"
)


def prompt(detail="", **fields):
    return PromptInfo(**{"id": "p", "kind": "permission", "question": "Proceed?", "detail": detail} | fields)


def text(pages):
    return " ".join(" ".join(line for page in pages for line in page).split())


@pytest.mark.parametrize(
    ("subject", "target", "detail", "said"),
    [
        ("command", "", "ls\npwd", "run a command, 2 lines"),
        ("new_file", "src/cart.py", "x\n" * 120, "write src/cart.py, 120 new lines"),
        ("edit", "a.sql, b.py", TWO_FILES, "edit a.sql, b.py, 2 lines added, 2 removed"),
        ("plan", "", "First this.\n\nThen that.", "a plan, 4 words"),
        ("tool", "shop.order", "{}", "call shop.order"),
    ],
)
def test_an_overview_says_what_and_how_big(subject, target, detail, said):
    assert overview(prompt(detail, subject=subject, target=target)) == said


@pytest.mark.parametrize("lay_out", LAY_OUTS.values(), ids=LAY_OUTS)
@pytest.mark.parametrize("lines", [60, 120, 20_000])
def test_the_first_page_of_a_long_call_gives_its_true_length(lay_out, lines):
    content = "".join(f"n{number}\n" for number in range(lines))
    pages = lay_out(prompt_card("yams", prompt(content, subject="new_file", target="cart.py"))).pages

    assert f"write cart.py, {lines} new lines, {len(pages)} pages." in text(pages[:1])
    assert f"n{lines - 1}" in text(pages[-1:])


@pytest.mark.parametrize("lay_out", LAY_OUTS.values(), ids=LAY_OUTS)
def test_a_short_call_needs_no_overview_and_options_come_with_their_descriptions(lay_out):
    options = {"options": ("Option A", "Option B"), "descriptions": ("drops the table", "Option B")}
    shown = text(lay_out(prompt_card("yams", prompt("ls", subject="command", **options))).pages)

    assert "pages" not in shown and "Option A: drops the table" in shown and shown.count("Option B") == 1


@given(
    st.sampled_from(list(LAY_OUTS.values())),
    st.lists(st.text("ab \n", max_size=400), min_size=4, max_size=4),
)
def test_each_part_ends_on_the_page_that_its_layout_names(lay_out, parts):
    question, detail, *options = (f"{part} {mark}" for part, mark in zip(parts, "QDXY", strict=True))
    layout = lay_out(prompt_card("yams", prompt(detail, question=question, options=tuple(options))))

    pages = [text([page]) for page in layout.pages]
    assert layout.ends == tuple(next(n for n, page in enumerate(pages, 1) if mark in page) for mark in "QDXY")


def test_a_question_mark_in_a_command_does_not_reorder_its_lines():
    command = "echo one. " * 40 + "is this it? rm -rf build"

    shown = text(line_pages(prompt_card("yams", prompt(command)), 300).pages)

    assert shown.rindex("echo one.") < shown.index("is this it?")
