"""Gestures on `/ws`, from a scripted display."""

import signal
import time
from contextlib import contextmanager

import pytest

from gateway.channels.gestures import SECOND_THOUGHT_SECONDS
from gateway.lens.consent import REACTION
from tests.support.gateway import text_of
from tests.support.tmux import PATIENCE, wait_for

pytestmark = pytest.mark.agents

NAMES = {"talk": "hold", "next": "swipe", "select": "tap", "back": "back"}


class Display:
    def __init__(self, client):
        self.client = client
        self.screen = {"lines": [], "status": "", "view": 0}

    def see(self, words="", *, drawn=True, newer=False):
        """The next screen that has these words."""
        seen, deadline = self.screen["view"], time.monotonic() + PATIENCE
        while words not in text_of(self.screen) or (newer and self.screen["view"] == seen):
            frame = self.client.receive(deadline - time.monotonic())
            self.screen = frame if frame["type"] == "screen" else self.screen
        if drawn:
            self.client.send("drawn", view=self.screen["view"])
        return self.screen

    def do(self, *moves):
        for move in moves:
            self.client.send("gesture", move=move)

    def step(self, move, words=""):
        self.do(move)
        return self.see(words, newer=True)

    def point_at(self, label):
        """Page to the prompt's end, and move the cursor to an option."""
        self.see("waiting for your input")
        while not any(line.startswith(f"> {label}") for line in self.screen["lines"]):
            self.step("next")

    def catch_up(self):
        """Returns once the gateway has acted on all that was sent."""
        time.sleep(2 * SECOND_THOUGHT_SECONDS)
        self.client.send("ping")
        while (frame := self.client.receive())["type"] != "ping":
            self.screen = frame if frame["type"] == "screen" else self.screen
        return self.screen


@contextmanager
def wearing(desk, profile="halo"):
    with desk.gateway.socket(token=desk.token(), profile=profile, gestures=NAMES) as client:
        yield Display(client)


def test_the_options_of_a_long_command_come_after_its_last_page(desk):
    step, made = desk.command(words=45)
    with wearing(desk) as display:
        desk.ask(step, "Made it.")
        pages = [display.see("waiting for your input")]
        while pages[-1]["page"] < pages[-1]["pages"]:
            display.do("select")
            pages.append(display.step("next"))
        assert len(pages) >= 3
        assert pages[0]["status"] == f"1/{len(pages)}    swipe: more"
        assert made.name in " ".join(map(text_of, pages))
        assert not any(page["menu"] for page in pages)

        assert display.step("next", "> Not now")["menu"] == "answer"
        display.step("next", "> 1. Yes")
        assert not made.exists()
        display.do("select")

        display.see("Made it.")
    assert made.exists()


def test_nothing_counts_until_the_display_has_drawn_it(desk):
    step, made = desk.command()
    with wearing(desk, "g2") as display:
        prompt = desk.ask(step)
        first = display.see("waiting for your input", drawn=False)

        display.do("next", "next", "select")
        assert display.catch_up() == first
        display.client.send("text", text="yes")

        assert display.client.expect(type="turn.ended")["problem"]["code"] == "prompt_unseen"
    assert desk.prompt() == prompt
    assert not made.exists()


def test_no_kind_of_double_tap_approves(desk):
    step, made = desk.command()
    with wearing(desk, "g2") as display:
        prompt = desk.ask(step)
        for taps in (["back"], ["select", "back"], ["select", "select"], ["select"] * 3):
            display.point_at("1. Yes")
            # So that the taps arrive together, however busy the machine is.
            desk.gateway.process.send_signal(signal.SIGSTOP)
            display.do(*taps)
            desk.gateway.process.send_signal(signal.SIGCONT)
            display.see("waiting for your input")
        assert display.catch_up()["menu"] is None
    assert desk.prompt() == prompt
    assert not made.exists()


def test_a_tap_meant_for_a_prompt_answered_elsewhere_does_not_reach_the_next(desk):
    (first, made_first), (second, made_second) = desk.command(), desk.command()
    with wearing(desk, "g2") as display:
        old = desk.ask(first, second)
        display.point_at("1. Yes")
        desk.approve_elsewhere(old)
        new = desk.prompt(other_than=old)

        display.do("select")

        display.see(made_second.name)
        assert display.catch_up()["prompt_id"] == new["id"]
    assert (made_first.exists(), made_second.exists()) == (True, False)


def test_yes_is_not_for_a_prompt_that_the_fleet_hides_and_the_fleet_leads_back_to_it(desk):
    step, made = desk.command()
    with wearing(desk, "g2") as display:
        desk.ask(step, "Made it.")
        display.see("waiting for your input")
        assert display.step("back", "3 agents, 1 waiting")["prompt_id"] is None
        display.client.send("text", text="yes")
        display.see("read this first")
        assert not made.exists()

        display.step("back", "> Back")
        display.step("next", "> yams: waiting")
        display.step("select", made.name)
        display.point_at("1. Yes")
        time.sleep(REACTION)
        display.client.send("text", text="yes", saw_prompt=display.screen["prompt_id"])

        wait_for(made.exists)


def test_not_now_leads_to_the_next_agent_that_waits(desk):
    with wearing(desk, "g2") as display:
        prompt = desk.ask(desk.command()[0])
        display.see("yams: waiting")
        desk.gateway.send("docs", "commit it")
        display.point_at("Not now")

        display.step("select", "docs: waiting")
        display.point_at("2. No")
        display.do("select")

        display.see("yams: waiting")
        assert desk.gateway.turn(desk.gateway.get("/api/turns", agent="docs")[0], state="ended")["reply"] == (
            "I did not commit."
        )
        assert desk.prompt() == prompt


def test_several_options_are_ticked_and_sent(desk):
    with wearing(desk, "g2") as display:
        desk.ask(desk.question("Red", "Blue", "Green", multiple=True), "Noted.")
        for colour in ("1. Red", "3. Green"):
            while f"> [ ] {colour}" not in display.see("Which colour?")["lines"]:
                display.step("next")
            display.step("select", f"> [x] {colour}")
        while "> Send what is ticked" not in display.screen["lines"]:
            display.step("next")
        display.do("select")
        display.see("Noted.")
    assert "Red, Green" in desk.told()


def test_the_agent_for_a_kept_note_is_chosen_from_a_list(desk):
    with wearing(desk, "g2") as display:
        display.client.send("text", text="Tell backend to restart the queue")
        display.see("a name, or cancel")
        while "> docs" not in display.screen["lines"]:
            display.step("next")
        display.do("select")

        assert "restart the queue" in text_of(display.see("docs: now done"))


def test_the_status_line_follows_the_microphone_and_a_silent_one_is_reported(desk):
    with wearing(desk) as display:
        display.client.send("start")
        display.client.expect(type="screen", status="Wait...")
        display.see("no audio is arriving")
        display.client.send("start")
        display.client.stream(bytes(3200))
        display.client.expect(type="screen", status="Listening...")


def test_gestures_need_a_display(desk):
    with desk.gateway.socket(gestures=NAMES) as client:
        assert (client.hello["type"], client.hello["code"]) == ("error", "bad_frame")


def test_a_draft_that_the_list_of_agents_offers_is_sent_on_request(desk):
    desk.yams.tmux.paste(desk.yams.pane, "count the drafts")
    desk.gateway.agent("yams", draft="count the drafts")
    desk.model.script("One draft.")
    with wearing(desk) as display:
        display.step("back", "3 agents")
        while not any(line.startswith("> yams") for line in display.screen["lines"]):
            display.step("next")
        display.step("select", "send my draft")

        display.client.send("text", text="Send my draft.")

        display.see("One draft.")
