import pytest

from gateway.base.errors import Conflict
from gateway.mcp.allowance import Allowance
from tests.support.gateway import TOKEN
from tests.support.mcp import Agent
from tests.support.tmux import wait_for


def test_only_an_agents_token_reaches_the_tools_and_it_reaches_nothing_else(practice):
    yams = Agent(practice, "yams")
    names = {"send_message", "show_text", "message_agent"} | {
        f"memory_{verb}" for verb in ("save", "search", "update", "forget")
    }
    assert names <= yams.tools().keys()

    def status(method, path, token):
        return practice.http.request(method, path, headers={"Authorization": f"Bearer {token}"}).status_code

    assert [status("POST", "/mcp", token) for token in ("wrong", TOKEN)] == [401, 403]
    assert status("GET", "/mcp", yams.token) == 405
    assert status("GET", "/api/memories", yams.token) == 403


def test_an_agent_sees_and_changes_only_its_own_and_shared_memories(practice):
    yams, docs = Agent(practice, "yams"), Agent(practice, "docs")
    own = yams.call("memory_save", text="The key is in vault-7", scope="private")
    shared = yams.call("memory_save", text="The key is in vault-8")
    assert (own["scope"], own["source"]["name"], shared["neighbours"]) == ("yams", "yams", [])
    assert [found["id"] for found in docs.call("memory_search", query="key")["memories"]] == [shared["id"]]
    assert "scope is" in docs.refused("memory_save", text="planted", scope="yams")
    assert "no memory" in docs.refused("memory_update", id=own["id"], text="changed")
    assert "no memory" in docs.refused("memory_forget", id=own["id"])
    assert "empty" in docs.refused("memory_save", text=" ")

    assert docs.call("memory_update", id=shared["id"], text="The key is in vault-9")["revision"] == 2
    practice.http.patch(f"/api/memories/{own['id']}", json={"pinned": True})
    assert "pinned" in yams.refused("memory_forget", id=own["id"])
    yams.call("memory_forget", id=shared["id"])
    wait_for(
        lambda: practice.events(type="alert", text="yams: deleted a memory that docs saved"), "the notice"
    )
    practice.http.delete(f"/api/memories/{own['id']}")
    assert practice.get("/api/memories") == []


def test_a_message_reaches_the_lens_under_its_senders_name(practice):
    with practice.socket(profile="g2") as lens:
        Agent(practice, "docs").call("send_message", text="Build is green — shipping")
        lens.screen("docs: Build is green")


def test_a_refused_call_shows_nothing(practice):
    yams, before = Agent(practice, "yams"), len(practice.events(type="alert"))
    assert "send_message" in yams.refused("show_text", text="no turn is open")
    assert "limit" in yams.refused("show_text", text="x" * 1001)
    assert "control" in yams.refused("send_message", text="\x1b[2J")
    practice.ask("Mute yams.")
    assert "muted" in yams.refused("send_message", text="hello")
    practice.ask("Unmute.")
    yams.call("send_message", text="the only one")
    wait_for(lambda: practice.events(type="alert", text="yams: the only one"), "the message")
    assert len(practice.events(type="alert")) == before + 1
    assert practice.events(type="turn.excerpt") == []


def test_mail_needs_another_running_agent_leaves_a_draft_alone_and_is_limited(practice):
    yams, pane = Agent(practice, "yams"), practice.panes["docs"]
    assert "no agent is named nobody" in yams.refused("message_agent", agent="nobody", text="hello")
    assert "is you" in yams.refused("message_agent", agent="YAMS", text="hello")
    practice.tmux.paste(pane, "half a thought")
    practice.agent("docs", draft="half a thought")
    for number in range(6):
        yams.call("message_agent", agent="docs", text=f"letter {number}")
    assert "at most 6" in yams.refused("message_agent", agent="docs", text="one too many")
    assert "letter" not in practice.tmux.screen(pane)
    practice.tmux.keys(pane, "C-u")
    practice.tmux.wait_for_text(pane, "Message from yams")
    practice.tmux.run("kill-pane", "-t", pane)
    wait_for(lambda: len(practice.events(type="mail.ended")) == 6, "every letter's outcome")
    assert practice.events(type="mail.ended")[-1]["outcome"] == "failed"


def test_an_allowance_returns_with_time_and_is_each_agents_own():
    allowance = Allowance("things", 2, 10)
    for agent, now in (("a", 0), ("A", 1), ("b", 2)):
        allowance.spend(agent, now)
    with pytest.raises(Conflict, match="in 7 s"):
        allowance.spend("a", 3)
    allowance.spend("a", 10)
