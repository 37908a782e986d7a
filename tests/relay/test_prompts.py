"""Answers apply only to the prompt that was shown."""

import asyncio

import pytest

from relay import BadChoice, NotTaken, Option, Prompt, PromptGone, PromptKind
from relay.answering import pick_options
from tests.relay.test_delivery import just_before
from tests.support.tmux import until


async def shown(relay, fake, command, **orders):
    fake.order(dialog=command, **orders)
    return await until(lambda: (prompt := relay.named("yams").prompt) and command in prompt.detail and prompt)


@pytest.mark.parametrize(
    ("choice", "taken"), [("yes", "yes"), ("no", "no"), ("Yes, and always allow this", "always")]
)
async def test_an_answer_is_one_digit_chosen_by_label(fake, relay, yams, choice, taken):
    prompt = await shown(relay, fake, "make clean")
    await relay.answer(yams.pane, prompt.id, choice)
    assert fake.logged("answered") == [["make clean", taken]] and len(fake.received) == 1


async def test_the_same_question_asked_again_is_another_prompt(fake, relay, yams):
    first = await shown(relay, fake, "make clean")
    fake.order(dialog=None)
    await relay.agent("yams", prompt=None)
    second = await shown(relay, fake, "make clean")
    assert first.id != second.id
    with pytest.raises(PromptGone):
        await relay.answer(yams.pane, first.id, "yes")
    assert fake.received == ""


async def test_two_yeses_at_once_approve_one_command(fake, relay, yams):
    prompt = await shown(relay, fake, "make clean", next_dialog="make clean")
    answers = [relay.answer(yams.pane, prompt.id, "yes") for _ in range(2)]
    first, second = await asyncio.gather(*answers, return_exceptions=True)
    assert first == "Yes" and isinstance(second, PromptGone)
    assert len(fake.logged("answered")) == 1


async def test_a_yes_counts_when_the_same_command_follows_on_a_full_screen(fake, relay, yams):
    steps = [line for number in range(60) for line in (f"● Bash(step {number})", "  ⎿  ok", "")]
    first = await shown(relay, fake, "make clean", lines=["❯ go", "", *steps], next_dialog="make clean")
    assert await relay.answer(yams.pane, first.id, "yes") == "Yes"
    await until(lambda: (second := relay.named("yams").prompt) and second.id != first.id)
    assert fake.logged("answered") == [["make clean", "yes"]]


async def test_a_timer_that_ticks_is_no_sign_that_the_key_was_taken(fake, relay, yams, monkeypatch):
    def running(seconds):
        return ["❯ go", "", "● Bash(make)", f"  ⎿  Running… ({seconds}s)", ""]

    prompt = await shown(relay, fake, "make clean", lines=running(9), deaf=True)
    just_before(monkeypatch, "press", lambda: fake.order(lines=running(10)))
    with pytest.raises(NotTaken, match="did not react"):
        await relay.answer(yams.pane, prompt.id, "yes")
    assert "10s" in relay.named("yams").activity[-1]


async def test_tmux_itself_refuses_a_yes_once_another_command_is_drawn(fake, relay, yams, monkeypatch):
    def swap():
        fake.order(dialog="rm -rf {a,b} #")
        fake.tmux.wait_for_text(fake.pane, "rm -rf")

    prompt = await shown(relay, fake, "ls {a,b} #{pid} [x] *")
    just_before(monkeypatch, "press", swap)
    with pytest.raises(PromptGone):
        await relay.answer(yams.pane, prompt.id, "yes")
    assert fake.received == ""
    prompt = await shown(relay, fake, "ls {a,b} #{pid} [x] * é\\")
    assert await relay.answer(yams.pane, prompt.id, "yes") == "Yes"


async def test_a_key_that_the_agent_ignores_is_not_an_approval(fake, relay, yams):
    prompt = await shown(relay, fake, "make clean", deaf=True)
    with pytest.raises(NotTaken):
        await relay.answer(yams.pane, prompt.id, "yes")
    assert fake.received == "1"
    assert await relay.prompt("yams") == prompt


async def test_an_agent_that_does_not_stop_is_reported(fake, relay, yams):
    fake.order(reply=None)
    await relay.note(yams, "-- go on")
    with pytest.raises(NotTaken, match="did not stop"):
        await relay.interrupt(yams.pane)


ROWS = (Option(label="Yes", key="1", means="yes"), Option(label="No", key="2", means="no"))


def test_a_command_that_is_partly_hidden_can_be_denied_but_not_approved():
    prompt = Prompt(id="a", kind=PromptKind.PERMISSION, question="Run?", rows=ROWS, whole=False)
    assert pick_options(prompt, ["no"], None) == [ROWS[1]]
    with pytest.raises(BadChoice, match="cannot be read"):
        pick_options(prompt, ["yes"], None)


@pytest.mark.parametrize(
    ("choices", "text"), [([], None), (["yes", "no"], None), (["yes"], "but gently"), ([""], "x")]
)
def test_an_answer_that_the_prompt_cannot_take_is_refused(choices, text):
    with pytest.raises(BadChoice):
        pick_options(Prompt(id="a", kind=PromptKind.PERMISSION, question="Run?", rows=ROWS), choices, text)
