"""A tap in a list acts on the row that was aimed at, or on nothing, whatever the list does meanwhile."""

import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.gateway.web.desk import Desk, knowing_fakes
from tests.support.browser import until
from tests.support.fakes import Fake
from tests.support.tmux import TmuxServer, wait_for

WATCH_SPOT = """(button) => {
  const { x, y, width, height } = button.getBoundingClientRect();
  const spot = [x + width / 2, y + height / 2];
  const under = () => document.elementFromPoint(...spot).closest("button");
  window.swappedAt = null;
  new MutationObserver(() => {
    if (under() !== button && under()?.textContent === button.textContent) window.swappedAt ??= Date.now();
  }).observe(document.body, { subtree: true, childList: true, attributes: true });
  return spot;
}"""
REACTION_SECONDS = 0.3


@pytest.fixture(scope="module")
def shared_desk(chromium):
    with TmuxServer() as tmux:
        tmux.window("shell")
        with knowing_fakes(tmux) as gateway:
            yield Desk(chromium, tmux, {}, gateway)


@pytest.fixture
def start(desk):
    """Starts agents that log every key."""
    started = []

    def start(name, state, **orders):
        started.append(Fake(desk.tmux, name))
        started[-1].order(**orders)
        desk.gateway.agent(name, state=state)
        return started[-1]

    yield start
    for fake in started:
        desk.tmux.run("kill-pane", "-t", fake.pane, check=False)
    wait_for(lambda: not desk.gateway.get("/api/agents"))


@contextmanager
def tapping_late(phone, button):
    """Aims at the button, and taps its spot just after the block has put another row's like button there."""
    expect(button).to_be_enabled()
    x, y = button.evaluate(WATCH_SPOT)
    yield
    # The tap carries its own time, so a busy machine cannot make it a considered one.
    at = until(phone.page, "swappedAt") / 1000 + REACTION_SECONDS
    wait_for(lambda: time.time() > at)
    devtools = phone.page.context.new_cdp_session(phone.page)
    for kind in ("mousePressed", "mouseReleased"):
        tap = {"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1, "timestamp": at}
        devtools.send("Input.dispatchMouseEvent", tap)
    expect(phone.page.locator("#toast")).to_contain_text("nothing was done")


def row(phone, within, words):
    return phone.page.locator(f"{within} > li").filter(has_text=words)


def named(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def test_agents_keep_their_places_and_stop_never_reaches_a_neighbour(desk, start, phone):
    alpha, beta, gamma, omega = (
        start(name, "thinking", thinking=True) for name in ("alpha", "beta", "gamma", "omega")
    )
    names = phone.page.locator("#agent-list h3")
    phone.tab("Agents")
    expect(names).to_have_text(["alpha", "beta", "gamma", "omega"])
    omega.order(dialog="ls")
    expect(phone.card("omega")).to_contain_text("waiting")
    assert names.all_inner_texts() == ["alpha", "beta", "gamma", "omega"]

    with tapping_late(phone, named(phone.card("beta"), "Stop")):
        desk.tmux.run("kill-pane", "-t", alpha.pane)
    named(phone.card("beta"), "Stop").click()

    wait_for(lambda: "\x1b" in beta.received)
    assert gamma.received == ""
    phone.tab("Agents")
    expect(names.first).to_have_text("omega")


def test_a_card_that_is_redrawn_in_place_keeps_its_stop_ready(desk, start, phone):
    busy = start("busy", "thinking", thinking=True, box="one")
    phone.tab("Agents")
    expect(phone.card("busy")).to_contain_text("Your draft: one")
    expect(phone.button("Stop")).to_be_enabled()
    phone.page.evaluate(
        "paused = false; list = document.getElementById('agent-list');"
        "new MutationObserver(() => (paused ||= Boolean(list.querySelector('[aria-disabled]'))))"
        ".observe(document.body, { subtree: true, attributes: true })"
    )

    busy.order(box="two")
    desk.gateway.agent("busy", draft="two")
    phone.tab("Agents")

    expect(phone.card("busy")).to_contain_text("Your draft: two")
    assert not phone.page.evaluate("paused")


@pytest.mark.parametrize("screen", ["Talk", "Agents"])
def test_a_prompt_does_not_take_the_tap_meant_for_the_one_it_replaced(start, phone, screen):
    yams = start("yams", "waiting", dialog="ls")
    phone.tab(screen)
    pane = phone.page.get_by_role("tabpanel", name=screen)
    expect(named(pane, "Yes")).to_be_enabled()

    with tapping_late(phone, named(pane, "No")):
        yams.order(dialog="rm -rf build")
    named(pane, "Yes").click()

    assert wait_for(lambda: yams.logged("answered")) == [["rm -rf build", "yes"]]


def test_pinning_moves_no_memory_and_a_new_memory_takes_no_tap(desk, phone):
    for text in ("Apples are red.", "Bricks are heavy.", "Clouds drift."):
        desk.gateway.post("/api/memories", text=text, scope="shared")
    phone.tab("Memory")
    texts = phone.page.locator("#memory-list .said")
    expect(texts).to_have_count(3)
    order = texts.all_inner_texts()

    with tapping_late(phone, named(row(phone, "#memory-list", order[1]), "Pin")):
        desk.gateway.post("/api/memories", text="Dogs bark.", scope="shared")
    named(row(phone, "#memory-list", order[2]), "Pin").click()

    expect(row(phone, "#memory-list", order[2])).to_contain_text("Pinned")
    assert texts.all_inner_texts() == ["Dogs bark.", *order]
    assert [memory["text"] for memory in desk.gateway.get("/api/memories") if memory["pinned"]] == [order[2]]


def test_cancel_in_the_history_never_reaches_a_newer_note(desk, start, phone):
    start("yams", "waiting", dialog="ls")
    first = desk.gateway.turn(desk.gateway.send("yams", "first note", wait=None), state="queued")
    start("docs", "waiting", dialog="ls")
    phone.tab("History")

    with tapping_late(phone, named(row(phone, "#turn-list", "first note"), "Cancel")):
        second = desk.gateway.send("docs", "other note", wait=None)
    named(row(phone, "#turn-list", "first note"), "Cancel").click()

    desk.gateway.turn(first, outcome="cancelled")
    assert desk.gateway.get(f"/api/turns/{second['id']}")["outcome"] is None


def test_a_double_tap_in_the_outbox_discards_one_note(phone):
    phone.go_offline()
    for text in ("first note", "second note", "third note"):
        phone.type(text)
    discard = named(row(phone, "#outbox-list", "third note"), "Discard")

    with tapping_late(phone, discard):
        discard.click()

    assert phone.page.locator("#outbox-list .clipped").all_inner_texts() == ["first note", "second note"]
