"""Which call a captured dialog is about, and what the screen alone gives."""

import pytest

from relay.calls.call import ShownCall
from relay.calls.candidate import worked_out
from relay.calls.changes import replacing, writing
from relay.calls.from_screen import asked_in, is_plain
from relay.calls.questions import with_recorded_options
from relay.calls.tie import agreed, among_alike, fitting
from relay.reading import Excerpt, Subject
from tests.relay.calls.test_candidate import call
from tests.relay.screen.test_prompts import AGENTS, edited
from tests.support.calls import tall_command, tall_file
from tests.support.screens import read_scene, read_text, scene, without_colour

FILES = {"/shop/src/cart.py": None, "/shop/src/till.py": None, "/shop/old.py": tall_file(60)}
TALL = tall_command("made")


def found(name, *calls):
    return fitting([worked_out(each, FILES) for each in calls], read_scene(name).prompt.excerpt)


def change(made):
    return call(Subject.EDIT, changes=(made,))


@pytest.mark.parametrize("agent", AGENTS)
def test_a_command_is_tied_only_if_no_other_could_be_the_one(agent):
    name, lookalike = f"{agent}/call_command_tall_w70", TALL.replace("echo step 60 ", "rm -rf ")
    assert agreed(found(name, call(text=tall_command("other")), call(text=TALL))).detail == TALL
    assert agreed(found(name, call(text=TALL), call(text=TALL, id="b"))).detail == TALL
    assert agreed(found(name, call(text=TALL), call(text=lookalike))) is None
    assert agreed(found(name, call(text=TALL), call(Subject.TOOL, arguments={"code": lookalike}))) is None


@pytest.mark.parametrize("agent", AGENTS)
def test_a_command_that_is_all_on_screen_is_not_taken_for_a_longer_one(agent):
    name = f"{agent}/call_command_w70"
    assert not found(name, call(text="touch one; rm -rf data"), call(text="touch"))
    twins = found(name, call(text="touch one"), call(text="touch one", arguments={"workdir": "/etc"}))
    assert agreed(twins) is None
    assert among_alike(twins, read_scene(name).prompt.excerpt).notes == ("either as usual or in /etc",)


@pytest.mark.parametrize("agent", AGENTS)
def test_a_file_is_tied_by_its_name_and_its_numbered_lines(agent):
    name, right = f"{agent}/call_file_tall_w70", change(writing("src/cart.py", tall_file()))
    wrong = [writing("src/till.py", tall_file()), writing("src/cart.py", f"import os\n{tall_file()}")]
    assert agreed(found(name, *map(change, wrong), right)) == ShownCall(
        Subject.NEW_FILE, tall_file(), "src/cart.py"
    )


@pytest.mark.parametrize("agent", AGENTS)
def test_an_edit_that_applies_only_loosely_casts_doubt_on_another_of_that_file(agent):
    name = f"{agent}/call_edit_w70"
    exact, loose = (
        change(replacing("old.py", old, "price_5 = 36", everywhere=False)) for old in ("price_5 = 35", "p 5")
    )
    assert "-price_5 = 35\n+price_5 = 36\n" in agreed(found(name, exact)).detail
    assert agreed(found(name, exact, loose)) is None


@pytest.mark.parametrize("agent", AGENTS)
def test_a_tool_is_tied_by_its_name_and_the_arguments_that_are_shown(agent):
    name = f"{agent}/call_tool_w70"
    tea, coffee = (
        call(Subject.TOOL, name="shop_order", arguments={"items": items, "count": 3})
        for items in ("tea", "coffee")
    )
    other = call(Subject.TOOL, name="bank_pay", arguments=tea.arguments)
    assert '"items": "tea"' in agreed(found(name, other, tea)).detail
    assert len(found(name, tea, coffee)) == (1 if agent in ("claude", "codex") else 2)


@pytest.mark.parametrize(
    ("name", "subject", "detail"),
    [
        *((f"{agent}/perm_bash_w80", Subject.COMMAND, "sleep 9; touch ran.txt") for agent in AGENTS),
        *(
            (f"{agent}/perm_write_w80", Subject.NEW_FILE, "def login(user):\n    return user.token\n")
            for agent in ("claude", "gemini", "opencode")
        ),
        *(
            (
                f"{agent}/truecolor_perm_edit_w80",
                Subject.EDIT,
                "@@ -1,2 +1,2 @@\n def login(user):\n"
                "-    return user.token\n+    return user.refresh().token\n",
            )
            for agent in ("claude", "gemini", "opencode")
        ),
        ("claude/plan_w80", Subject.PLAN, "Plan\n\n1. Add a refresh call\n2. Add a test"),
    ],
)
def test_the_screen_alone_gives_the_same_forms(name, subject, detail):
    asked = asked_in(read_scene(name).prompt.excerpt)
    assert (asked.subject, asked.detail) == (subject, detail)


def test_a_diff_in_two_columns_is_tied_but_not_copied():
    rows = (f"{'  5 - price_5 = 35':60}5 + price_5 = 36", f"{'  6   price_6 = 42':60}6   price_6 = 42")
    excerpt = Excerpt(subject=Subject.EDIT, target="old.py", rows=rows)
    edit = change(replacing("old.py", "price_5 = 35", "price_5 = 36", everywhere=False))
    assert fitting([worked_out(edit, FILES)], excerpt) and not is_plain(excerpt)


def test_the_diff_of_another_file_over_codexs_dialog_is_not_its_call():
    assert not edited("codex/call_edit_w70", "project/old.py", "project/new.py").whole


@pytest.mark.parametrize("agent", AGENTS)
def test_a_questions_options_come_only_from_a_record_that_alone_fits(agent):
    prompt = read_scene(f"{agent}/choice_described_w50").prompt

    def asking(question, more):
        options = [{"label": row.label, "description": row.description + more} for row in prompt.rows[:2]]
        return call(Subject.TOOL, arguments={"questions": [{"question": question, "options": options}]})

    full = with_recorded_options(prompt, [call(), asking("Which?", " on it"), asking("Why?", "")])
    assert full.rows[1].description.endswith("for more on it") and full.options == prompt.options
    assert with_recorded_options(prompt, [asking("Which?", " on it"), asking("Which?", " of it")]) is None


# What stands left of a command's further lines, and lines that would end another kind of dialog.
DISGUISES = {
    "claude": (" │ ", ["╌╌╌╌", "Do you want to create a.py?", "Would you like to proceed?", "1. Yes"]),
    "codex": (
        "  ",
        ["Would you like to make the following edits?", "Destination: a", "Implement this plan?"],
    ),
    "gemini": ("│ │ ", ["╰──╯", "Apply this change?", "Ready to start implementation?"]),
    "opencode": ("  ┃  ", ["△ Permission required", "  → Edit a.py", "", "1 + x"]),
}


@pytest.mark.parametrize("agent", AGENTS)
def test_a_command_cannot_pass_for_a_file_or_a_plan(agent):
    (left, disguise), row = DISGUISES[agent], scene(f"{agent}/call_command_w70")
    lines = without_colour(row["screen"]).split("\n")
    command = max(at for at, line in enumerate(lines) if line.strip(" │┃$") == "touch one")
    lines[command + 1 : command + 1] = [left + line for line in disguise]
    excerpt = read_text(agent, "\n".join(lines), width=row["width"]).prompt.excerpt
    assert excerpt.subject is Subject.COMMAND and excerpt.text.startswith("touch one")
    assert disguise[-1] in excerpt.text
