"""A stop holds until the user allows the desktop again, and a sleep ends what was allowed or asked."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from gateway.base.sleep import SHORTEST_SLEEP
from tests.faults.rig import gateway_for_fakes
from tests.support.desktop import Display
from tests.support.fakes import Fake
from tests.support.mcp import Agent
from tests.support.tmux import PATIENCE, TmuxServer, wait_for

CLICK = {"x": 1270, "y": 790, "force": True}


@pytest.fixture(scope="module")
def display():
    with Display() as started:
        yield started


@pytest.fixture(scope="module")
def shared(display):
    # With no hold, every agent is between two steps the moment that its call returns.
    config = '[desktop]\nallow = ["*"]\nhold_seconds = 0\nwait_seconds = 0\n'
    with TmuxServer() as tmux, gateway_for_fakes(tmux, config + display.toml()) as running:
        running.tmux = tmux
        yield running


@pytest.fixture
def gateway(shared):
    yield shared
    shared.post("/api/cua/stop")
    shared.http.delete("/api/cua/stop")


def in_a_pane(gateway, name, state="idle"):
    fake = Fake(gateway.tmux, name)
    fake.order(thinking=state == "thinking", lines=["❯ use the desktop", ""] * (state == "thinking"))
    gateway.agent(name, state=state)
    return fake, Agent(gateway, name)


def clicks(gateway, name):
    return sum(action["agent"] == name for action in gateway.get("/api/cua/actions", limit=200))


def questions(gateway, name):
    gateway.ask("Help.")  # The journal is written in order, so nothing is still on its way after this.
    return len(gateway.events(type="prompt.opened", agent=name))


def answer(gateway, name, choice):
    prompt = gateway.agent(name, state="waiting")["prompt"]
    gateway.post(f"/api/agents/{name}/answer", prompt_id=prompt["id"], choice=choice)
    return prompt


def test_a_stop_between_steps_holds_into_the_next_turn_until_the_user_says_yes(gateway):
    fake, yams = in_a_pane(gateway, "yams", "thinking")
    yams.call("desktop_click", **CLICK)

    assert gateway.post("/api/cua/stop")["stopped"] == ["yams"]
    assert "stopped: " in yams.refused("desktop_click", **CLICK)
    assert "stopped: " in yams.refused("request_help", reason="Let me in")
    assert questions(gateway, "yams") == 0

    fake.order(finish="I was stopped.")
    gateway.send("yams", "Go on.")
    assert "They have been asked" in yams.refused("desktop_click", **CLICK)
    assert clicks(gateway, "yams") == 1
    assert answer(gateway, "yams", "yes")["question"].startswith("You stopped it.")
    yams.call("desktop_click", **CLICK)
    assert "stopped: " in Agent(gateway, "newcomer").refused("desktop_click", **CLICK)
    assert gateway.get("/api/cua/status")["stops"] == {"everyone": True, "agents": [], "but": ["yams"]}


def test_an_agent_with_no_pane_stays_stopped_and_asks_only_once(gateway):
    robot = Agent(gateway, "robot")
    robot.call("desktop_click", **CLICK)
    assert gateway.ask("Stop!")["summary"].startswith("robot: stopped on the desktop")

    for _ in range(2):
        assert "stopped: " in robot.refused("desktop_click", **CLICK)
    answer(gateway, "robot", "no")
    for _ in range(2):
        assert "said no" in robot.refused("desktop_click", **CLICK)
        assert "said no" in robot.refused("request_help", reason="Please")
    assert (clicks(gateway, "robot"), questions(gateway, "robot")) == (1, 1)

    assert gateway.http.delete("/api/cua/stop").status_code == 204
    robot.call("desktop_click", **CLICK)


def test_turns_that_the_user_did_not_begin_bring_no_new_question(gateway):
    fake, docs = in_a_pane(gateway, "docs")
    gateway.ask("Stop docs.")
    docs.refused("desktop_click", **CLICK)
    answer(gateway, "docs", "no")

    before = len(gateway.events(type="alert", agent="docs", kind="done"))
    Agent(gateway, "friend").call("message_agent", agent="docs", text="Ask again.")
    wait_for(lambda: len(gateway.events(type="alert", agent="docs", kind="done")) > before, fake.screen)
    assert "stopped: " in docs.refused("desktop_click", **CLICK)
    assert questions(gateway, "docs") == 1

    gateway.send("docs", "Try again.")
    docs.refused("desktop_click", **CLICK)
    answer(gateway, "docs", "yes")
    docs.call("desktop_click", **CLICK)


def test_a_stop_outlasts_a_kill_and_a_restart_alone_stops_nobody(gateway):
    _, para = in_a_pane(gateway, "para")
    other = Agent(gateway, "other")
    other.call("desktop_click", **CLICK)
    gateway.post("/api/agents/para/interrupt")
    gateway.kill()
    gateway.start(ready=False)
    assert "stopped: " in para.refused("desktop_click", **CLICK)
    other.call("desktop_click", **CLICK)

    gateway.stop()
    gateway.start(ready=False)
    other.call("desktop_click", **CLICK)
    gateway.post("/api/cua/stop")
    gateway.kill()
    gateway.start(ready=False)
    assert "stopped: " in other.refused("desktop_click", **CLICK)


def test_a_sleep_ends_a_grant_and_every_open_question(display, tmux):
    config = f"[turns]\nfresh_seconds = {SHORTEST_SLEEP}\n[desktop]\nwait_seconds = 60\n{display.toml()}"
    with gateway_for_fakes(tmux, config) as gateway, ThreadPoolExecutor() as pool:
        gateway.tmux = tmux
        _, asking = in_a_pane(gateway, "asking")
        allowed, helped = Agent(gateway, "allowed"), Agent(gateway, "helped")
        first = pool.submit(allowed.call, "desktop_click", **CLICK)
        answer(gateway, "allowed", "yes")
        first.result(PATIENCE)
        waiting = pool.submit(asking.refused, "desktop_click", **CLICK)
        helped.call("request_help", reason="Log in", wait_seconds=0)
        prompt = gateway.agent("asking", state="waiting")["prompt"]

        gateway.process.send_signal(signal.SIGSTOP)
        try:
            body = {"prompt_id": prompt["id"], "choice": "yes"}
            old_yes = pool.submit(gateway.http.post, "/api/agents/asking/answer", json=body)
            time.sleep(SHORTEST_SLEEP + 0.5)
        finally:
            gateway.process.send_signal(signal.SIGCONT)

        assert old_yes.result(PATIENCE).status_code == 409
        assert "withdrawn" in waiting.result(PATIENCE)
        assert [agent["prompt"] for agent in gateway.get("/api/agents")] == [None]
        second = pool.submit(allowed.refused, "desktop_click", **CLICK)
        answer(gateway, "allowed", "no")
        assert "said no" in second.result(PATIENCE)
        assert (clicks(gateway, "allowed"), clicks(gateway, "asking")) == (1, 0)
