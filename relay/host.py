"""Follows the tmux server of one host: which panes hold agents, and when to look at them."""

import asyncio
import contextlib
import math
from collections.abc import Callable, Mapping

from relay.errors import LinkLost, NoServer, PaneGone, TmuxRefused
from relay.formats import CLIENT, CLOCK, ROW, Listing, Row, parse_listing
from relay.link import HostLink
from relay.machine import Machine
from relay.pane import Pane
from relay.processes import Found
from relay.profile import Profile
from relay.settings import RelaySettings

# Seconds between scans at the least, and between runs of `ps` that only output in a pane asks for.
_SCAN_GAP = 0.1
_PS_GAP = 3.0
_RETRY = 1.0
_MAX_RETRY = 15.0
# An agent that dies under a wrapper script and prints nothing is noticed this late, or at the next key.
_ROLL_CALL = 10


class Host:
    def __init__(
        self,
        name: str,
        machine: Machine,
        settings: RelaySettings,
        profiles: Mapping[str, Profile],
        on_change: Callable[[Pane], None],
    ) -> None:
        self.name = name
        self.problem: str | None = None
        self.scanned = asyncio.Event()
        # By tmux's pane id.
        self.panes: dict[str, Pane] = {}
        self._machine, self._settings, self._profiles = machine, settings, profiles
        self._on_change = on_change
        self._stir = asyncio.Event()
        self._link = HostLink(machine, self._printed, self._stir.set)
        self._listing = Listing({}, 0, {})
        # What ran in each pane when `ps` was last asked, and the server's time then.
        self._identified: dict[str, tuple[str, int, str]] = {}
        self._identified_at = self._counted_at = 0
        self._strangers: set[str] = set()
        self._out_of_reach = False

    @property
    def is_known(self) -> bool:
        """Whether a pane that is not listed can be called gone."""
        return self.scanned.is_set() and not self._out_of_reach

    async def run(self) -> None:
        retry = _RETRY
        try:
            while True:
                self._stir.clear()
                pause = self._settings.poll_seconds
                try:
                    await self._scan()
                    self.problem, self._out_of_reach, retry = None, False, _RETRY
                except (LinkLost, TmuxRefused) as error:
                    was_up = self.problem is None and self.scanned.is_set()
                    self._fail(error)
                    pause = _SCAN_GAP if was_up else retry
                    retry = min(retry * 1.5, _MAX_RETRY) if self._machine.remote else min(_RETRY, pause)
                    self._stir.clear()
                self.scanned.set()
                await asyncio.sleep(pause if self.problem else min(_SCAN_GAP, pause))
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(0 if self.problem else pause - _SCAN_GAP):
                        await self._stir.wait()
        finally:
            await self._link.aclose()
            self._fail(LinkLost("murmux is not watching"))
            await self._machine.close()

    def _fail(self, error: Exception) -> None:
        self._link.close()
        self.problem = str(error)
        self._out_of_reach = not isinstance(error, NoServer)
        self._identified = {}
        for pane in list(self.panes.values()):
            if self._out_of_reach:
                pane.lose_sight(self.problem, reachable=False)
            else:
                self._drop(pane)

    def _printed(self, pane_id: str) -> None:
        if pane := self.panes.get(pane_id):
            pane.touch()
        elif pane_id not in self._strangers:
            # Perhaps an agent is starting there.
            self._strangers.add(pane_id)
            self._stir.set()

    async def _scan(self) -> None:
        await self._link.connect()
        before = self._listing
        self._listing = listing = parse_listing(
            await self._link.run(
                ["list-panes", "-a", "-F", ROW],
                ["list-clients", "-F", CLIENT],
                ["display-message", "-p", CLOCK],
            )
        )
        if await self._needs_ps(listing):
            await self._identify(listing)
        covered = self._link.sessions
        await self._link.cover([listing.rows[pane_id].session_id for pane_id in self.panes])
        stale = []
        for pane_id, pane in self.panes.items():
            row = listing.rows[pane_id]
            attended = listing.quiet.get(pane_id, math.inf) < self._settings.attended_seconds
            if attended != pane.attended:
                pane.attended = attended
                self._on_change(pane)
            # tmux counts activity in whole seconds.
            printed = row.activity >= before.clock
            if not pane.capture.screen or (printed and row.session_id not in covered):
                stale.append(pane)
            elif printed or row != pane.row:
                pane.touch()
        await asyncio.gather(*(self._look(pane) for pane in stale if pane.command is not None))

    async def _look(self, pane: Pane) -> None:
        with contextlib.suppress(PaneGone):
            await pane.look()

    async def _needs_ps(self, listing: Listing) -> bool:
        if _running(listing) != self._identified:
            return True
        # Under a wrapper script an agent starts with no change that tmux can name.
        others = (row for row in listing.rows.values() if row.id not in self.panes)
        printed = any(row.activity >= self._identified_at for row in others)
        if printed and listing.clock - self._identified_at >= _PS_GAP:
            return True
        overdue = listing.clock - self._identified_at >= _PS_GAP
        doubted = (pane for pane in self.panes.values() if pane.command is None)
        if any(overdue or pane.found.process.has_keyboard for pane in doubted):
            return True
        if abs(listing.clock - self._counted_at) < _ROLL_CALL:
            return False
        self._counted_at = listing.clock
        pids = {pane.found.process.pid for pane in self.panes.values() if pane.command is not None}
        return pids != await self._machine.runs(list(pids))

    async def _identify(self, listing: Listing) -> None:
        table = await self._machine.processes()
        self._identified, self._identified_at = _running(listing), listing.clock
        self._strangers.clear()
        agents = {
            row.id: found
            for row in listing.rows.values()
            if (found := table.agent_in(row.pid, self._profiles, self._settings.generic))
        }
        for pane_id, pane in list(self.panes.items()):
            if pane_id not in agents or self._key(listing.rows[pane_id], agents[pane_id]) != pane.key:
                self._drop(pane)
        # Oldest first, so that the older of two namesakes keeps the plain name.
        for pane_id in sorted(agents, key=lambda pane_id: int(pane_id[1:])):
            row, found = listing.rows[pane_id], agents[pane_id]
            if pane_id not in self.panes and not found.process.has_keyboard:
                continue
            pane = self.panes.get(pane_id) or self._add(row, found)
            pane.found, pane.reachable = found, True
            pane.command = row.command if found.process.has_keyboard else None
            if pane.command is None:
                pane.lose_sight("it is suspended, or another program has its pane")

    def _key(self, row: Row, found: Found) -> str:
        return f"{self.name}/{row.server}/{row.id}/{found.process.pid}"

    def _add(self, row: Row, found: Found) -> Pane:
        self.panes[row.id] = Pane(
            self._key(row, found),
            self.name,
            row,
            found,
            self._profiles[found.kind],
            link=self._link,
            machine=self._machine,
            confirm_seconds=self._settings.confirm_seconds,
            on_change=self._on_change,
            on_doubt=self._stir.set,
        )
        self._on_change(self.panes[row.id])
        return self.panes[row.id]

    def _drop(self, pane: Pane) -> None:
        del self.panes[pane.row.id]
        pane.vanish()


def _running(listing: Listing) -> dict[str, tuple[str, int, str]]:
    return {row.id: (row.server, row.pid, row.command) for row in listing.rows.values()}
