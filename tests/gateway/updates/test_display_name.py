from gateway.journal.journal import Journal
from gateway.updates.display_name import DisplayName


async def test_the_later_change_holds_whether_on_a_page_or_in_the_file(tmp_path):
    async def start(configured, change=None):
        journal = Journal(tmp_path / "journal")
        await journal.open()
        display_name = DisplayName(journal, configured)
        await display_name.load()
        if change:
            await display_name.change(change)
        await journal.close()
        return display_name.name

    assert await start("murmux", change="Jarvis") == "Jarvis"
    assert [await start(name) for name in ("murmux", "Friday", "murmux")] == ["Jarvis", "Friday", "murmux"]
