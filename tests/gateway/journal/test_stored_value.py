import sqlite3
from contextlib import closing

import pytest

from gateway.base.errors import Conflict
from gateway.journal.journal import Journal
from gateway.journal.records import StateKey, Stops
from gateway.journal.stored_value import StoredValue
from gateway.protocol.events import NameChanged

EVERYONE = Stops(everyone=True)


@pytest.fixture
async def journal(tmp_path):
    opened = Journal(tmp_path / "journal.sqlite3")
    await opened.open()
    yield opened
    await opened.close()


def edit(tmp_path, statement):
    with closing(sqlite3.connect(tmp_path / "journal.sqlite3")) as db, db:
        db.execute(statement)


async def load(journal, on_failure=pytest.fail):
    stops = StoredValue(journal, StateKey.DESKTOP_STOPS, Stops(), on_failure)
    await stops.load(if_unreadable=EVERYONE)
    return stops


async def test_the_last_of_several_changes_is_stored(journal):
    stops = await load(journal)
    assert stops.value == Stops()
    for name in ("yams", "docs"):
        stops.change(stops.value.stopping(name))
    await stops.saved()

    assert (await load(journal)).value == Stops(agents=frozenset({"yams", "docs"}))


async def test_an_unreadable_value_has_a_stand_in_until_it_is_changed(journal, tmp_path):
    edit(tmp_path, """INSERT INTO state VALUES ('desktop_stops', '{"agents": ["ya')""")
    stops = await load(journal)
    assert stops.value == EVERYONE

    stops.change(Stops())
    await stops.saved()
    assert (await load(journal)).value == Stops()


async def test_a_change_that_cannot_be_stored_holds_and_is_reported(journal, tmp_path):
    failures = []
    stops = await load(journal, failures.append)
    edit(tmp_path, "CREATE TRIGGER no_room BEFORE INSERT ON state BEGIN SELECT RAISE(FAIL, 'no room'); END")

    stops.change(Stops().stopping("Yams"))
    await stops.saved()

    assert (stops.value.holds("YAMS"), stops.value.holds("docs")) == (True, False)
    (failure,) = failures
    assert "no room" in str(failure)


async def test_a_change_that_fails_leaves_neither_itself_nor_its_event(journal):
    def change(store):
        store.put_state(StateKey.DESKTOP_STOPS, EVERYONE)
        raise Conflict("refused", "refused")

    with pytest.raises(Conflict):
        await journal.change(change, NameChanged(text="Jarvis"))

    assert ((await load(journal)).value, journal.last_seq) == (Stops(), 0)
