"""Words from the phone count for what was in view when they began, however late they arrive."""

import time

import pytest
from playwright.sync_api import expect

from tests.gateway.web.desk import AGENTS, YES, Desk, knowing_fakes
from tests.support.fakes import Fake
from tests.support.gateway import start_practice_agents
from tests.support.tmux import TmuxServer, wait_for

pytestmark = pytest.mark.whisper

SWITCH_TO_YAMS = YES.with_name("cmd03-ljspeech.flac")
SIDEWAYS = {"width": 844, "height": 390}
TWO_PAGES = "\n   ".join(f"echo line {number}" for number in range(20))
FIVE_MINUTES_ON = "const now = Date.now; Date.now = () => now() + 300_000; null"
STORE = "(note) => import('/phone/vault.js').then((vault) => vault.put({ ...note, pieces: [] }, 0))"


@pytest.fixture(scope="module")
def shared_desk(chromium):
    with TmuxServer() as tmux:
        panes = start_practice_agents(tmux, *AGENTS)
        with knowing_fakes(tmux, '[speech]\nmodel = "small"\n') as gateway:
            yield Desk(chromium, tmux, panes, gateway)


@pytest.fixture
def builder(desk):
    """An agent that asks about any command, and logs its answers."""
    fake = Fake(desk.tmux, "builder")
    desk.gateway.agent("builder", state="idle")
    yield fake
    desk.tmux.run("kill-pane", "-t", fake.pane)
    wait_for(lambda: len(desk.gateway.get("/api/agents")) == len(AGENTS))


def ask(builder, phone, command):
    builder.order(dialog=command)
    expect(phone.lens).to_contain_text(command.partition("\n")[0])


@pytest.mark.parametrize("view", ["phone", "meta"])
def test_a_yes_begun_for_one_prompt_never_approves_the_one_that_replaced_it(desk, builder, view):
    with getattr(desk, view)() as phone:
        ask(builder, phone, "ls -l")
        phone.read_prompt()
        phone.begin_typing("ye")
        ask(builder, phone, "rm -rf build")
        phone.read_prompt()
        phone.page.keyboard.type("s")
        phone.submit()

        [turn] = phone.ended_turns(1)
        assert turn["problem"]["code"] == "prompt_gone" and not builder.logged("answered")

        expect(phone.lens).to_contain_text("rm -rf build")
        phone.read_prompt()
        phone.type("yes")
        assert wait_for(lambda: builder.logged("answered")) == [["rm -rf build", "yes"]]


def test_paging_without_scrolling_approves_by_neither_button_nor_word(desk, builder):
    with desk.phone(viewport=SIDEWAYS) as phone:
        ask(builder, phone, TWO_PAGES)
        phone.read_page()
        for arrow, place in (("Next page", "2 / 2"), ("Previous page", "1 / 2")):
            phone.button(arrow).click()
            expect(phone.page.locator("#page-number")).to_have_text(place)
            phone.linger()
        assert phone.button("Yes").is_disabled()
        phone.say(YES)

        [turn] = phone.ended_turns(1)
        assert turn["problem"]["code"] == "prompt_unread" and not builder.logged("answered")

        expect(phone.lens).to_contain_text("echo line")
        phone.read_prompt()
        phone.say(YES)
        assert [answer for _, answer in wait_for(lambda: builder.logged("answered"))] == ["yes"]


def test_a_lens_behind_another_tab_has_not_been_seen(builder, phone):
    phone.tab("History")
    ask(builder, phone, "ls -l")
    phone.linger()
    yes = phone.page.locator("#lens-choices .primary")
    expect(yes).to_be_attached()
    phone.linger()
    assert yes.evaluate("(button) => button.disabled")

    phone.tab("Talk")
    yes.click()
    assert wait_for(lambda: builder.logged("answered")) == [["ls -l", "yes"]]


def test_a_switch_spoken_long_ago_takes_the_notes_after_it_along(phone):
    phone.go_offline()
    phone.say(SWITCH_TO_YAMS)
    phone.type("Rename the parser.")
    phone.type("Then tidy the imports.")
    phone.page.evaluate(FIVE_MINUTES_ON)
    phone.go_online()

    switch, *notes = phone.ended_turns(3)
    assert switch["outcome"] == "answered"
    assert [(note["agent"], note["transcript"]) for note in notes] == [
        ("yams", "Rename the parser."),
        ("yams", "Then tidy the imports."),
    ]


def test_a_late_reply_goes_to_the_agent_that_asked_though_another_has_finished(desk, phone):
    phone.type("Tell yams to rerun the tests")
    expect(phone.lens).to_contain_text("Want me to commit this?")
    phone.linger()
    phone.page.route("**/api/voice/ask", lambda route: route.abort())
    phone.go_offline()
    phone.type("Yes, commit it.")
    desk.tmux.keys(desk.panes["docs"], "index the pages", "Enter")
    phone.go_online()
    expect(phone.lens).to_contain_text("index the pages")

    phone.page.unroute("**/api/voice/ask")
    phone.page.evaluate("dispatchEvent(new Event('online'))")

    desk.gateway.agent("yams", state="waiting")
    assert phone.turns()[-1]["agent"] == "yams"
    assert "commit it" not in desk.screen("life_manager")


def test_an_outbox_from_the_last_release_opens_and_is_sent(desk, builder, phone):
    ask(builder, phone, "ls -l")
    gone = desk.gateway.agent("builder")["prompt"]["id"]
    ask(builder, phone, "rm -rf build")
    began = 1000 * time.time()
    for order, (text, saw) in enumerate([("Yes.", gone), ("Tell docs to fix the links.", "")]):
        note = {"id": f"old-{order}", "order": order, "text": text, "state": "ready", "reason": None}
        phone.page.evaluate(STORE, note | {"began": began, "sawPrompt": saw})

    phone.page.reload()

    yes, note = phone.ended_turns(2)
    assert yes["problem"]["code"] == "prompt_gone" and not builder.logged("answered")
    assert (note["agent"], note["outcome"]) == ("docs", "answered")


def test_which_agent_outlasts_a_restart(desk, phone):
    phone.type("Ask the mobile app agent if the build passed.")
    expect(phone.lens).to_contain_text("Which agent")
    desk.gateway.stop()
    phone.expect_link("Offline")
    desk.gateway.start()
    phone.expect_link("Connected")
    phone.linger()
    expect(phone.lens).to_contain_text("Which agent")

    phone.type("yams")

    kept, name = phone.ended_turns(2)
    assert (kept["agent"], kept["outcome"], name["delivered"]) == ("yams", "answered", False)
