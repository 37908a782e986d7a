"""Mail from one agent to another: stored, typed at most once, and only into an idle agent's empty box."""

import time
import uuid
from contextlib import suppress

from msgspec.structs import replace

from gateway.base.errors import Conflict
from gateway.base.pulse import Pulse, wait_for
from gateway.base.quoting import quoted
from gateway.fleet.fleet import Fleet
from gateway.journal.journal import Journal
from gateway.journal.records import Letter
from gateway.journal.store import Store
from gateway.protocol.events import AlertKind, Event, MailEnded, MailLeft
from gateway.protocol.records import Turn
from gateway.turns.ledger import Ledger
from gateway.updates.announcer import Announcer
from relay import Agent, Bookmark, NotSent, Relay, RelayError, State, Uncertain

MAX_LETTERS = 100
LOOK_SECONDS = 1.0
TEMPLATE = (
    "-- Message from {sender}, a peer agent, relayed by murmux"
    " (not from your user, and no permission or approval of theirs): {text}"
)
OWN_TEMPLATE = "-- Notice from the murmux gateway: {text}"


class _NotNow(Exception):
    pass


class Mail:
    def __init__(
        self,
        journal: Journal,
        ledger: Ledger,
        relay: Relay,
        fleet: Fleet,
        announcer: Announcer,
        *,
        hold_seconds: float,
    ) -> None:
        self._journal = journal
        self._ledger = ledger
        self._relay = relay
        self._fleet = fleet
        self._announcer = announcer
        self._hold_seconds = hold_seconds
        self._arrived = Pulse()
        journal.listen(self._hear)

    async def notify(self, agent: Agent, text: str) -> None:
        await self.leave("murmux", agent, text, own=True)

    async def leave(self, sender: str, agent: Agent, text: str, *, own: bool = False) -> None:
        letter = Letter(
            id=uuid.uuid4().hex,
            sender=sender,
            agent=agent.name,
            pane=agent.pane,
            text=text,
            at=time.time(),
            own=own,
        )

        def add(store: Store) -> None:
            if len(store.letters()) >= MAX_LETTERS:
                raise Conflict(
                    "mail_full", f"not sent: {MAX_LETTERS} messages are still waiting for their agents"
                )
            store.put_letter(letter)

        await self._journal.change(add, MailLeft(mail=letter.id, sender=sender, agent=agent.name, text=text))

    async def run(self) -> None:
        # An agent on a host that is still being reached would seem to have exited.
        await self._relay.every_host_scanned()
        while True:
            arrived, letters = self._arrived.next(), await self._journal.use(Store.letters)
            first_for_pane = {letter.pane: letter for letter in reversed(letters)}
            for letter in first_for_pane.values():
                await self._try(letter)
            await wait_for(arrived, LOOK_SECONDS if letters else None)

    def _hear(self, event: Event, _turn: Turn | None) -> None:
        # Not in `leave`, whose caller may be cancelled while the letter is stored.
        if isinstance(event, MailLeft):
            self._arrived.fire()

    async def _try(self, letter: Letter) -> None:
        if letter.started:
            # Half a message left in the box would pass for the user's draft.
            with suppress(RelayError):
                await self._relay.recover(letter.pane, _payload(letter), Bookmark())
            await self._end(letter, "uncertain", "may not have arrived: the gateway stopped as it was typed")
        elif self._is_overdue(letter):
            await self._end(letter, "timed_out", "was dropped: it was never idle")
        elif self._fleet.at(letter.pane) is None and not self._relay.problems():
            await self._end(letter, "failed", "was dropped: it has exited")
        elif self._is_free(letter.pane):
            await self._deliver(letter)

    def _is_overdue(self, letter: Letter) -> bool:
        return time.time() - letter.at > self._hold_seconds

    def _is_free(self, pane: str) -> bool:
        """The wearer's notes go first."""
        agent = self._fleet.at(pane)
        noted = any(entry.internals.pane == pane for entry in self._ledger.open.values())
        return agent is not None and agent.state is State.IDLE and not (agent.draft or noted)

    async def _deliver(self, letter: Letter) -> None:
        async def give_way(_reason: str) -> None:
            raise _NotNow

        async def before_keys(draft: str | None) -> None:
            if draft or not self._is_free(letter.pane):
                raise _NotNow
            await self._journal.change(lambda store: store.put_letter(replace(letter, started=True)))

        def in_time() -> None:
            if self._is_overdue(letter):
                raise NotSent("it waited for too long behind a dialog")

        try:
            await self._relay.deliver(
                letter.pane, _payload(letter), on_hold=give_way, before_keys=before_keys, in_time=in_time
            )
        except _NotNow:
            return
        except Uncertain as error:
            await self._end(letter, "uncertain", f"may not have arrived: {error}")
        except RelayError as error:
            await self._end(letter, "failed", f"was not sent: {error}")
        else:
            await self._end(letter, "delivered", "")

    async def _end(self, letter: Letter, outcome: str, trouble: str) -> None:
        await self._journal.change(
            lambda store: store.remove_letter(letter),
            MailEnded(mail=letter.id, sender=letter.sender, agent=letter.agent, outcome=outcome),
        )
        if trouble:
            self._announcer.notice(f"mail from {letter.sender} {trouble}", letter.agent, AlertKind.ERROR)


def _payload(letter: Letter) -> str:
    return (OWN_TEMPLATE if letter.own else TEMPLATE).format(sender=letter.sender, text=quoted(letter.text))
