"""The phone page's memory and desktop panes, with the real store and the real driver."""

import re

import pytest
from playwright.sync_api import expect

from tests.gateway.web.desk import Desk
from tests.support.browser import until
from tests.support.desktop import HEIGHT, WIDTH, Display
from tests.support.gateway import Gateway, start_practice_agents
from tests.support.mcp import Agent
from tests.support.tmux import TmuxServer

pytestmark = pytest.mark.whisper


@pytest.fixture(scope="module")
def shared_desk(chromium):
    with TmuxServer() as tmux, Display() as display:
        panes = start_practice_agents(tmux, "yams", "docs")
        with Gateway(tmux, '[desktop]\nallow = ["yams"]\n' + display.toml()) as gateway:
            yield Desk(chromium, tmux, panes, gateway)


def test_memories_are_added_found_edited_traced_from_an_answer_and_deleted(desk, phone):
    page = phone.page
    page.on("dialog", lambda dialog: dialog.accept())
    cards = page.locator("#memory-list > li")
    phone.tab("Memory")
    expect(page.locator("#no-memories")).to_be_visible()
    desk.gateway.post("/api/memories", text="The docs are built with <b>Sphinx</b>.", scope="docs")
    expect(cards).to_contain_text(["built with <b>Sphinx</b>"])

    page.get_by_label("Whose memories").select_option("yams")
    expect(cards).to_have_count(0)
    page.get_by_label("New memory").fill("Deploy from main.")
    page.keyboard.press("Enter")
    phone.button("Pin").click()
    expect(cards).to_contain_text(["Pinned"])
    phone.button("Edit").click()
    page.get_by_label("Text of the memory").fill("Deploy from the release branch.")
    phone.button("Save").click()
    expect(cards.locator(".said")).to_have_text("Deploy from the release branch.")
    phone.button("History", "#memory-list").click()
    expect(cards.locator(".revisions li").last).to_contain_text("Deploy from main.Revision 1 · from you")

    page.get_by_label("Whose memories").select_option("")
    page.get_by_label("Search memories").fill("sphinx")
    expect(cards.first).to_contain_text("Sphinx")

    phone.tab("Talk")
    phone.type("Tell yams to ship it")
    expect(phone.lens).to_contain_text("now done")
    phone.button("1 memory used").click()
    expect(cards).to_contain_text(["release branch"])
    phone.button("Delete").click()
    expect(cards).to_have_text(["A memory that has since been deleted."])
    assert [memory["scope"] for memory in desk.gateway.get("/api/memories")] == ["docs"]


def test_the_desktop_pane_shows_the_screen_and_each_action_with_its_time(desk, phone):
    page = phone.page
    expect(page.get_by_role("tab", name="Desktop")).to_be_visible()
    assert desk.gateway.get("/api/cua/status")["state"] == "idle"

    phone.tab("Desktop")
    shape = until(page, "screenshot.naturalWidth && screenshot.naturalWidth / screenshot.naturalHeight")
    assert shape == pytest.approx(WIDTH / HEIGHT, abs=0.01)
    Agent(desk.gateway, "yams").call("desktop_click", x=40, y=40, force=True)

    [action] = desk.gateway.get("/api/cua/actions")
    expect(page.locator("#action-list li")).to_contain_text([action["outcome"].capitalize()])
    expect(page.locator("#action-list li")).to_contain_text([re.compile(r"yams · .* · [\d.]+ m?s")])
    phone.button("Stop all actions").click()
    expect(page.locator("#toast")).to_contain_text("Stopped: yams. No agent may act until you allow it")
    expect(page.get_by_text("Every agent: stopped until you allow it.")).to_be_visible()
    assert desk.gateway.get("/api/cua/status")["stops"]["everyone"]

    phone.button("Allow again").click()
    expect(phone.button("Allow again")).to_be_hidden()
    Agent(desk.gateway, "yams").call("desktop_click", x=40, y=40, force=True)
