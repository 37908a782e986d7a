"""Records this release: `python -m tests.compatibility.record`.

It writes the public surface, and a small data directory that every later release must open.
"""

import argparse
import json
import shutil
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from tests.compatibility import surface
from tests.support.gateway import TOKEN, Gateway, start_practice_agents
from tests.support.tmux import TmuxServer, wait_for

RELEASES = Path(__file__).with_name("releases")
HOLDERS = {"device": "phone", "agent": "yams"}
CONFIG = """\
owner = "the owner"
default_agent = "docs"

[server]
max_connections = 50

[speech]
model = "tiny"
vocabulary = ["pytest"]

[agents.yams]
aliases = ["potatoes"]
concise = true

[turns]
fresh_seconds = 1

[desktop]
enabled = false

[memory]
model = ""

[hud.profiles.monocle]
width = 24
lines = 4
"""


def contents(gateway):
    """What the API says is stored."""
    memories = gateway.get("/api/memories")
    return {
        "turns": gateway.get("/api/turns"),
        "holders": gateway.get("/api/tokens"),
        "memories": memories,
        "histories": {
            memory["id"]: gateway.get(f"/api/memories/{memory['id']}/history") for memory in memories
        },
        "events": gateway.events(),
    }


def use(gateway, tmux, panes):
    """Leaves one of each thing in the data directory, and returns the tokens."""
    for name in panes:
        gateway.agent(name, state="idle")
    tokens = {role: gateway.post("/api/tokens", **{role: name}) for role, name in HOLDERS.items()}
    gateway.http.delete(f"/api/tokens/{(revoked := gateway.post('/api/tokens', device='lost'))['id']}")

    memory = gateway.post("/api/memories", text="The staging database is on port 5432.", scope="yams")
    correction = {"text": "The staging database is on port 6543."}
    gateway.http.patch(f"/api/memories/{memory['id']}", json=correction).raise_for_status()
    gateway.post("/api/memories", text="Antworte kurz, und grüß höflich.", pinned=True)

    tmux.keys(panes["yams"], "half a thought")
    gateway.agent("yams", draft="half a thought")
    answered = gateway.ask("Tell yams to check the staging database port.", id="answered")
    gateway.turn(answered, outcome="answered", draft="half a thought")

    tmux.keys(panes["docs"], "commit", "Enter")
    gateway.agent("docs", state="waiting")
    gateway.post(f"/api/turns/{gateway.send('docs', 'Never mind.', None, id='cancelled')['id']}/cancel")
    gateway.send("docs", "Wait for the prompt.", None, id="held")
    wait_for(lambda: gateway.get("/api/turns/held")["summary"])
    gateway.ask("Tell Zebulon to rerun the tests.", id="kept")
    gateway.turn({"id": "kept"}, state="needs_input")
    return {role: issued["token"] for role, issued in (tokens | {"revoked": revoked}).items()}


def record_data(folder):
    with TmuxServer() as tmux:
        panes = start_practice_agents(tmux, "yams", "docs")
        gateway = Gateway(tmux, CONFIG, env={"MURMUX_TOKEN": ""})
        gateway.data.mkdir()
        (gateway.data / "token").write_text(f"{TOKEN}\n")
        with gateway:
            expected = {"tokens": use(gateway, tmux, panes)} | contents(gateway)
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(gateway.data, folder / "data", ignore=shutil.ignore_patterns("lock"))
    finish(folder, expected)


def finish(folder, expected):
    for database in folder.rglob("*.sqlite3"):
        with closing(sqlite3.connect(database)) as connection:
            # Small pages keep the repository small.
            connection.executescript(
                "PRAGMA journal_mode = DELETE; PRAGMA page_size = 1024; VACUUM; PRAGMA journal_mode = WAL"
            )
    (folder / "config.toml").write_text(CONFIG)
    write_json(folder / "expected.json", expected)


def write_json(path, value):
    path.write_text(json.dumps(value, indent=1, sort_keys=True) + "\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replace-data", action="store_true", help="record this version's data again")
    parser.add_argument("--allow-breaking", action="store_true", help="accept changes that break clients")
    given = parser.parse_args()

    now = surface.current()
    if surface.SNAPSHOT.exists() and not given.allow_breaking:
        changes = surface.breaking_changes(json.loads(surface.SNAPSHOT.read_text()), now)
        if changes:
            raise SystemExit("\n".join([*changes, "Undo these changes, or pass --allow-breaking."]))
    write_json(surface.SNAPSHOT, now)
    print(f"Wrote {surface.SNAPSHOT}")

    folder = RELEASES / version("murmux")
    if folder.exists() and not given.replace_data:
        print(f"Kept {folder}; --replace-data records it again")
    else:
        record_data(folder)
        print(f"Wrote {folder}")


if __name__ == "__main__":
    main()
