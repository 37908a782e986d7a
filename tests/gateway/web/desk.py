"""A gateway with practice agents, and its page as a user handles it."""

from contextlib import contextmanager

from playwright.sync_api import expect

from tests.support.browser import until
from tests.support.gateway import RECORDINGS
from tests.support.tmux import wait_for

AGENTS = ("yams", "life_manager", "docs")
YES = RECORDINGS.parent / "commands" / "Yes-john.flac"
# Smaller models mishear a lone "yes". With four lines, a practice agent's prompt takes two pages.
SMALL_LENS = """
[speech]
model = "small"
[https]
host = "127.0.0.1"
[hud.profiles.phone]
width = 40
lines = 4
"""


class Desk:
    def __init__(self, chromium, tmux, panes, gateway):
        self.chromium, self.tmux, self.panes, self.gateway = chromium, tmux, panes, gateway

    def settle(self):
        for turn in self.gateway.get("/api/turns"):
            if not turn["outcome"]:
                self.gateway.post(f"/api/turns/{turn['id']}/cancel")
        for name, pane in self.panes.items():
            if self.gateway.agent(name)["prompt"]:
                self.tmux.keys(pane, "Escape")
            self.gateway.agent(name, state="idle")

    def code(self):
        return self.gateway.post("/api/pairing")["code"]

    @contextmanager
    def phone(self, address=None, **options):
        with self.chromium.page(**options) as page:
            page.goto(f"{address or self.gateway.url}#code={self.code()}")
            phone = Phone(self, page)
            phone.expect_link("Connected")
            yield phone

    def open_prompt(self, name):
        """As if typed at the keyboard."""
        self.gateway.agent(name, state="idle")
        self.tmux.keys(self.panes[name], "commit", "Enter")
        return self.gateway.agent(name, state="waiting")["prompt"]

    def refuse_prompt(self, name):
        self.tmux.keys(self.panes[name], "2")
        self.gateway.agent(name, state="idle")

    def screen(self, name):
        return self.tmux.screen(self.panes[name])


class Phone:
    def __init__(self, desk, page):
        self.desk, self.page = desk, page
        self.lens = page.locator("#lens")
        self.remaining = page.locator("#remaining")

    def expect_link(self, state):
        expect(self.page.locator("#link-state")).to_have_text(state)

    def button(self, name, within="body"):
        return self.page.locator(within).get_by_role("button", name=name, exact=True)

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def type(self, text):
        self.page.locator("#compose input").fill(text)
        self.page.keyboard.press("Enter")

    @contextmanager
    def speaking(self, recording):
        """Holds the button until the recording has played and the block has run."""
        seconds = self.desk.chromium.load_microphone(recording)
        self.page.evaluate("window.secondsHeard = 0")
        self.page.locator("#talk").hover()
        self.page.mouse.down()
        until(self.page, f"window.secondsHeard > {seconds}")
        yield
        self.page.mouse.up()
        expect(self.page.locator("#talk")).to_have_text("Hold to talk")

    def say(self, recording):
        with self.speaking(recording):
            pass

    def read_prompt(self):
        """Pages to its end, and waits until it may be approved."""
        expect(self.lens).to_contain_text("waiting for your input")
        expect(self.page.locator("#page-number")).to_have_text("1 / 2")
        expect(self.button("No", "#lens-choices")).to_be_enabled()
        self.button("Next page").click()
        expect(self.button("Yes", "#lens-choices")).to_be_enabled()

    def go_offline(self):
        until(self.page, "Boolean(navigator.serviceWorker.controller)")
        self.page.context.set_offline(True)
        self.expect_link("Offline")

    def go_online(self):
        self.page.context.set_offline(False)
        self.expect_link("Connected")

    def stored_notes(self):
        return self.page.evaluate(
            "import('/phone/vault.js').then((v) => v.load()).then((all) => all.map((n) => n.state))"
        )

    def turns(self):
        """This device's turns, the oldest first."""
        device = self.desk.gateway.get("/api/tokens")[-1]["id"]
        return [turn for turn in self.desk.gateway.get("/api/turns") if device in (turn["device"] or "")][
            ::-1
        ]

    def ended_turns(self, count):
        def ended():
            # Playwright runs its handlers only inside one of its calls.
            self.page.evaluate("0")
            turns = self.turns()
            return len(turns) >= count and all(turn["outcome"] for turn in turns) and turns

        return wait_for(ended, self.turns)
