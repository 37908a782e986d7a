"""Mail from one agent to another: stored, typed at most once, and only into an idle agent's empty box."""

import asyncio
import time
import uuid
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from gateway.base.errors import Conflict, Unavailable
from gateway.base.folders import write_whole
from gateway.base.pulse import Pulse, wait_for
from gateway.base.quoting import quoted
from gateway.fleet.fleet import Fleet
from gateway.journal.journal import Journal
from gateway.protocol.events import AlertKind, MailEnded, MailLeft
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


class Letter(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    sender: str
    agent: str
    pane: str
    text: str
    at: float
    started: bool = False
    # From the gateway itself. A name would not do: an agent may be called murmux.
    own: bool = False

    @property
    def payload(self) -> str:
        return (OWN_TEMPLATE if self.own else TEMPLATE).format(sender=self.sender, text=quoted(self.text))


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
        path: Path,
        *,
        hold_seconds: float,
    ) -> None:
        self._journal = journal
        self._ledger = ledger
        self._relay = relay
        self._fleet = fleet
        self._announcer = announcer
        self._hold_seconds = hold_seconds
        self._path = path
        self._letters: dict[str, Letter] | None = None
        self._writing = asyncio.Lock()
        self._arrived = Pulse()

    async def notify(self, agent: Agent, text: str) -> None:
        await self.leave("murmux", agent, text, own=True)

    async def leave(self, sender: str, agent: Agent, text: str, *, own: bool = False) -> None:
        if len(await self._waiting()) >= MAX_LETTERS:
            raise Conflict(
                "mail_full", f"not sent: {MAX_LETTERS} messages are still waiting for their agents"
            )
        letter = Letter(
            id=uuid.uuid4().hex,
            sender=sender,
            agent=agent.name,
            pane=agent.pane,
            text=text,
            at=time.time(),
            own=own,
        )
        await asyncio.shield(self._put(letter.id, letter))
        await self._journal.announce(MailLeft(mail=letter.id, sender=sender, agent=agent.name, text=text))
        self._arrived.fire()

    async def run(self) -> None:
        await self._relay.scanned.wait()
        while True:
            arrived, letters = self._arrived.next(), await self._waiting()
            first_for_pane = {letter.pane: letter for letter in reversed(letters)}
            for letter in first_for_pane.values():
                await self._try(letter)
            await wait_for(arrived, LOOK_SECONDS if letters else None)

    async def _try(self, letter: Letter) -> None:
        if letter.started:
            # Half a message left in the box would pass for the user's draft.
            with suppress(RelayError):
                await self._relay.recover(letter.pane, letter.payload, Bookmark())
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
            await self._put(letter.id, replace(letter, started=True))

        def in_time() -> None:
            if self._is_overdue(letter):
                raise NotSent("it waited for too long behind a dialog")

        try:
            await self._relay.deliver(
                letter.pane, letter.payload, on_hold=give_way, before_keys=before_keys, in_time=in_time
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
        await self._put(letter.id, None)
        await self._journal.announce(
            MailEnded(mail=letter.id, sender=letter.sender, agent=letter.agent, outcome=outcome)
        )
        if trouble:
            self._announcer.notice(f"mail from {letter.sender} {trouble}", letter.agent, AlertKind.ERROR)

    async def _waiting(self) -> list[Letter]:
        async with self._writing:
            if self._letters is None:
                self._letters = await asyncio.to_thread(_read, self._path)
            return list(self._letters.values())

    async def _put(self, letter_id: str, letter: Letter | None) -> None:
        async with self._writing:
            changed = {**(self._letters or {}), letter_id: letter}
            letters = {key: kept for key, kept in changed.items() if kept}
            await asyncio.to_thread(_write, self._path, letters)
            self._letters = letters


def _read(path: Path) -> dict[str, Letter]:
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, Letter])
    except FileNotFoundError:
        return {}
    except (OSError, msgspec.DecodeError) as error:
        raise Unavailable("mail_failed", f"cannot read {path} ({error}): mend or delete it") from error


def _write(path: Path, letters: dict[str, Letter]) -> None:
    try:
        write_whole(path, msgspec.json.encode(letters))
    except OSError as error:
        raise Unavailable("mail_failed", f"cannot write {path} ({error}): check the disk") from error
