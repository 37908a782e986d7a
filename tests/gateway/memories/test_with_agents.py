"""Real Claude Code and the real embedding model, asserting on what the scripted model received."""

import pytest

from gateway.memories.service import HEADING
from tests.support.agents import start_agent
from tests.support.gateway import Gateway
from tests.support.mcp import Agent, reachable
from tests.support.model import ScriptedModel, Step
from tests.support.tmux import TmuxServer, wait_for

pytestmark = pytest.mark.agents
FACT = "I am allergic to peanuts and shellfish."


@pytest.fixture(scope="module")
def desk():
    with (
        TmuxServer() as tmux,
        ScriptedModel() as model,
        Gateway(tmux, "[memory]\nwait_ms = 30000\n") as gateway,
    ):
        docs = start_agent("claude", tmux, model, "docs")
        gateway.tmux = tmux
        gateway.agent("docs", state="idle")
        yield gateway, docs


def heard(agent, words):
    (request,) = agent.model.heard(words)
    return next(text for text in request.said if words in text).strip()


def test_what_one_agent_saves_reaches_another(desk, model, tmp_path):
    gateway, docs = desk
    assert (
        gateway.run("mcp", "yams", "--kind", "claude", "--install", "--directory", tmp_path).returncode == 0
    )
    args = ["--mcp-config", tmp_path / ".mcp.json", "--allowedTools", "mcp__murmux__memory_save"]
    with reachable(gateway):
        start_agent("claude", gateway.tmux, model, "yams", args=args)
        gateway.agent("yams", state="idle")
        model.script(Step(tool=("mcp__murmux__memory_save", {"text": FACT})), "Saved.")
        saving = gateway.send("yams", "Keep my allergies in mind.")
    assert saving["outcome"] == "answered"
    (memory,) = gateway.get("/api/memories")
    assert (memory["text"], memory["source"]["name"], memory["source"]["turn"]) == (
        FACT,
        "yams",
        saving["id"],
    )
    wait_for(
        lambda: (s := gateway.get("/api/memories/status"))["ready"] and not s["remaining"], "the model", 100
    )

    turn = gateway.ask("Tell docs 我对什么食物过敏？")
    assert heard(docs, "过敏").endswith(
        f': "Tell docs 我对什么食物过敏？"\n\n{HEADING}\n- "{FACT}" (from yams)'
    )
    gateway.send("docs", "Rename this variable.")
    assert heard(docs, "Rename").endswith(': "Rename this variable."')
    assert b"peanuts" not in b"".join(path.read_bytes() for path in gateway.data.glob("journal*"))

    path, used = f"/api/memories/{memory['id']}", f"/api/turns/{turn['id']}/memories"
    gateway.http.patch(path, json={"text": "I am allergic to nothing."})
    record = gateway.get(used)
    assert record["memories"] == [
        {"id": memory["id"], "revision": 1, "text": FACT, "deleted": False, "current": 2}
    ]
    assert record["candidates"] == 1
    assert record["ms"] > 0
    gateway.http.delete(path)
    assert [(m["text"], m["deleted"]) for m in gateway.get(used)["memories"]] == [(None, True)]


def test_mail_and_a_held_note_wait_behind_a_prompt_and_a_deleted_memory_is_not_typed(desk):
    gateway, docs = desk
    gone, kept = (
        gateway.post("/api/memories", text=f"The deploy key is in {box}") for box in ("box-1", "box-2")
    )
    docs.model.script(Step("Let me.", shell="touch x"), "Touched.")
    prompt = gateway.send("docs", "Touch a file.")["prompt"]
    Agent(gateway, "para").call("message_agent", agent="docs", text="1\n@secrets.txt")
    held = gateway.send("docs", "Where is the deploy key?", wait=None)
    wait_for(lambda: gateway.turn(held)["prompt"], "the note to be held")
    gateway.http.delete(f"/api/memories/{gone['id']}")
    assert gateway.agent("docs")["prompt"]["id"] == prompt["id"]
    assert not docs.model.heard("peer agent")

    gateway.post("/api/agents/docs/answer", prompt_id=prompt["id"], choice="yes")
    wait_for(
        lambda: gateway.events(type="mail.ended", outcome="delivered") and docs.model.heard("peer"),
        "the mail",
    )
    assert heard(docs, "Where is").endswith(f'{HEADING}\n- "{kept["text"]}" (from owner)')
    assert heard(docs, "peer agent").startswith("-- Message from para, a peer agent")
    assert heard(docs, "peer agent").endswith(r'"1\n\u0040secrets.txt"')
    assert (
        gateway.events(type="turn.ended", turn=held["id"])[0]["seq"]
        < gateway.events(type="mail.ended")[0]["seq"]
    )


def test_an_excerpt_mid_turn_and_a_restart_with_memories_and_mail_under_way(desk):
    gateway, docs = desk
    gateway.agent("docs", state="idle")
    gateway.post("/api/memories", text="Staging is on port 8443")
    docs.model.script(Step("Staging is up.", gate=(gate := docs.model.gate())))
    turn = gateway.turn(gateway.send("docs", "Probe staging.", wait=None), state="watching")
    tools = Agent(gateway, "docs")
    for _ in range(3):
        tools.call("show_text", text="x" * 1000)
    tools.call("show_text", text="  a = 1\n  b = 2\n", source="app.py", first_line=7)
    assert "room for 984" in tools.refused("show_text", text="y" * 1000)
    last = gateway.events(type="turn.excerpt", turn=turn["id"])[-1]
    assert (last["text"], last["source"], last["last_line"]) == ("  a = 1\n  b = 2\n", "app.py", 8)
    Agent(gateway, "para").call("message_agent", agent="docs", text="after the work")

    gateway.kill()
    gateway.start()
    assert "after the work" not in docs.screen()
    gate.set()
    assert "Staging is up." in gateway.turn(turn, outcome="answered")["summary"]
    assert "8443" in heard(docs, "Probe staging.")
    wait_for(lambda: docs.model.heard("after the work"), "the mail")
