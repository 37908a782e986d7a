"""The name that pages show for the product."""

from gateway.journal.journal import Journal
from gateway.journal.records import ChosenName, StateKey
from gateway.protocol.events import Event, NameChanged
from gateway.protocol.records import Turn


class DisplayName:
    """It can be changed in the configuration file or on a page, and the later change holds."""

    def __init__(self, journal: Journal, configured: str) -> None:
        self._journal = journal
        self.name = self._configured = configured
        journal.listen(self._hear)

    async def load(self) -> None:
        chosen = await self._journal.use(lambda store: store.state(StateKey.DISPLAY_NAME, ChosenName))
        if chosen is None:
            return
        if chosen.replaced == self._configured:
            self.name = chosen.name
        else:
            await self._journal.change(lambda store: store.remove_state(StateKey.DISPLAY_NAME))

    async def change(self, name: str) -> None:
        chosen = ChosenName(name=name, replaced=self._configured)
        await self._journal.change(
            lambda store: store.put_state(StateKey.DISPLAY_NAME, chosen), NameChanged(text=name)
        )

    def _hear(self, event: Event, _turn: Turn | None) -> None:
        # Here, so that no page hears of the change and then reads the old name.
        if isinstance(event, NameChanged):
            self.name = event.text
