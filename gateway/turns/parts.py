"""What the runner and its helpers work with."""

from dataclasses import dataclass

from gateway.desktop.service import SharedDesktop
from gateway.fleet import Fleet
from gateway.journal.events import TurnEnded
from gateway.journal.journal import Journal
from gateway.journal.records import Outcome, Problem
from gateway.lens.cards import Card, first_line
from gateway.lens.devices import Devices
from gateway.memories.keeper import Keeper
from gateway.settings import Settings
from gateway.turns.ledger import Ledger
from gateway.turns.sleep import Sleep
from gateway.updates.announcer import Announcer
from gateway.updates.summariser import Summariser
from gateway.updates.wording import Wording
from relay import Relay


@dataclass(frozen=True, kw_only=True)
class Parts:
    settings: Settings
    journal: Journal
    ledger: Ledger
    relay: Relay
    fleet: Fleet
    devices: Devices
    announcer: Announcer
    summariser: Summariser
    wording: Wording
    sleep: Sleep
    memory: Keeper
    desktop: SharedDesktop

    async def end_with(
        self,
        turn_id: str,
        card: Card,
        outcome: Outcome = Outcome.ANSWERED,
        code: str | None = None,
        *,
        resumes: str | None = None,
    ) -> None:
        """End a turn that the gateway handled itself, and put its card on the speaker's lens."""
        line = first_line(card, self.wording.max_chars)
        problem = Problem(code, line) if code else None
        with self.devices.replying(turn_id, card):
            await self.ledger.record(
                turn_id,
                TurnEnded(outcome=outcome, text=line, agent=card.agent, problem=problem, resumes=resumes),
            )
