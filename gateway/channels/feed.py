"""The journal's events, for a client that follows them."""

from collections.abc import AsyncIterator
from datetime import UTC, datetime

from gateway.fleet.fleet import Fleet, prompt_info
from gateway.journal.journal import Journal
from gateway.journal.store import Store
from gateway.protocol.events import Event, Snapshot
from gateway.turns.ledger import Ledger


class EventFeed:
    def __init__(self, journal: Journal, fleet: Fleet, ledger: Ledger) -> None:
        self._journal = journal
        self._fleet = fleet
        self._ledger = ledger

    @property
    def last_seq(self) -> int:
        return self._journal.last_seq

    async def follow(self, after: int, idle_seconds: float | None) -> AsyncIterator[list[Event]]:
        """The journal from a cursor. One that is too old, or from another journal, gets a snapshot first."""
        if not await self._journal.use(Store.first_seq) - 1 <= after <= self._journal.last_seq:
            agents, after = self._fleet.agents(), self._journal.last_seq
            snapshot = Snapshot(
                seq=after,
                at=datetime.now(UTC),
                agents={agent.name: agent.state.value for agent in agents},
                prompts={agent.name: prompt_info(agent.prompt) for agent in agents if agent.prompt},
                turns=[entry.turn for entry in self._ledger.open.values()],
            )
            yield [snapshot]
        async for batch in self._journal.follow(after, idle_seconds):
            yield batch
