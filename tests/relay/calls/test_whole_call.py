"""When a prompt gets its call and its id, with records that are late, wrong or missing."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from relay.reading import UNREAD, Prompt, PromptKind
from relay.whole_call import MAX_DETAIL_CHARS, Care, WholeCall
from tests.relay.calls.test_candidate import call
from tests.support.calls import tall_command
from tests.support.screens import read_scene

TALL = tall_command("made")
OTHER = TALL.replace("echo step 60 ", "rm -rf ")
CUT = read_scene("claude/call_command_tall_w70").prompt


class Stage:
    """An open dialog. `truth` is what a larger pane would show; with None, it shows no more."""

    recorded = True

    def __init__(self):
        self.calls, self.truth, self.unfoldings, self.now = [], None, 0, 100.0
        self.whole = WholeCall(self, self.unfold, self.folder)

    async def pending(self, pids, folder):
        return list(self.calls)

    async def contents(self, paths):
        return {}

    async def folder(self):
        return "/shop"

    async def unfold(self, shown):
        self.unfoldings += 1
        rows = tuple((self.truth or "").split("\n"))
        return replace(shown.excerpt, rows=rows, text=self.truth, whole=True) if self.truth else shown.excerpt

    async def after(self, seconds, shown=CUT, care=Care.USUAL):
        await self.whole.complete(shown, [1], Care.USUAL)
        self.now += seconds
        return await self.whole.complete(shown, [1], care)


@pytest.fixture
def stage(monkeypatch):
    stage = Stage()
    monkeypatch.setattr("relay.whole_call.time", SimpleNamespace(monotonic=lambda: stage.now))
    return stage


async def test_nothing_is_shown_until_a_late_record_is_there(stage):
    assert (await stage.after(0.8)).id == UNREAD
    stage.calls = [call(text=TALL)]
    prompt = await stage.after(0.15)
    assert (prompt.detail, prompt.whole, stage.unfoldings) == (TALL, True, 0)


async def test_a_lookalike_that_is_recorded_first_is_not_shown(stage):
    stage.calls, stage.truth = [call(text=OTHER)], TALL
    assert (await stage.after(0.2)).id == UNREAD
    stage.calls.append(call(text=TALL, id="b"))
    assert (await stage.after(0.15)).detail == TALL


async def test_a_record_that_comes_after_the_screen_was_read_keeps_the_id(stage):
    stage.truth = TALL
    first = await stage.after(1.1)
    stage.calls = [call(text=TALL)]
    assert first.detail == TALL and await stage.after(3) == first
    stage.calls = [call(text=TALL, arguments={"workdir": "/etc"})]
    elsewhere = await stage.after(3)
    assert elsewhere.id != first.id and "in /etc" in elsewhere.question


@pytest.mark.parametrize("text", [TALL, OTHER], ids=["same", "lookalike"])
async def test_the_next_call_is_another_prompt_though_the_screen_stays_the_same(stage, text):
    stage.calls = [call(text=TALL)]
    first = await stage.after(1)
    stage.calls = [call(text=text, id="b")]
    second = await stage.after(3)
    assert second.id != first.id and second.detail == text


async def test_an_approval_finds_out_that_a_hook_rewrote_the_command(stage):
    stage.calls, stage.truth = [call(text=TALL)], OTHER
    first = await stage.after(1)
    second = await stage.after(0, care=Care.APPROVING)
    assert second.id != first.id and second.detail == OTHER
    assert await stage.after(5, care=Care.APPROVING) == second


async def test_an_open_dialog_is_unfolded_once(stage):
    stage.calls, stage.truth = [call(text=TALL), call(text=OTHER, id="b")], OTHER
    first = await stage.after(1)
    stage.calls.append(call(text="ls", id="c"))
    scrolled = replace(CUT, id="less", excerpt=replace(CUT.excerpt, rows=CUT.excerpt.rows[5:]))
    assert (await stage.after(9, scrolled)).id == (await stage.after(9)).id == first.id
    assert (first.detail, stage.unfoldings) == (OTHER, 1)


@pytest.mark.parametrize("texts", [[], [TALL, OTHER], ["#" * (MAX_DETAIL_CHARS - len(TALL)) + "\n" + TALL]])
async def test_what_cannot_be_read_whole_is_not_whole(stage, texts):
    stage.calls = [call(text=text, id=str(number)) for number, text in enumerate(texts)]
    prompt = await stage.after(1.1)
    assert prompt.id != UNREAD and not prompt.whole and prompt.detail == CUT.detail


async def test_a_screen_that_showed_no_more_gets_one_more_try(stage):
    cut = await stage.after(1.1)
    stage.truth = TALL
    whole = await stage.after(3)
    assert (cut.whole, whole.detail) == (False, TALL) and whole.id != cut.id
    stage.whole.forget()
    stage.truth, stage.unfoldings = None, 0
    assert len({(await stage.after(3)).id for _ in range(5)}) == 1 and stage.unfoldings == 2


async def test_a_dialog_without_options_may_still_be_being_drawn(stage):
    bare = Prompt(id="bare", kind=PromptKind.OTHER, question="A dialog is open.", whole=False)
    assert (await stage.after(1, bare)).id == UNREAD
    assert await stage.after(1.1, bare) == bare
