"""Records what format 1 kept in files beside the journal: `python -m tests.compatibility.record_side_files`.

It runs the code of that commit, so it needs the repository's history.
"""

import io
import json
import shutil
import subprocess
import tarfile
from pathlib import Path

from tests.compatibility.record import CONFIG, RELEASES, contents, finish, use
from tests.support.gateway import TOKEN, Gateway, start_practice_agents
from tests.support.mcp import Agent
from tests.support.tmux import TmuxServer, wait_for

RELEASE = "2e68a5f"
FOLDER = RELEASES / f"0.1.0+{RELEASE}"


def gateway_of(commit, tmux, config):
    source = Path(tmux.folder) / commit
    archive = subprocess.run(["git", "archive", commit], capture_output=True, check=True, timeout=60).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(source, filter="data")
    gateway = Gateway(tmux, config, env={"MURMUX_TOKEN": "", "PYTHONPATH": str(source)})
    profiles = gateway.folder / "murmux" / "profiles"
    shutil.copytree(source / "gateway" / "demo" / "profiles", profiles, dirs_exist_ok=True)
    gateway.data.mkdir()
    (gateway.data / "token").write_text(f"{TOKEN}\n")
    return gateway


def record_release(tmux):
    """It ends in a kill, with two letters waiting and a third being typed."""
    panes = start_practice_agents(tmux, "yams", "docs", "notes")
    with gateway_of(RELEASE, tmux, CONFIG) as gateway:
        tokens, sender = use(gateway, tmux, panes), Agent(gateway, "robot")
        gateway.http.put("/api/page/name", json={"name": "Järvis"}).raise_for_status()
        for text in ("The schema changed.", "Grüße: 你好\nA second line."):
            sender.call("message_agent", agent="docs", text=text)
        expected = {"tokens": tokens} | contents(gateway)
        sender.call("message_agent", agent="notes", text="This one was cut off.")
        mail = gateway.data / "mail.json"
        wait_for(lambda: b'"started":true' in mail.read_bytes(), "the typing to start")
        gateway.kill()
    assert [letter["started"] for letter in json.loads(mail.read_bytes()).values()] == [False, False, True]
    shutil.rmtree(FOLDER, ignore_errors=True)
    shutil.copytree(gateway.data, FOLDER / "data", ignore=shutil.ignore_patterns("lock", "url"))
    finish(FOLDER, expected)


if __name__ == "__main__":
    with TmuxServer() as server:
        record_release(server)
