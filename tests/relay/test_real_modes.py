"""Modes, races and dialogs that only some of the real agents have."""

import asyncio
import re
import time
from pathlib import Path

import pytest
from msgspec.structs import replace

from relay import NotSent, PromptKind, State
from relay.pane import Pane
from relay.screen import read_screen
from tests.relay.test_delivery import just_before
from tests.relay.test_real_agents import LONG_LINE, asking, note
from tests.support.agents import start_agent
from tests.support.model import Step
from tests.support.relaying import Watching
from tests.support.tmux import until

pytestmark = pytest.mark.agents


@pytest.fixture
async def relay(tmux):
    async with Watching(tmux.socket) as running:
        yield running


@pytest.fixture
def start(tmux, model, relay):
    async def started(kind, **options):
        real = await asyncio.to_thread(start_agent, kind, tmux, model, "yams", **options)
        return real, await relay.agent("yams", blocked=None)

    return started


def messages(model):
    return [said.strip() for request in model.requests for said in request.said]


async def test_claudes_old_stash_survives_a_draft_and_a_note(start, relay, model):
    real, agent = await start("claude")
    text = note("rerun the tests")
    # The very words of the note, which come back into the box as it is submitted.
    real.type(text)
    real.keys("C-s")
    await relay.agent("yams", draft=None)
    real.type("my draft")
    await relay.agent("yams", draft="my draft")
    await relay.ask(agent, text)
    await relay.agent("yams", draft="my draft")
    assert len(model.requests) == 1
    real.keys("C-u")
    await relay.agent("yams", draft=None)
    real.keys("C-s")
    await relay.agent("yams", draft=text)


@pytest.mark.parametrize("method", ["paste", "press"])
async def test_a_permission_that_opens_under_a_mid_turn_note_stays_open(
    start, relay, model, monkeypatch, method
):
    real, agent = await start("claude")
    gate, text = model.gate(), note("1 more thing")
    model.script(Step(shell="touch made", gate=gate), "Both done.")
    await relay.note(agent, note("make it"))

    def open_dialog():
        gate.set()
        real.wait_for_text("Do you want to proceed?")

    # Without tmux's own check, which would refuse the key: this is about what Claude does with it.
    monkeypatch.setattr("relay.pane.unchanged", lambda *_: "1")
    just_before(monkeypatch, method, open_dialog)
    receipt = await relay.note(agent, text)
    prompt = await relay.prompt("yams")
    await asyncio.sleep(1)
    assert receipt.queued and not (real.directory / "made").exists()
    await relay.answer(agent.pane, prompt.id, "yes")
    assert (await relay.ending(receipt)).text == "Both done."
    assert len(model.heard(text)) == 1


async def test_a_question_that_opens_under_a_mid_turn_note_is_not_answered_by_it(
    start, relay, model, monkeypatch
):
    real, agent = await start("claude")
    step = asking("claude")
    step.gate = model.gate()
    model.script(step, "Noted.")
    first = await relay.note(agent, note("ask me"))

    def open_dialog():
        step.gate.set()
        real.wait_for_text("to navigate")

    monkeypatch.setattr("relay.pane.unchanged", lambda *_: "1")
    just_before(monkeypatch, "paste", open_dialog)
    with pytest.raises(NotSent, match="a question opened"):
        await relay.note(agent, note(f"also the docs {LONG_LINE}"))
    await until(lambda: "word39" not in real.screen(), real.screen)
    await relay.answer(agent.pane, (await relay.look(agent.pane)).prompt.id, "Red")
    await relay.ending(first)
    assert not model.heard("also the docs") and model.heard("Red")


INSERTING = re.compile(r"-- INSERT --|\[INSERT\]")
VIM = {"claude": {"editorMode": "vim"}, "gemini": {"general": {"vimMode": True, "enableAutoUpdate": False}}}


@pytest.mark.parametrize("kind", VIM)
async def test_vim_normal_mode_gets_one_intact_note_and_can_be_interrupted(start, relay, model, kind):
    real, agent = await start(kind, config=VIM[kind])
    for draft in (None, "my draft"):
        if draft:
            real.keys("Escape")
            await asyncio.sleep(1)
            real.keys("i")
            await until(lambda: INSERTING.search(real.screen()), real.screen)
            real.type(draft)
        real.keys("Escape")
        await until(lambda: not INSERTING.search(real.screen()), real.screen)
        text = note("dd is no command")
        assert (await relay.ask(agent, text)).text == "Done."
        assert messages(model).count(text) == 1
        await relay.agent("yams", draft=draft)
    model.script(Step("Too late.", gate=model.gate()))
    receipt = await relay.note(agent, text := note("slowly"))
    await until(lambda: model.heard(text))
    assert await relay.interrupt(agent.pane)
    assert (await relay.ending(receipt)).kind == "interrupted"
    assert (await relay.look(agent.pane)).draft == "my draft"


@pytest.mark.parametrize("kind", ["claude", "codex", "gemini", "opencode"])
async def test_shell_mode_never_runs_a_note_and_a_long_reply_comes_whole(start, relay, model, kind):
    real, agent = await start(kind, width=70, height=24)
    await relay.ask(agent, note("hello"))
    real.keys("!")
    await until(lambda: relay.named("yams").blocked, real.screen)
    paragraphs = [f"Paragraph {number}." for number in range(40)]
    model.script("\n\n".join(paragraphs))
    sending = relay.note(agent, "-- ; touch oops")
    await sending.held("shell mode")
    real.keys("Escape" if kind in ("gemini", "opencode") else "BSpace")
    reply = (await relay.ending(await sending)).text
    assert not (real.directory / "oops").exists()
    # opencode keeps no file that murmux reads, and tmux has no history of its screen.
    assert reply.endswith(paragraphs[-1]) and (kind == "opencode" or reply.startswith(paragraphs[0]))


async def test_a_note_taller_than_the_pane_reaches_claude_outside_full_screen_mode(start, relay, model):
    real, agent = await start("claude", args=["--settings", '{"tui": "default"}'], width=47, height=24)
    assert real.tmux.show(real.pane, "#{alternate_on}") == "0"
    text = note(" ".join([LONG_LINE] * 8))
    assert (await relay.ask(agent, text)).text == "Done."
    assert messages(model).count(text) == 1


async def test_a_start_up_dialog_holds_the_note(tmux, model, relay):
    real = start_agent("claude", tmux, model, "yams", config={"projects": {}}, wait=False)
    prompt, agent = await relay.prompt("yams"), relay.named("yams")
    sending = relay.note(agent, text := note("hello"))
    await sending.held("dialog")
    assert not await relay.interrupt(agent.pane)
    trust = next(label for label in prompt.options if label.startswith("Yes"))
    await relay.answer(agent.pane, prompt.id, trust)
    assert (await relay.ending(await sending)).text == "Done.", real.screen()
    assert messages(model).count(text) == 1


async def test_a_plan_is_refused_corrected_and_approved_in_claude(start, relay, model):
    _, agent = await start("claude", args=["--permission-mode", "plan"])

    def plan(request):
        file = Path(re.search(r"/\S+/plans/\S+\.md", " ".join(request.history))[0])
        file.parent.mkdir(exist_ok=True)
        file.write_text("1. Read the code\n2. Mend it")
        return Step(tool=("ExitPlanMode", {}))

    for choice, words, told in (
        ("no", None, None),
        ("no", "add tests too", "add tests too"),
        ("yes", None, "approved"),
    ):
        model.reset()
        model.script(plan, "Understood.")
        receipt = await relay.note(agent, note("plan it"))
        prompt = await relay.prompt("yams")
        assert prompt.kind is PromptKind.PLAN and "Mend it" in prompt.detail
        label = await relay.answer(agent.pane, prompt.id, choice, words)
        await relay.ending(receipt)
        assert "auto" not in label.lower()
        assert model.heard(told) if told else not model.heard("approved")


async def test_a_plan_is_approved_in_codex(start, relay, model):
    real, agent = await start("codex")
    await relay.ask(agent, note("hello"))
    real.keys("BTab")
    real.wait_for_text("for Plan mode")
    model.script("<proposed_plan>\n# Plan\n1. Mend it\n</proposed_plan>", "Mended.")
    receipt = await relay.note(agent, note("plan it"))
    prompt = await relay.prompt("yams")
    assert await relay.answer(agent.pane, prompt.id, "yes") == "Yes, implement this plan"
    assert "Mend" in (await relay.ending(receipt)).text
    await relay.agent("yams", reply="Mended.")


@pytest.mark.parametrize("kind", ["claude", "codex", "gemini", "opencode"])
async def test_an_interrupt_at_a_dialog_runs_nothing_and_keeps_the_draft(start, relay, model, kind):
    real, agent = await start(kind)
    model.script(Step(shell="touch made", gate=(gate := model.gate())))
    receipt = await relay.note(agent, text := note("make it"))
    await until(lambda: model.heard(text))
    real.type("my draft")
    gate.set()
    await relay.agent("yams", State.WAITING)
    assert await relay.interrupt(agent.pane)
    await relay.ending(receipt)
    await relay.agent("yams", draft="my draft")
    assert not (real.directory / "made").exists()


@pytest.mark.parametrize("kind", ["claude", "gemini", "opencode"])
async def test_a_review_page_that_is_first_seen_half_drawn_is_still_passed(
    start, relay, model, kind, monkeypatch
):
    capture, question, torn_at = Pane._capture, [], []

    async def tear_the_review(pane, *history):
        row, new = await capture(pane, *history)
        shown, lines = read_screen(new, pane.profile).prompt, new.screen.split("\n")
        if shown and "roof?" in shown.question and "Blue" in shown.options:
            question[:] = lines
        elif shown and question:
            torn_at.append(time.monotonic())
            if torn_at[-1] - torn_at[0] < 0.1:
                cut = next(at for at, line in enumerate(question) if "roof?" in line) + 1
                new = replace(new, screen="\n".join(lines[:cut] + question[cut:]))
        return row, new

    _, agent = await start(kind)
    monkeypatch.setattr(Pane, "_capture", tear_the_review)
    model.script(asking(kind, questions=("The door?", "The roof?")), "Noted.")
    receipt = await relay.note(agent, note("ask me"))
    for part in ("door?", "roof?"):
        prompt = await until(
            lambda part=part: (now := relay.named("yams").prompt) and part in now.question and now
        )
        await relay.answer(agent.pane, prompt.id, "Red")
    assert (await relay.ending(receipt)).text == "Noted."
    assert torn_at
