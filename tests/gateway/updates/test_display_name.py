from gateway.journal.journal import Journal
from gateway.updates.display_name import DisplayName


async def test_the_later_change_holds_whether_on_a_page_or_in_the_file(tmp_path):
    journal = Journal(tmp_path / "journal")
    await journal.open()
    await DisplayName(journal, tmp_path, "murmux").change("Jarvis")
    await journal.close()

    after_restarts = [DisplayName(journal, tmp_path, name).name for name in ("murmux", "Friday", "murmux")]

    assert after_restarts == ["Jarvis", "Friday", "murmux"]
