"""Real Claude Code's questions, answered on the phone page."""

import pytest
from playwright.sync_api import expect

from tests.gateway.web.desk import Desk
from tests.relay.test_real_agents import asking
from tests.support.agents import start_agent
from tests.support.gateway import Gateway
from tests.support.model import ScriptedModel
from tests.support.tmux import TmuxServer

pytestmark = pytest.mark.agents


@pytest.fixture(scope="module")
def claude():
    with TmuxServer() as tmux, ScriptedModel() as model:
        yield start_agent("claude", tmux, model, "yams")


@pytest.fixture(scope="module")
def shared_desk(chromium, claude):
    with Gateway(claude.tmux) as gateway:
        yield Desk(chromium, claude.tmux, {"yams": claude.pane}, gateway)


def ask(claude, phone, **options):
    claude.model.reset()
    claude.model.script(asking("claude", **options), "Noted.")
    phone.type("Tell yams to ask me.")
    return phone.page.locator("#lens-choices")


def told(claude, phone):
    expect(phone.lens).to_contain_text("Noted.")
    return " ".join(claude.model.requests[1].said)


def test_several_options_are_ticked_and_none_is_not_an_answer(claude, phone):
    choices = ask(claude, phone, multiple=True)
    expect(choices).to_contain_text("Green it is")
    phone.button("Submit").click()
    expect(phone.page.get_by_text("tick at least one option")).to_be_visible()

    for colour in ("Red", "Green"):
        choices.get_by_role("checkbox", name=colour).check()
    phone.button("Submit").click()

    answer = told(claude, phone)
    assert "Red, Green" in answer and "Blue" not in answer


def test_the_free_text_option_asks_for_words_and_sends_them(claude, phone):
    choices = ask(claude, phone)
    expect(choices.get_by_role("button", name="Blue", exact=True)).to_contain_text("Blue it is")
    phone.page.once("dialog", lambda dialog: dialog.accept("a dark teal, 2 shades"))

    choices.get_by_role("button", name="Type something").click()

    assert "a dark teal, 2 shades" in told(claude, phone)
