"""A gateway with practice agents, and its page as a user handles it."""

from tests.faults.rig import PROFILE
from tests.support.browser import Meta, Phone
from tests.support.gateway import RECORDINGS, Gateway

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


def knowing_fakes(tmux, config=""):
    gateway = Gateway(tmux, config)
    (gateway.folder / "murmux" / "profiles" / "fake.toml").write_text(PROFILE)
    return gateway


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

    def phone(self, address=None, **options):
        return Phone.paired(self.chromium, self.gateway, address, **options)

    def meta(self):
        return Meta.paired(self.chromium, self.gateway)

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
