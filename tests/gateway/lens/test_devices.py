from gateway.journal.journal import Journal
from gateway.lens.devices import Devices


def test_a_cancel_may_overlap_the_turns_own_ending(tmp_path):
    devices = Devices(Journal(tmp_path / "journal.sqlite3"), None, 300)

    with devices.replying("turn", None), devices.replying("turn", None):
        assert "turn" in devices._replies

    assert not devices._replies
