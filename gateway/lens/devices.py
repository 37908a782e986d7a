"""Every device's lens, kept in step with the journal."""

import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import partial

from msgspec.structs import replace

import hud
from gateway.errors import Unavailable
from gateway.fleet import Fleet, prompt_info
from gateway.journal import events as e
from gateway.journal.journal import Journal
from gateway.journal.records import Aim, PromptInfo, Turn, TurnState
from gateway.journal.store import Store
from gateway.lens.cards import (
    Card,
    Rank,
    digest,
    event_card,
    line_pages,
    prompt_card,
    screen_pages,
    turn_card,
)
from gateway.lens.lens import Lens
from gateway.pulse import Pulse
from gateway.turns.machine import SEND

MAX_DEVICES = 200
MAX_MISSED_EVENTS = 2000
FOCUS_LIFE = 600.0
OWN_CARD_LIFE = 120.0


class Device:
    """A device with no screen connected sees one line at a time: the summaries of turns that it fetches."""

    def __init__(self, max_chars: int) -> None:
        self._lines = partial(line_pages, max_chars=max_chars)
        self.lens = Lens(self._lines)
        self.changed = Pulse()
        self.screens = 0
        self.connection = 0
        self.redraws = 0
        self.left_at: int | None = None
        self.latest_turn: str | None = None
        self.latest_answered = False
        self.fetched: OrderedDict[str, tuple[str, PromptInfo | None]] = OrderedDict()
        self._focus: str | None = None
        self._focus_at = 0.0

    def go_on_without_screen(self) -> None:
        """Until then, a device that lost its link keeps its page for its return."""
        if not self.screens:
            self.lens.use(self._lines)

    def focus_on(self, agent: str | None) -> None:
        # The wall clock, since the monotonic one stands still while the machine sleeps.
        self._focus, self._focus_at = agent, time.time()

    @property
    def focus(self) -> str | None:
        return self._focus if time.time() - self._focus_at < FOCUS_LIFE else None

    def turn_page(self, step: int) -> bool:
        """A step of 0 returns to the card's first page."""
        moved = self.lens.turn_page(step, time.monotonic())
        self.redraws += step == 0
        self.changed.fire()
        return moved

    def turn_to(self, number: int) -> bool:
        moved = self.lens.turn_to(number, time.monotonic())
        self.changed.fire()
        return moved

    @contextmanager
    def held(self) -> Iterator[None]:
        self.lens.hold()
        try:
            yield
        finally:
            self.lens.release(time.monotonic())
            self.changed.fire()


class Devices:
    def __init__(self, journal: Journal, fleet: Fleet, max_chars: int) -> None:
        self._journal = journal
        self._fleet = fleet
        self._max_chars = max_chars
        self._devices: OrderedDict[str | None, Device] = OrderedDict()
        self._replies: dict[str, Card | None] = {}
        journal.listen(self._hear)

    def get(self, name: str | None) -> Device:
        """Callers that give no name share one device."""
        if name not in self._devices:
            if len(self._devices) >= MAX_DEVICES:
                spare = [key for key, device in self._devices.items() if not device.screens]
                if not spare:
                    raise Unavailable("too_many_devices", f"{MAX_DEVICES} devices are connected: close one")
                del self._devices[spare[0]]
            self._devices[name] = Device(self._max_chars)
        self._devices.move_to_end(name)
        return self._devices[name]

    def aim(self, name: str | None) -> Aim:
        device, now = self.get(name), time.monotonic()
        aim = device.lens.aim(now)
        if not (aim.prompt or aim.asks or aim.kept_turn):
            fresh = aim.agent is not None and now - device.lens.shown_at < OWN_CARD_LIFE
            for other in (self._connected_aim(now) if name is None else None, self._unseen_prompt()):
                if other and (not fresh or other.agent == aim.agent or (other.prompt and not other.shown)):
                    return replace(other, focus=device.focus)
        return replace(aim, focus=device.focus)

    def _connected_aim(self, now: float) -> Aim | None:
        """Someone who types at one client while looking at another means what every screen shows."""
        aims = {device.lens.aim(now) for device in self._devices.values() if device.screens}
        aim = aims.pop() if len(aims) == 1 else None
        return aim if aim and (aim.prompt or aim.asks) else None

    def _unseen_prompt(self) -> Aim | None:
        """A stray "yes" then brings the prompt to the lens, instead of going out as a note."""
        waiting = next((agent for agent in self._fleet.agents() if agent.prompt), None)
        return Aim(agent=waiting.name, prompt=prompt_info(waiting.prompt)) if waiting else None

    @contextmanager
    def replying(self, turn_id: str, card: Card | None) -> Iterator[None]:
        """Use this card if the turn ends meanwhile; None leaves the lens as it is."""
        self._replies[turn_id] = card and replace(card, turn=card.turn or turn_id)
        try:
            yield
        finally:
            # A cancel can overlap the turn's own ending, or another cancel.
            self._replies.pop(turn_id, None)

    def fetched(self, turn: Turn) -> None:
        """The turn's summary went out in a response, so its device has been shown it."""
        device = self.get(turn.device)
        if (
            device.screens
            or turn.summary is None
            or device.fetched.get(turn.id) == (turn.summary, turn.prompt)
        ):
            return
        # The same question, asked twice, has the same summary.
        device.fetched[turn.id] = (turn.summary, turn.prompt)
        if len(device.fetched) > 100:
            device.fetched.popitem(last=False)
        if (turn.intent == SEND or turn.state is not TurnState.ENDED) and (card := turn_card(turn)):
            device.lens.show(card, time.monotonic())
        screen = device.lens.screen()
        if screen.lines == [turn.summary]:
            device.lens.mark_shown(screen)

    @asynccontextmanager
    async def connected(
        self, name: str, profile: hud.DeviceProfile, after: int | None
    ) -> AsyncIterator[Device]:
        device = self.get(name)
        joins = device.screens == 0
        since, until = device.left_at if after is None else after, self._journal.last_seq
        device.lens.use(partial(screen_pages, profile=profile))
        device.screens += 1
        device.connection += 1
        device.changed.fire()
        try:
            if joins:
                with device.held():
                    await self._catch_up(device.lens, until if since is None else since, until)
            yield device
        finally:
            device.screens -= 1
            device.left_at = self._journal.last_seq

    async def _catch_up(self, lens: Lens, since: int, until: int) -> None:
        since = max(min(since, until), until - MAX_MISSED_EVENTS)
        latest: dict[str | None, Card] = {}
        for event in await self._journal.events_after(since, until - since):
            turn = None
            if isinstance(event, e.TurnEnded):
                entry = await self._journal.use(partial(Store.entry, turn_id=event.turn))
                turn = entry.turn if entry and entry.turn.intent == SEND else None
            card = event_card(event, turn)
            if card and card.rank in (Rank.DONE, Rank.ERROR):
                latest[card.agent] = card
        blocked = [
            prompt_card(agent.name, prompt)
            for agent in self._fleet.agents()
            if (prompt := prompt_info(agent.prompt))
        ]
        now = time.monotonic()
        missed = [card for card in blocked if card.prompt != lens.front.prompt] + list(latest.values())
        if len(missed) > 1:
            lens.show(digest([*blocked, *latest.values()]), now)
        for card in blocked if len(missed) > 1 else missed:
            lens.offer(card, now)

    def _hear(self, event: e.Event, turn: Turn | None) -> None:
        now = time.monotonic()
        if isinstance(event, e.TurnAccepted) and turn:
            device = self.get(turn.device)
            device.latest_turn, device.latest_answered = turn.id, False
            device.go_on_without_screen()
        if isinstance(event, e.TurnEnded) and event.turn in self._replies:
            card = self._replies[event.turn]
        else:
            card = event_card(event, turn)
        for name, device in self._devices.items():
            own, before = turn is not None and turn.device == name, (device.lens.front, device.lens.restless)
            if isinstance(event, e.PromptClosed):
                device.lens.withdraw(partial(_shows_closed_prompt, event), now)
            elif isinstance(event, e.TurnRouted | e.TurnEnded):
                device.lens.withdraw(partial(_asks_about_turn, event.turn), now)
            elif isinstance(event, e.MemoryChanged) and event.deleted:
                device.lens.erase_private(now)
            if card:
                self._pass_on(card, turn, device, own=own)
            # Most steps of another device's turn change nothing here.
            if own or turn is None or device.lens.front is not before[0] or device.lens.restless != before[1]:
                device.changed.fire()

    def _pass_on(self, card: Card, turn: Turn | None, device: Device, *, own: bool) -> None:
        now = time.monotonic()
        personal = turn is not None and turn.intent != SEND
        if not device.screens:
            if own and personal and turn and turn.state is TurnState.ENDED:
                device.lens.show(card, now)
        elif own and turn and (personal or (device.latest_turn == turn.id and not device.latest_answered)):
            device.latest_answered = True
            device.lens.show(card, now)
        elif not (personal and turn and turn.device):
            device.lens.offer(card, now)


def _shows_closed_prompt(closed: e.PromptClosed, card: Card) -> bool:
    return card.prompt is not None and card.prompt.id == closed.prompt_id and card.agent == closed.agent


def _asks_about_turn(turn_id: str, card: Card) -> bool:
    return card.candidates is not None and card.turn == turn_id
