"""The parts that need no desktop."""

import asyncio

import pytest

from cua_client import Cursor, Glance, Refused
from gateway.desktop.activity import summary
from gateway.desktop.lock import DesktopLock
from gateway.desktop.users import ASK_AGAIN_SECONDS, User
from gateway.fleet.questions import Questions
from gateway.routing import Command, Context, Kind, OpenPrompt, route
from relay import Agent, Option, Prompt, PromptGone, PromptKind, State
from tests.support.tmux import until


async def test_an_agent_keeps_the_desktop_between_its_steps_until_its_turn_ends():
    lock, order = DesktopLock(hold_seconds=600, wait_seconds=600), []

    async def step(name):
        async with lock.taken(name):
            order.append(f"{name} begins")
            await asyncio.sleep(0)
            order.append(f"{name} ends")

    other = asyncio.gather(step("yams"), step("docs"))
    await until(lambda: order)
    await asyncio.gather(step("yams"), step("yams"))
    assert order == ["yams begins", "yams ends"] * 3
    lock.release("yams")
    await other
    assert lock.holder == "docs"


async def test_a_hold_lapses_and_a_long_wait_names_the_holder():
    lock = DesktopLock(hold_seconds=0.01, wait_seconds=0.2)
    async with lock.taken("yams"):
        with pytest.raises(Refused, match="yams is using the desktop"):
            async with lock.taken("docs"):
                pass
    async with lock.taken("docs"):
        assert lock.holder == "docs"


@pytest.mark.parametrize(("waits", "kept"), [({}, False), ({"asking": "id"}, True), ({"news": "done"}, True)])
def test_a_turn_that_ends_to_wait_for_the_wearer_keeps_its_ladder(waits, kept):
    user = User(Cursor("yams", "red"), **waits)
    user.conduct.note_browser_call(succeeded=True)
    user.begin_turn()
    assert user.conduct.used_browser is kept


def test_a_stopped_agent_asks_again_only_in_a_later_turn_and_after_a_while_or_at_the_desk():
    user = User(Cursor("yams", "red"), asked=True, asked_at=0)
    away, at_desk = (
        Agent(name="yams", kind="claude", pane="1", state=State.THINKING, attended=attended)
        for attended in (False, True)
    )
    assert not user.may_ask_after_stop(at_desk, 10 * ASK_AGAIN_SECONDS)
    user.begin_turn()
    assert not user.may_ask_after_stop(away, 1)
    assert user.may_ask_after_stop(at_desk, 1)
    assert user.may_ask_after_stop(away, ASK_AGAIN_SECONDS + 1)


async def test_a_question_waits_behind_the_panes_prompt_and_lapses():
    questions, settled = Questions(lambda: None, lambda _: False), []
    rows = (Option(label="Yes", means="yes"),)
    asked = questions.ask(
        "Yams",
        "May it?",
        kind=PromptKind.PERMISSION,
        detail="",
        rows=rows,
        seconds=0.01,
        settled=settled.append,
    )
    own = Prompt(id="own", kind=PromptKind.PERMISSION, question="Run it?")
    blocked = Agent(name="yams", kind="claude", pane="1", state=State.WAITING, prompt=own)
    attended = Agent(name="yams", kind="claude", pane="1", state=State.THINKING, attended=True)
    assert questions.over(blocked) == blocked
    assert (questions.over(attended).prompt.id, questions.over(attended).attended) == (asked, False)

    await until(lambda: settled == [None])
    with pytest.raises(PromptGone):
        questions.answer(attended, asked, "yes", None)


def test_the_summary_fits_the_hud_and_names_who_acts():
    seen = Glance(app="Mousepad", title="笔记 - Mousepad", text="x ≠ 0\n" + "word " * 500)
    line = summary(seen, "yams", 300)
    assert line.startswith("yams is using Mousepad: ")
    assert line.isascii()
    assert 200 < len(line) <= 300
    assert summary(Glance(), None, 300) == "No window is open on the desktop."


@pytest.mark.parametrize("words", ["Done.", "All done", "I'm finished", "Okay, I'm logged in, go ahead."])
def test_ways_to_hand_the_desktop_back(words):
    assert route(words, Context(("yams",), prompt=OpenPrompt("yams", ("Done", "I cannot")))).choice == (
        "Done",
    )
    assert route(words, Context(("yams",), prompt=OpenPrompt("yams", ("Yes", "No")))).kind is not Kind.ANSWER


@pytest.mark.parametrize("words", ["I'm not done", "Not done yet", "Almost done", "Done?", "Is yams done?"])
def test_these_do_not_hand_it_back(words):
    intent = route(words, Context(("yams",), prompt=OpenPrompt("yams", ("Done", "I cannot"))))
    assert intent.choice not in (("Done",), ("yes",))


@pytest.mark.parametrize(
    ("words", "asks"),
    [
        ("What's on my screen right now?", True),
        ("Tell me what is open on the desktop", True),
        ("What does the screen say?", True),
        ("Ask yams what's on the screen", False),
        ("What's on the screen at the cinema tonight?", False),
    ],
)
def test_asking_about_the_screen(words, asks):
    assert (route(words, Context(("yams", "life_manager"))).command is Command.SCREEN) is asks
