"""Mail and the display name, as format 1 left them, move into the journal."""

import asyncio
import itertools
import json
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from gateway.demo.fleet import PROFILES
from gateway.journal.records import ChosenName, StateKey
from gateway.journal.store import Store
from relay import load_profiles
from tests.compatibility.record_side_files import FOLDER
from tests.support.gateway import Gateway, start_practice_agents
from tests.support.relaying import Watching
from tests.support.tmux import PATIENCE, wait_for

MAIL, NAME = FOLDER / "data" / "mail.json", FOLDER / "data" / "display-name.json"
LETTERS = json.loads(MAIL.read_bytes())
WHOLE = {
    MAIL.name: list(LETTERS.values()),
    NAME.name: ChosenName(name="Järvis", replaced="murmux"),
}
DAMAGES = {
    "cut short": (lambda content: content[:-3], "truncated"),
    "empty": (lambda content: b"", "truncated"),
    "zeroed": (lambda content: bytes(len(content)), "malformed"),
    "another shape": (lambda content: b"7", "got `int`"),
    "another encoding": (lambda content: content.decode().encode("utf-16"), "'utf-8' codec"),
}


def old_data(folder):
    shutil.copytree(FOLDER / "data", folder)
    return folder


@pytest.fixture
def data(tmp_path):
    return old_data(tmp_path / "data")


@pytest.fixture
def gateway(tmux):
    """Not yet started."""
    gateway = Gateway(tmux)
    old_data(gateway.data)
    return gateway


def opened(data):
    """What the journal holds of each file, and its complaints."""
    with closing(Store(data / "journal.sqlite3")) as store:
        return {
            MAIL.name: msgspec.to_builtins(store.letters()) or None,
            NAME.name: store.state(StateKey.DISPLAY_NAME, ChosenName),
        }, list(store.unmoved.values())


def side_files(data):
    return {path.name for path in data.iterdir() if path.suffix in (".json", ".partial")}


def old_rows(data):
    with closing(sqlite3.connect(data / "journal.sqlite3")) as db:
        tables = ("turns", "events", "recordings", "tokens")
        return [db.execute(f"SELECT * FROM {table}").fetchall() for table in tables]


async def pane_ids(tmux, names):
    async with Watching(tmux.socket, profiles=load_profiles(PROFILES)) as relay:
        return {name: (await relay.agent(name)).pane for name in names}


def test_the_recorded_data_is_of_format_1(data):
    with closing(sqlite3.connect(data / "journal.sqlite3")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
    assert [letter["started"] for letter in LETTERS.values()] == [False, False, True]


def test_a_kill_at_any_step_of_the_migration_loses_and_doubles_nothing(data, tmp_path):
    before, killed_at = old_rows(data), []
    for step in itertools.count(1):
        folder = old_data(tmp_path / str(step))
        run = subprocess.run(
            [
                sys.executable,
                "-m",
                "tests.compatibility.killed_opening",
                folder / "journal.sqlite3",
                str(step),
            ],
            cwd=Path(__file__).parents[2],
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert run.returncode in (0, -signal.SIGKILL), run.stderr

        assert opened(folder) == (WHOLE, []), run.stdout
        assert (old_rows(folder), side_files(folder)) == (before, set()), run.stdout
        if run.returncode == 0:
            break
        killed_at.append(run.stdout)

    for moment in (
        "CREATE TABLE state",
        "A second line",
        "COMMIT",
        "remove mail.json",
        f"remove {NAME.name}",
    ):
        assert any(moment in step for step in killed_at)


def test_a_file_that_outlives_its_move_is_not_moved_again(data):
    with closing(Store(data / "journal.sqlite3")) as store:
        store.write([], None, None, lambda store: store.remove_letter(store.letters()[0]))
    shutil.copy(MAIL, data)

    assert opened(data)[0][MAIL.name] == WHOLE[MAIL.name][1:]
    assert side_files(data) == set()


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("name", WHOLE)
def test_a_damaged_file_is_named_and_kept_and_moves_once_it_is_mended(data, name, damage):
    spoil, cause = DAMAGES[damage]
    path = data / name
    sound = path.read_bytes()
    path.write_bytes(spoil(sound))

    for _start in range(2):
        held, (complaint,) = opened(data)
        assert held == WHOLE | {name: None}
        assert str(path) in complaint
        assert cause in complaint
        assert path.read_bytes() == spoil(sound)

    # As some editors save it.
    path.write_text(sound.decode().replace(",", ",\r\n") + "\r\n", encoding="utf-8-sig")
    assert opened(data) == (WHOLE, [])
    assert side_files(data) == set()


def test_a_file_that_cannot_be_opened_is_named(data):
    (data / MAIL.name).unlink()
    (data / MAIL.name).mkdir()

    (complaint,) = opened(data)[1]

    assert "mail.json into the journal (Is a directory)" in complaint


def test_the_gateway_goes_on_with_the_old_name_and_mail(tmux, gateway):
    panes = start_practice_agents(tmux, "docs", "notes")
    ids = asyncio.run(pane_ids(tmux, panes))
    # The recorded panes have gone and the letters' time is up, so those two fields are renewed.
    letters = {key: old | {"pane": ids[old["agent"]], "at": time.time()} for key, old in LETTERS.items()}
    (gateway.data / MAIL.name).write_text(json.dumps(letters))

    with gateway:
        wait_for(lambda: len(gateway.events(type="mail.ended")) == 3, gateway.events)
        gateway.kill()
        gateway.start()

        ended = [(event["mail"], event["outcome"]) for event in gateway.events(type="mail.ended")]
        first, second, cut_off = LETTERS
        assert (cut_off, "uncertain") in ended
        assert [end for end in ended if end[0] != cut_off] == [(first, "delivered"), (second, "delivered")]
        assert [tmux.screen(pane).count("> -- Message from robot") for pane in panes.values()] == [2, 0]
        assert gateway.get("/api/page")["name"] == "Järvis"
        assert gateway.get("/health")["problems"] == {}
        assert side_files(gateway.data) == set()


def test_the_gateway_starts_with_damaged_files_and_says_so(tmux, gateway):
    start_practice_agents(tmux, "yams")
    for name in WHOLE:
        (gateway.data / name).write_bytes((gateway.data / name).read_bytes()[:-3])

    with gateway:
        told = gateway.run("agents")
        for name in WHOLE:
            message = f"{name} into the journal (Input data was truncated): mend or delete it"
            assert message in gateway.log.read_text()
            assert message in told.stdout + told.stderr

        gateway.http.put("/api/page/name", json={"name": "Friday"}).raise_for_status()
        gateway.stop()
        shutil.copy(NAME, gateway.data)
        gateway.start()

        # What was chosen meanwhile is later than what the mended file says.
        assert gateway.get("/api/page")["name"] == "Friday"
        assert list(gateway.get("/health")["problems"]) == ["old_mail"]
