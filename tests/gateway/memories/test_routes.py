import json

import pytest

from tests.support.gateway import Gateway, start_practice_agents


def test_save_find_correct_and_delete(gateway):
    replies = [
        gateway.http.post("/api/memories", json={"text": "Staging is on 8443", "scope": "Yams"}) for _ in "12"
    ]
    assert [reply.status_code for reply in replies] == [201, 200]
    path = f"/api/memories/{(memory_id := replies[0].json()['id'])}"
    assert (
        gateway.get("/api/memories/recall", q="Tell yams to test staging", scope="yams")[0]["id"] == memory_id
    )
    assert gateway.get("/api/memories/recall", q="staging", scope="docs") == []
    assert gateway.get("/api/memories", q="staging")[0]["score"] > 0
    assert gateway.get("/api/memories/scopes") == [{"scope": "yams", "count": 1}]

    assert gateway.http.patch(path, json={"text": "Staging is on 9443"}).json()["revision"] == 2
    assert gateway.http.patch(path, json={"text": "late", "revision": 1}).status_code == 409
    assert [past["revision"] for past in gateway.get(f"{path}/history")] == [1, 2]
    assert gateway.http.delete(path).status_code == 204
    assert gateway.http.get(path).json()["error"]["code"] == "no_such_memory"
    assert [e.get("deleted") for e in gateway.events(type="memory.changed", memory=memory_id)] == [
        None
    ] * 3 + [True]


@pytest.mark.parametrize(
    "body", [{}, {"text": " "}, {"text": "a\x1b"}, {"text": "a", "scope": ""}, {"text": 1}]
)
def test_bad_input_is_400(gateway, body):
    assert gateway.http.post("/api/memories", json=body).status_code == 400


def test_the_command(gateway, tmp_path):
    def memory(*args, **options):
        done = gateway.run("memory", *args, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    memory_id = memory("add", "Staging is on 8443", "--agent", "yams", "--source", "wiki").split()[0]
    assert memory("label", "wiki", "Team wiki") == "wiki  1  Team wiki\n"
    assert 'from wiki "Team wiki"' in memory("recall", "staging", "--agent", "yams")
    memory("edit", memory_id, "Staging is on 9443")
    assert "pinned" in memory("pin", memory_id)
    assert "8443" in memory("show", memory_id)
    memory("export", tmp_path / "all.jsonl")
    assert gateway.run("memory", "forget", memory_id, input="n\n").returncode == 1
    memory("forget", memory_id, input="y\n")
    assert memory("list") == "No memories.\n"
    assert memory("import", tmp_path / "all.jsonl").startswith("Added 1;")
    assert json.loads(memory("search", "9443", "--json"))[0]["revision"] == 2
    assert memory("status") == "Ready: 1 indexed, 0 remaining.\n"
    assert "there is no memory" in gateway.run("memory", "show", "nothing").stderr


@pytest.mark.parametrize("fault", ["off", "unattached", "damaged"])
def test_notes_go_without_memories(tmux, fault):
    pane = start_practice_agents(tmux, "yams")["yams"]
    setting = {"off": "enabled = false", "unattached": "attach = false", "damaged": ""}[fault]
    gateway = Gateway(tmux, f'[memory]\nmodel = ""\n{setting}\n')
    if fault == "damaged":
        (gateway.data / "memory").mkdir(parents=True)
        (gateway.data / "memory" / "memory.sqlite3").write_text("junk" * 500)
    with gateway:
        gateway.agent("yams", state="idle")
        saved = gateway.http.post("/api/memories", json={"text": "Staging is on 8443"})
        assert saved.status_code == (201 if fault == "unattached" else 503)
        status = gateway.get("/api/memories/status")
        assert (status["enabled"], bool(status["error"])) == (fault != "off", fault == "damaged")
        assert gateway.send("yams", "staging")["outcome"] == "answered"
        assert "8443" not in tmux.screen(pane)
