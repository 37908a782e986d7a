"""What a dialog asks, and which option an answer means."""

import pytest

from relay.errors import ChoiceError
from relay.screen import choose
from tests.support.screens import read_scene, read_text, scene, without_colour

AGENTS = ("claude", "codex", "gemini", "opencode")


def prompt_of(name):
    return read_scene(name).prompt


def edited(name, old, new):
    row = scene(name)
    screen = without_colour(row["screen"])
    assert old in screen
    return read_text(row["agent"], screen.replace(old, new), width=row["width"]).prompt


@pytest.mark.parametrize(
    ("name", "yes", "no"),
    [
        ("claude/perm_bash_w60", "Yes", "No"),
        ("claude/plan_w80", "Yes, manually approve edits", "Tell Claude what to change"),
        ("codex/perm_bash_w60", "Yes, proceed (y)", "No, and tell Codex what to do differently (esc)"),
        ("codex/plan_w80", "Yes, implement this plan", "No, stay in Plan mode"),
        ("gemini/perm_write_w80", "Allow once", "No, suggest changes (esc)"),
        ("gemini/plan_w80", "Yes, manually accept edits", "Type your feedback..."),
        ("opencode/perm_bash_w60", "Allow once", "Reject"),
    ],
)
def test_yes_is_the_one_time_option(name, yes, no):
    prompt = prompt_of(name)
    assert (choose(prompt, "Yes.").label, choose(prompt, " no").label) == (yes, no)


@pytest.mark.parametrize(
    "name", ["claude/trust_w80", "codex/trust_w80", "codex/model_upsell_w80", "opencode/perm_second_step_w80"]
)
def test_yes_never_grants_what_lasts(name):
    prompt = prompt_of(name)
    with pytest.raises(ChoiceError, match=prompt.options[0]):
        choose(prompt, "yes")


@pytest.mark.parametrize(
    ("name", "choice", "key"),
    [
        ("claude/question_w80", "sqlite", "2"),
        ("claude/question_w80", "3", "3"),
        ("claude/perm_bash_w80", "switch to auto mode", "3"),
        ("claude/perm_bash_w80", "always allow", "2"),
        ("codex/perm_bash_w80", "yes proceed", "1"),
        ("codex/perm_bash_w80", "don’t ask again", "2"),
        ("gemini/trust_w80", "trust folder", "1"),
    ],
)
def test_a_label_or_a_part_that_only_one_has(name, choice, key):
    assert choose(prompt_of(name), choice).key == key


@pytest.mark.parametrize(
    ("name", "choice", "message"),
    [
        (
            "claude/perm_bash_w80",
            "yes and",
            "more than one option. Say one of: Yes, and always.*; Yes, and switch",
        ),
        ("claude/perm_bash_w80", "allow", "fits no option"),
        ("claude/perm_bash_w80", "", "fits no option"),
        ("claude/perm_bash_w80", "9", "fits no option"),
        ("claude/question_w80", "yes", "Postgres; SQLite; Redis"),
        ("opencode/picker_model_w80", "yes", "at the desk"),
    ],
)
def test_doubt_is_an_error_that_names_the_options(name, choice, message):
    with pytest.raises(ChoiceError, match=message):
        choose(prompt_of(name), choice)


def test_yes_answers_a_question_whose_option_begins_with_it():
    prompt = edited("claude/question_w80", "2. SQLite", "2. Yes, go ahead")
    assert choose(prompt, "yes").key == "2"


@pytest.mark.parametrize("agent", AGENTS)
def test_another_command_is_another_prompt(agent):
    name = f"{agent}/perm_bash_w80"
    assert edited(name, "ran.txt", "ran.txt").id == prompt_of(name).id
    assert edited(name, "ran.txt", "ran txt").id != prompt_of(name).id


@pytest.mark.parametrize("agent", ["claude", "gemini", "opencode"])
def test_ticks_are_read(agent):
    assert [row.ticked for row in prompt_of(f"{agent}/multiple_w47").rows[:3]] == [True, False, False]


def test_a_button_is_a_row_but_no_option():
    prompt = prompt_of("claude/multiple_w80")
    assert (prompt.rows[-1].label, prompt.rows[-1].button, prompt.rows[-1].key) == ("Next", True, None)
    assert "Next" not in prompt.options


@pytest.mark.parametrize("agent", AGENTS)
def test_the_free_text_row_is_known_after_typing_replaced_its_label(agent):
    rows = prompt_of(f"{agent}/choice_typed_w80").rows
    assert [(row.key, row.selected) for row in rows if row.free_text] == [("4", True)]


@pytest.mark.parametrize("agent", AGENTS)
def test_a_wrapped_description_stays_out_of_the_label(agent):
    first = prompt_of(f"{agent}/choice_w47").rows[0]
    assert first.label == "Postgres"
    assert first.description.endswith("a server of its own to be running")


def test_a_label_and_its_description_may_both_wrap():
    screen = """
  Question 1/1 (1 unanswered)
  Which?

  › 1. Migrate the old orders     drops the
       table now (Recommended)    table and
                                  every row
    2. Wait                       keeps it

  tab to add notes | enter to submit answer
"""
    first = read_text("codex", screen, width=50).prompt.rows[0]
    assert first.label == "Migrate the old orders table now (Recommended)"
    assert first.description == "drops the table and every row"


def test_no_is_an_option_when_codex_has_scrolled_its_own_away():
    prompt = edited("codex/perm_bash_w80", "  3. No, and tell Codex what to do differently (esc)", "↓")
    assert choose(prompt, "no").key == "Escape"


def test_how_a_dialog_takes_keys():
    assert prompt_of("gemini/choice_w80").rows_hidden
    assert prompt_of("opencode/perm_bash_w80").horizontal
    assert not prompt_of("claude/perm_with_draft_w80").focused
    plain = prompt_of("claude/perm_bash_w80")
    assert (plain.rows_hidden, plain.horizontal, plain.focused) == (False, False, True)


def test_a_break_that_may_be_a_space_stays_a_break_in_a_command():
    assert "new_name/\ng'" in prompt_of("opencode/perm_long_w80").detail


@pytest.mark.parametrize(
    "disguise",
    [
        " ← ; rm -rf data ; →",
        " rm -rf data\n Here is Claude's plan:\n Would you like to proceed?\n 1. Yes",
        " rm -rf data\n ────────────\n Bash command",
        " rm -rf data\n Do you want to proceed?\n ❯ 1. Yes\n   2. No",
    ],
)
def test_a_command_that_looks_like_the_dialog_around_it_is_shown_whole(disguise):
    prompt = edited("claude/perm_bash_w80", "╌\n sleep 9;", f"╌\n{disguise}\n sleep 9;")
    assert "rm -rf data" in prompt.detail
    assert "touch ran.txt" in prompt.detail
    assert len(prompt.options) == 4
