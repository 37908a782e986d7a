"""A real gateway over fake agents, which log every submission and can be held at any key."""

import os
import select
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from tests.support.fakes import Fake
from tests.support.gateway import Gateway
from tests.support.tmux import wait_for

STALLING = (sys.executable, str(Path(__file__).with_name("stalling.py")))
# Both are long enough to be pasted in several pieces.
DRAFT = "my own words, which I had typed at the desk and have not yet finished, about the date parser"
# With the prefix, "Run the tests." takes this many pastes.
PASTES = 3
PROFILE = """
schema = 1
version = 1
extends = "claude"
[process]
names = ["fake_agent"]
[keys]
erase = ["C-u", "BSpace"]
set_aside = []
bring_back = []
[delivery]
mid_turn = false
restores_draft = false
paste_chars = 60
draft_chars = 40
"""
# A held stage stays open for as long as a test needs.
PATIENT = "[tmux]\ntyping_seconds = 0.1\nconfirm_seconds = 120\ncommand_seconds = 60\n"


def gateway_for_fakes(tmux, config="", **options):
    gateway = Gateway(tmux, f'owner = "Sam"\n{PATIENT}{config}\n[memory]\nenabled = false\n', **options)
    (gateway.folder / "murmux" / "profiles" / "fake.toml").write_text(PROFILE)
    return gateway


def drafting(tmux, name, **orders):
    fake = Fake(tmux, name, width=120)
    fake.order(box=DRAFT, **orders)
    return fake


def after_pastes(count, **orders):
    """Orders that a fake obeys once that many pastes have come in."""
    return {"on_paste": orders if count == 1 else after_pastes(count - 1, **orders)}


def box(fake):
    """The words in its input box."""
    *_, inside, _ = fake.screen().split("─" * 120)
    return "".join(line[2:].ljust(116) for line in inside.split("\n")[1:-1]).strip()


def wait_for_box(fake, words):
    wait_for(
        lambda: "─" * 120 in fake.screen() and "  fake" in fake.screen() and box(fake) == words, fake.screen
    )


def has_unread_keys(fake):
    terminal = os.open(fake.tmux.show(fake.pane, "#{pane_tty}"), os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
    try:
        return bool(select.select([terminal], [], [], 0)[0])
    finally:
        os.close(terminal)


def stored(gateway):
    """The state of each turn, from the journal of a gateway that is not running."""
    with closing(sqlite3.connect(f"file:{gateway.data / 'journal.sqlite3'}?mode=ro", uri=True)) as journal:
        return dict(journal.execute("SELECT id, state FROM turns"))


def ended(gateway, turn_id):
    """The turn, once it has its outcome; it has only one."""
    turn = gateway.turn({"id": turn_id}, state="ended")
    assert len(gateway.events(turn=turn_id, type="turn.ended")) == 1
    return turn
