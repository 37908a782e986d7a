"""An agent that waits out a limit by itself is reported as waiting, and can be stopped. All are real."""

import re
import time
from contextlib import ExitStack

import pytest

from tests.support.agents import SUBSCRIBER, start_agent
from tests.support.gateway import Gateway
from tests.support.model import ScriptedModel, Step, usage_limit
from tests.support.tmux import PATIENCE, TmuxServer, wait_for

pytestmark = pytest.mark.agents

UNTIL = r"waiting until \d+(:\d\d)?[ap]m"
DRAFT = "half a thought of mine"
# Shorter than most waits for a reset here, which must not count against it.
LIMITS = "[turns]\nanswer_seconds = 30\n"
# Claude Code goes on some time after the reset; 50 s was seen.
LATEST_RESUME = 90


@pytest.fixture(scope="module")
def gateway():
    with TmuxServer() as tmux, ExitStack() as models, Gateway(tmux, LIMITS) as running:

        def start(kind, name, step, **options):
            model = models.enter_context(ScriptedModel())
            model.default = step
            agent = start_agent(kind, tmux, model, name, **options)
            running.agent(name, state="idle", blocked=None)
            return agent

        running.start_agent = start
        yield running


def subscriber(gateway, name, seconds=3600, **options):
    agent = gateway.start_agent("claude", name, Step("Carried on."), env=SUBSCRIBER, **options)
    agent.model.script(lambda _: usage_limit(time.time() + seconds))
    return agent


def waits(gateway, name, words="waiting (until|to retry)"):
    """A note to that agent, once it has met the limit."""
    path = f"/api/turns/{gateway.send(name, 'Fix the parser.', wait=None)['id']}"
    wait_for(
        lambda: (turn := gateway.get(path))["outcome"] or re.search(words, turn["summary"] or ""),
        lambda: gateway.get(path),
    )
    turn = gateway.get(path)
    assert turn["state"] == "watching", turn
    return turn


@pytest.fixture(scope="module", autouse=True)
def soon_reset(gateway):
    """Two notes whose limit ends soon, one of them cancelled. The other tests run while they wait."""
    dropped = subscriber(gateway, "dropped", 10)
    gateway.post(f"/api/turns/{waits(gateway, 'dropped')['id']}/cancel")
    kept = subscriber(gateway, "kept", 10)
    return dropped, kept, waits(gateway, "kept")


def test_a_usage_limit_is_a_wait_until_its_time_which_outlasts_a_restart_and_a_stop_ends(gateway):
    yams = subscriber(gateway, "yams", width=50)
    with gateway.socket(profile="g2") as lens:
        turn = waits(gateway, "yams", UNTIL)
        lens.screen("yams: waiting until")
    gateway.stop()
    gateway.start(ready=False)
    assert "Usage limit reached" in gateway.agent("yams", state="waiting", prompt=None)["detail"]
    assert re.match(f"yams: {UNTIL}", gateway.ask("What is yams doing?")["summary"])
    assert re.match(f"Nobody needs you.*yams is {UNTIL}", gateway.ask("Who needs me?")["summary"])
    held = waits_behind(gateway, "yams")
    assert gateway.post(f"/api/turns/{held['id']}/cancel")["delivered"] is False
    assert gateway.get(f"/api/turns/{turn['id']}")["state"] == "watching"

    # Claude Code ignores Escape here unless its box is empty.
    yams.type(DRAFT)
    gateway.agent("yams", draft=DRAFT)
    assert gateway.ask("Stop yams.")["summary"] == "yams: stopped"
    assert gateway.turn(turn, state="ended")["outcome"] == "cancelled"
    gateway.agent("yams", state="idle", draft=DRAFT)
    assert "Automatic continue cancelled" in yams.screen()
    assert gateway.events(type="alert", agent="yams") == []
    assert len(gateway.events(turn=turn["id"], awaiting="limit")) == 1


def waits_behind(gateway, name):
    held = gateway.send(name, "And the docs.", wait=None)
    path = f"/api/turns/{held['id']}"
    wait_for(lambda: re.search(f"note held: it is {UNTIL}", gateway.get(path)["summary"] or ""))
    return held


@pytest.mark.parametrize(
    ("kind", "status"), [("claude", 429), ("codex", 500), ("gemini", 429), ("opencode", 429)]
)
def test_a_request_that_is_being_retried_is_a_wait_and_a_cancel_ends_it(gateway, kind, status):
    failing = Step(
        "Slow down. Please retry in 20s.",
        status=status,
        headers={"retry-after": "20"} if status == 429 else {},
    )
    agent = gateway.start_agent(kind, kind, failing)
    turn = waits(gateway, kind)

    gateway.post(f"/api/turns/{turn['id']}/cancel")
    gateway.agent(kind, state="idle", draft=None)
    assert not re.search("(?i)retrying|reconnecting.*esc", agent.screen())
    assert gateway.events(type="alert", agent=kind) == []
    agent.kill()


def test_at_the_reset_a_note_gets_its_answer_and_a_cancelled_one_does_not_run(gateway, soon_reset):
    dropped, kept, turn = soon_reset
    wait_for(lambda: len(kept.model.requests) == 2, kept.screen, LATEST_RESUME + PATIENCE)

    assert gateway.turn(turn, state="ended")["reply"] == "Carried on."
    assert "Automatic continue cancelled" in dropped.screen()
    assert len(dropped.model.requests) == 1
    assert [gateway.events(type="alert", agent=name) for name in ("kept", "dropped")] == [[], []]
