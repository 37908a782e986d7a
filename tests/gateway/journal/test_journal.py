import asyncio
import sqlite3

import pytest

from gateway.base.errors import Unavailable
from gateway.journal.journal import RECENT_EVENTS, Journal
from gateway.journal.migrations import STEPS, migrate
from gateway.protocol.events import AgentChanged, DeliveryStarted, TurnAccepted, TurnRouted
from gateway.protocol.records import TurnInternals, TurnState
from gateway.turns.ledger import Ledger


@pytest.fixture
async def journal(tmp_path):
    opened = Journal(tmp_path / "journal.sqlite3")
    await opened.open()
    yield opened
    await opened.close()


def changes(count):
    return [AgentChanged(agent=f"agent{number}", state="idle") for number in range(count)]


@pytest.mark.parametrize("cursor", [0, 99, 100, 101, RECENT_EVENTS + 99, RECENT_EVENTS + 100])
async def test_a_replay_from_any_cursor_runs_into_the_live_stream_without_a_gap(journal, cursor):
    await journal.announce(*changes(RECENT_EVENTS + 100))
    last, seen = RECENT_EVENTS + 120, []

    async def follow():
        async for batch in journal.follow(cursor, None):
            seen.extend(event.seq for event in batch)
            if seen[-1] == last:
                return

    await asyncio.gather(follow(), *(journal.announce(event) for event in changes(20)))

    assert seen == list(range(cursor + 1, last + 1))


async def test_a_failed_write_stores_neither_the_state_nor_its_event(journal):
    ledger = Ledger(journal)
    await ledger.accept("t", TurnAccepted(text="hello"), TurnInternals(fingerprint="f"), None, None)
    await ledger.record("t", TurnRouted(intent="send", agent="yams", reason="named"))
    refuse = "CREATE TRIGGER full BEFORE UPDATE ON turns BEGIN SELECT RAISE(ABORT, 'disk is full'); END"
    await journal.use(lambda store: store._db.execute(refuse))

    with pytest.raises(Unavailable, match="disk is full"):
        await ledger.record("t", DeliveryStarted())

    assert (await ledger.get("t")).state is TurnState.QUEUED
    assert journal.last_seq == await journal.use(lambda store: store.last_seq()) == 2


def test_a_later_step_upgrades_a_journal_and_keeps_its_rows():
    db = sqlite3.connect(":memory:")
    migrate(db)
    with db:
        db.execute("INSERT INTO events VALUES (1, NULL, '{}')")

    migrate(db, [*STEPS, "ALTER TABLE events ADD COLUMN note TEXT"])

    assert db.execute("SELECT seq, note FROM events").fetchall() == [(1, None)]
    with pytest.raises(Unavailable, match="upgrade murmux"):
        migrate(db)


def test_a_step_that_fails_halfway_changes_nothing():
    db = sqlite3.connect(":memory:")
    migrate(db)

    with pytest.raises(sqlite3.Error):
        migrate(db, [*STEPS, "DROP TABLE events; DROP TABLE missing"])

    assert db.execute("PRAGMA user_version").fetchone() == (len(STEPS),)
    assert db.execute("SELECT count(*) FROM events").fetchone() == (0,)


async def test_a_file_that_is_no_journal_is_named_and_left_alone(tmp_path):
    path = tmp_path / "journal.sqlite3"
    path.write_text("my notes " * 100)

    with pytest.raises(Unavailable, match=r"journal\.sqlite3 failed: file is not a database"):
        await Journal(path).open()

    assert path.read_text() == "my notes " * 100
