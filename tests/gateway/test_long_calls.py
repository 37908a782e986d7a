"""Calls far taller than their pane, read and approved through a lens, on each real agent."""

import re
import time
from contextlib import contextmanager

import pytest

from gateway.lens.consent import REACTION
from tests.gateway.channels.test_gestures import NAMES, Display
from tests.support import calls
from tests.support.agents import start_agent
from tests.support.gateway import Gateway, text_of
from tests.support.model import ScriptedModel
from tests.support.tmux import TmuxServer, wait_for

pytestmark = pytest.mark.agents


@pytest.fixture(scope="module", params=["claude", "codex", "gemini", "opencode"])
def agent(request):
    with TmuxServer() as tmux, ScriptedModel() as model:
        real = start_agent(request.param, tmux, model, "yams", careful=True, width=80, height=30)
        # Gemini CLI takes three seconds of processor time to draw a tall call in a stretched pane.
        with Gateway(tmux, "[tmux]\nconfirm_seconds = 30\n") as real.gateway:
            yield real


@contextmanager
def asked(agent, step):
    """A G2's lens with the first page of that step's prompt on it."""
    agent.gateway.agent("yams", state="idle")
    agent.model.script(step, "Finished.")
    with agent.gateway.socket(profile="g2", gestures=NAMES) as client:
        display = Display(client)
        client.send("text", text="Tell yams to go on")
        display.see("waiting for your input")
        time.sleep(REACTION)
        yield display
        display.see("Finished.")


def say(display, words):
    display.client.send("text", text=words, saw_card=display.screen["card"])


def read_on(display):
    pages = []
    while display.screen["page"] < display.screen["pages"]:
        pages.append(display.step("next"))
    return pages


def test_a_command_of_120_lines_runs_once_every_page_was_seen(agent):
    command, made = calls.tall_command("made"), agent.directory / "made"
    with asked(agent, calls.run_command(agent, command)) as display:
        pages = [display.screen, display.step("next")]
        assert re.search(r"run a command, 120 lines, 1[45] pages", text_of(pages[0]))

        for words in ("Approve without reading.", "Yes."):
            say(display, words)
            assert "2 of" in text_of(display.see('say "more" to its end first', newer=True))
            pages.append(display.see("echo step"))
        pages += read_on(display)
        assert not made.exists()
        assert set(command.split("\n")) <= {line for page in pages for line in page["lines"]}
        say(display, "Yes.")

    assert len(made.read_text().splitlines()) == 120


def test_a_file_of_120_lines_is_read_and_approved_by_gestures(agent):
    content = calls.tall_file()
    with asked(agent, calls.write_file(agent, "cart.py", content)) as display:
        pages = [display.screen, *read_on(display)]
        assert "write cart.py, 120 new lines" in text_of(pages[0])
        assert set(content.splitlines()) <= {line for page in pages for line in page["lines"]}

        display.step("next", "Not now")
        display.step("next")
        display.do("select")

    assert (agent.directory / "cart.py").read_text() == content


def test_a_file_is_approved_from_its_overview_by_those_words_and_not_by_a_yes(agent):
    made = agent.directory / "till.py"
    with asked(agent, calls.write_file(agent, made.name, calls.tall_file())) as display:
        say(display, "Yes.")
        assert '"approve without reading"' in text_of(display.see("to its end first"))
        assert not made.exists()
        say(display, "Approve without reading.")

    assert wait_for(made.exists)
