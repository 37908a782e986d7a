"""Delivery in a real tmux, under the faults that a real agent cannot produce on demand."""

import asyncio
import itertools
import time

import psutil
import pytest

from relay import BadText, NotSent, PaneGone, State, Uncertain
from relay.pane import Pane
from tests.support.fakes import Fake
from tests.support.relaying import Note
from tests.support.tmux import until, wait_for

NOTE = '-- Voice note: "rerun the tests"'


def program(fake):
    return psutil.Process(int(fake.tmux.show(fake.pane, "#{pane_pid}"))).children()[0]


def just_before(monkeypatch, method, mishap):
    """Let `mishap` happen once, after the relay's last look and before tmux gets the key."""
    real, pending = getattr(Pane, method), [mishap]

    async def late(self, *args, **options):
        if pending:
            pending.pop()()
        return await real(self, *args, **options)

    monkeypatch.setattr(Pane, method, late)


async def test_a_note_is_one_paste_and_one_enter(fake, relay, yams):
    sending = relay.note(yams, NOTE)
    assert (await relay.ending(await sending)).text == "Done."
    assert fake.received == f"\x1b[200~{NOTE} \x1b[201~\r"
    assert (sending.holds, sending.drafts) == ([], [None])
    assert fake.tmux.run("list-buffers") == ""


@pytest.mark.parametrize(
    "text", ["a;", "-- \"x\" 'y' \\ ; {z} #{pid} ~ $HOME %1 %s\n# \\;\n%if 0\n\tx é🙂 \u2028."]
)
async def test_tmux_reads_nothing_into_a_note(fake, relay, yams, text):
    fake.order(deaf=True)
    sending = relay.note(yams, text)
    await until(lambda: fake.received.endswith("\x1b[201~"))
    assert fake.received == f"\x1b[200~{text} \x1b[201~"
    fake.tmux.stop()
    with pytest.raises((NotSent, Uncertain)):
        await sending


@pytest.mark.parametrize("text", ["", " \n", "a\x1b[201~b", "a\rb", "\x9b", "!ls", " /clear", "exit"])
async def test_text_that_cannot_go_in_as_words_is_refused(fake, relay, yams, text):
    with pytest.raises(BadText):
        await relay.note(yams, text)
    assert fake.received == ""


async def test_held_notes_go_in_order_and_a_cancelled_one_never(fake, relay, yams):
    fake.order(dialog="rm -rf build")
    notes = [relay.note(yams, f"-- note {number}") for number in range(4)]
    await notes[0].held("dialog")
    await notes[3].held("earlier note")
    notes[0].task.cancel()
    notes[2].task.cancel()
    assert fake.received == ""
    fake.order(dialog=None)
    await notes[3]
    assert fake.logged("submitted") == ["-- note 1", "-- note 3"]
    assert not fake.logged("answered")


async def test_no_key_is_sent_if_the_draft_cannot_be_stored(fake, relay, yams):
    async def fail():
        raise OSError("disk full")

    fake.order(box="my draft")
    with pytest.raises(OSError, match="disk full"):
        await relay.note(yams, NOTE, before_keys=fail)
    assert fake.received == ""
    await relay.note(yams, NOTE)


async def test_a_postscript_chosen_at_the_last_moment_goes_with_the_note(fake, relay, yams):
    async def postscript():
        return "Tests run with make."

    receipt = await relay.note(yams, NOTE, before_keys=postscript)
    assert fake.logged("submitted") == [receipt.text] == [f"{NOTE}\n\nTests run with make."]


async def test_cancelling_among_the_keys_still_ends_with_the_draft_back(fake, relay, yams):
    fake.order(box="my draft", on_paste={"frozen": True})
    sending = relay.note(yams, NOTE)
    await until(lambda: NOTE in fake.received)
    sending.task.cancel()
    await asyncio.sleep(0.2)
    assert not sending.task.done()
    fake.order(frozen=False)
    await asyncio.wait([sending.task])
    assert sending.task.cancelled() and fake.logged("submitted") == [NOTE]
    assert (await relay.look(yams.pane)).draft == "my draft"


async def test_a_dialog_between_paste_and_enter_is_not_answered(fake, relay, yams):
    fake.order(on_paste={"dialog": "rm -rf build"})
    sending = relay.note(yams, NOTE)
    prompt = await relay.prompt("yams")
    await asyncio.sleep(1)
    assert "\r" not in fake.received
    await relay.answer(yams.pane, prompt.id, "no")
    await sending
    assert fake.logged("answered") == [["rm -rf build", "no"]]
    assert fake.logged("submitted") == [NOTE] and fake.received.count(NOTE) == 1


async def test_a_note_cancelled_behind_a_dialog_is_taken_out_again(fake, relay, yams):
    fake.order(box="my draft", on_paste={"dialog": "rm -rf build"})
    sending = relay.note(yams, NOTE)
    await relay.agent("yams", State.WAITING)
    sending.task.cancel()
    await asyncio.wait([sending.task])
    fake.order(dialog=None)
    await until(lambda: "❯\u00a0my draft" in fake.screen(), fake.screen)
    assert NOTE not in fake.screen() and not fake.logged("submitted")


@pytest.mark.parametrize("method", ["paste", "press"])
async def test_tmux_itself_refuses_a_key_once_a_dialog_is_drawn(fake, relay, yams, monkeypatch, method):
    def open_dialog():
        fake.order(dialog="rm -rf build")
        fake.tmux.wait_for_text(fake.pane, "Esc to cancel")

    just_before(monkeypatch, method, open_dialog)
    sending = relay.note(yams, NOTE)
    await relay.agent("yams", State.WAITING)
    assert "\r" not in fake.received and (NOTE in fake.received) == (method == "press")
    fake.order(dialog=None)
    await sending
    assert fake.logged("submitted") == [NOTE] and not fake.logged("answered")


async def test_a_swallowed_enter_is_pressed_again_with_no_second_paste(fake, relay, yams):
    fake.order(swallow=1)
    await relay.note(yams, NOTE)
    assert fake.logged("submitted") == [NOTE] and fake.received.count(NOTE) == 1


async def test_what_a_slow_frame_leaves_of_the_note_is_no_draft(fake, relay, yams):
    fake.order(remnant=12)
    assert (await relay.ending(await relay.note(yams, NOTE))).text == "Done."
    assert not any(change.draft for change in relay.changes)


async def test_if_every_enter_is_swallowed_the_note_is_not_sent_and_the_draft_is_back(fake, relay, yams):
    fake.order(swallow=99, box="my draft")
    with pytest.raises(NotSent, match="Enter"):
        await relay.note(yams, NOTE)
    assert fake.received.count(NOTE) == 1
    assert (await relay.look(yams.pane)).draft == "my draft"


@pytest.mark.parametrize(("method", "nth"), [("paste", 2), ("press", 2), ("paste", 4)])
async def test_an_enter_that_is_taken_late_by_an_agent_that_reads_on_counts(
    fake, relay, yams, monkeypatch, method, nth
):
    """The box empties after the first probe, before the second Enter or after the last probe."""
    real, calls, emptied = getattr(Pane, method), itertools.count(1), asyncio.Event()

    def empty():
        fake.order(box="")
        emptied.set()

    async def spy(pane, *args):
        if next(calls) == nth:
            if method == "press":
                empty()
            else:
                asyncio.get_running_loop().call_later(0.15 if nth == 2 else 1, empty)
        return await real(pane, *args)

    monkeypatch.setattr(Pane, method, spy)
    fake.order(swallow=99)
    sending = relay.note(yams, NOTE)
    await until(emptied.is_set)
    await asyncio.sleep(2)
    fake.order(lines=[f"❯ {NOTE}", ""], finish="Done.")
    assert (await relay.ending(await sending)).text == "Done."
    assert fake.received.count(NOTE) == 1


async def test_a_stalled_agent_gets_no_second_enter(fake, relay, yams):
    fake.order(on_paste={"frozen": True})
    with pytest.raises(Uncertain):
        await relay.note(yams, NOTE)
    fake.order(frozen=False)
    await until(lambda: fake.logged("submitted"))
    assert fake.received.count("\r") == 1


async def test_the_space_that_probed_a_slow_agent_does_not_stay_in_its_box(fake, relay, yams, monkeypatch):
    paste = Pane.paste

    async def wake_after_the_space(pane, text):
        sent = await paste(pane, text)
        if text == " ":
            fake.order(frozen=False)
        return sent

    monkeypatch.setattr(Pane, "paste", wake_after_the_space)
    fake.order(box="/my draft", on_paste={"frozen": True})
    await relay.note(yams, NOTE)
    assert fake.logged("submitted") == [NOTE]
    assert (await relay.look(yams.pane)).draft == "/my draft"


async def test_a_paste_that_never_shows_gets_no_enter(fake, relay, yams):
    fake.order(deaf=True)
    with pytest.raises(NotSent, match="did not appear"):
        await relay.note(yams, NOTE)
    assert "\r" not in fake.received


async def test_a_note_waits_while_someone_types(fake, relay, yams):
    fake.order(type="h")
    sending = relay.note(yams, NOTE)
    await sending.held("typing")
    fake.order(type="alf a thought")
    await sending
    assert fake.logged("submitted") == [NOTE]
    await relay.agent("yams", draft="half a thought")


async def test_keys_typed_at_the_desk_with_the_paste_are_kept_and_never_sent(fake, relay, yams):
    fake.order(box="my dra", on_paste={"type": "ft"})
    with pytest.raises(NotSent, match="someone typed"):
        await relay.note(yams, NOTE)
    await until(lambda: "❯\u00a0my draft" in fake.screen(), fake.screen)
    assert "\r" not in fake.received


async def test_ghost_text_is_no_draft_and_no_reason_to_wait(fake, relay, yams):
    fake.order(ghost="commit and push")
    sending = relay.note(yams, NOTE)
    await sending
    assert (sending.holds, sending.drafts, fake.logged("submitted")) == ([], [None], [NOTE])


async def test_a_draft_is_sent_only_if_it_is_still_the_same(fake, relay, yams):
    fake.order(box="delete nothing")
    with pytest.raises(NotSent, match="changed"):
        await Note(relay.send_draft, yams.pane, "delete")
    assert fake.received == ""


async def test_an_unreadable_screen_holds_the_note(fake, relay, yams):
    fake.order(screen="some viewer\n:")
    sending = relay.note(yams, NOTE)
    await sending.held("not on screen")
    assert relay.named("yams").state is State.UNKNOWN and fake.received == ""
    fake.order(screen=None)
    await sending


async def test_synchronized_panes_hold_the_note(fake, tmux, relay, yams):
    shell = tmux.run("split-window", "-d", "-t", fake.pane, "-P", "-F", "#{pane_id}", "cat").strip()
    tmux.run("set-option", "-w", "-t", fake.pane, "synchronize-panes", "on")
    fake.order()
    sending = relay.note(yams, NOTE)
    await sending.held("other panes")
    tmux.run("set-option", "-w", "-t", fake.pane, "synchronize-panes", "off")
    await sending
    assert not tmux.screen(shell).strip()


async def test_a_suspended_agent_is_unknown_and_its_shell_gets_nothing(fake, tmux, relay, yams):
    (agent := program(fake)).suspend()
    await until(lambda: agent.status() == "stopped")
    sending = relay.note(yams, NOTE)
    await sending.held("suspended")
    assert relay.named("yams").state is State.UNKNOWN and "Voice" not in fake.screen()
    sending.task.cancel()
    tmux.keys(fake.pane, "fg", "Enter")
    fake.order()
    assert (await relay.agent("yams")).pane == yams.pane


@pytest.mark.parametrize("template", ["{}", "sh -c '{}; cat'"], ids=["shell", "wrapper"])
@pytest.mark.parametrize("method", ["paste", "press"])
async def test_an_agent_that_dies_just_before_a_key_leaves_it_unsent(
    tmux, relay, monkeypatch, method, template
):
    fake = Fake(tmux, template=template)
    agent = await relay.agent("yams")
    doomed = program(fake) if template == "{}" else program(fake).children()[0]

    def die():
        doomed.kill()
        wait_for(lambda: not doomed.is_running())

    just_before(monkeypatch, method, die)
    with pytest.raises(PaneGone):
        await relay.note(agent, "-- ; touch oops")
    assert ("oops" in fake.screen()) == (method == "press")
    assert not (tmux.folder / "oops").exists()


async def test_tmux_itself_refuses_a_key_once_the_shell_is_back(fake, tmux, relay, yams, monkeypatch):
    real = Pane._run

    async def late(self, *commands, **options):
        if commands[-1][0] == "if-shell" and not self.gone:
            program(fake).kill()
            wait_for(lambda: tmux.show(fake.pane, "#{pane_current_command}") == "bash")
        return await real(self, *commands, **options)

    monkeypatch.setattr(Pane, "_run", late)
    with pytest.raises(PaneGone):
        await relay.note(yams, "-- ; touch oops")
    assert "oops" not in fake.screen() and tmux.run("list-buffers") == ""


async def test_a_namesake_never_gets_the_note_of_a_closed_window(fake, tmux, relay, yams):
    other = Fake(tmux, "yams-v2")
    await relay.agent("yams-v2")
    tmux.run("kill-pane", "-t", fake.pane)
    with pytest.raises(PaneGone):
        await relay.note(yams, NOTE)
    assert other.received == ""


async def test_the_same_pane_id_after_a_restart_of_tmux_is_another_pane(fake, tmux, relay, yams):
    tmux.stop()
    second = Fake(tmux)
    assert second.pane == fake.pane
    with pytest.raises(PaneGone):
        await relay.note(yams, NOTE)
    assert second.received == ""
    assert (await relay.agent("yams")).pane != yams.pane


async def test_an_agent_started_again_in_the_same_pane_is_another_agent(fake, tmux, relay, yams):
    program(fake).kill()
    tmux.keys(fake.pane, "C-c")
    time.sleep(0.2)
    second = Fake(tmux, pane=fake.pane)
    with pytest.raises(PaneGone):
        await relay.note(yams, NOTE)
    assert second.received == ""


async def test_an_agent_that_exits_mid_turn_ends_the_wait(fake, relay, yams):
    fake.order(reply=None)
    waiting = asyncio.create_task(relay.ending(await relay.note(yams, NOTE)))
    program(fake).kill()
    with pytest.raises(PaneGone):
        await waiting


async def test_the_same_note_with_the_same_answer_is_answered_each_time(fake, relay, yams):
    for _ in range(3):
        assert (await relay.ask(yams, NOTE)).text == "Done."
    assert fake.logged("submitted") == [NOTE] * 3 and relay.named("yams").finished == 3
