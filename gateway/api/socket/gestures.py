"""One connection's gestures: paging, menus, and the status line that says what each would do."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack

from msgspec import Struct
from msgspec.structs import replace

import hud
from gateway.api.errors import describe
from gateway.api.socket import frames
from gateway.api.socket.gesture_frames import Gesture, GestureNames, View
from gateway.api.socket.screens import TICK_SECONDS, Views, replaced
from gateway.errors import BadInput
from gateway.fleet import prompt_info
from gateway.journal.records import Aim
from gateway.lens import menus
from gateway.lens.cards import About, Card, Rank, prompt_card, status_card
from gateway.lens.consent import Seen
from gateway.lens.menus import Act, Menu, Topic
from gateway.pulse import wait_for
from gateway.service import Gateway
from gateway.updates.wording import Wording
from relay import State

# A choice waits this long, and any other gesture meanwhile takes it back: half a double tap is no answer.
SECOND_THOUGHT_SECONDS = 0.5
# An open menu keeps alerts off the lens, so a forgotten one closes.
MENU_SECONDS = 20.0
MIN_LINES = 4
GAP = "    "


def above_status(profile: hud.DeviceProfile | None) -> hud.DeviceProfile:
    """The part of the display that cards and menus get."""
    if profile is None or profile.lines < MIN_LINES:
        raise BadInput("bad_frame", f"gestures need a profile of {MIN_LINES} lines or more")
    try:
        menus.indented(profile)
    except hud.HudError as error:
        raise BadInput("bad_frame", f"that profile is too narrow for menus: {error}") from error
    return replace(profile, lines=profile.lines - 1)


class Gestures:
    def __init__(
        self, gateway: Gateway, name: str, profile: hud.DeviceProfile, names: GestureNames, views: Views
    ) -> None:
        self._gateway = gateway
        self._name = name
        self._device = gateway.devices.get(name)
        self._lens = self._device.lens
        self._profile = profile
        self._names = names
        self._views = views
        self._menu: Menu | None = None
        self._menu_until = 0.0
        self._stillness = ExitStack()
        self._aim = Aim()
        self._choose_at: float | None = None
        # What the microphone is doing, and the words so far.
        self._microphone: str | None = None
        self._words = ""

    def notice(self, frame: Struct | bytes) -> None:
        """Follow a frame, whichever way it goes."""
        match frame:
            case bytes() if self._microphone == "Wait":
                self._microphone = "Listening"
            case Gesture():
                self._gesture(frame.move)
            case frames.Start() | frames.Text():
                # The menu closes only afterwards, so that the words refer to the card under it.
                self._menu_until, self._choose_at = 0.0, None
                self._microphone, self._words = "Wait" if isinstance(frame, frames.Start) else None, ""
            case frames.Partial():
                self._words = frame.text
            case frames.Stop():
                self._microphone = "Transcribing"
            case frames.Abort():
                self._microphone = None
            case frames.Stored() | frames.Ignored() if self._microphone == "Transcribing":
                self._microphone = None
            case frames.Error():
                self._microphone = None
                self._show(Card(rank=Rank.ERROR, text=f"Not sent: {frame.message}"))
            case _:
                return
        self._device.changed.fire()

    async def send_screens(self, send: Callable[[View], Awaitable[None]]) -> None:
        device, connection, sent = self._device, self._device.connection, None
        with self._stillness:
            while device.connection == connection:
                changed = device.changed.next()
                if self._choose_at is not None and time.monotonic() >= self._choose_at:
                    # Keys that have begun must finish, even if the link drops now.
                    await asyncio.shield(self._choose())
                self._refresh()
                view = replace(self._view, status=self._status())
                if view != sent:
                    await send(sent := view)
                ticking = self._menu or self._lens.restless or self._unsent_words() is not None
                await wait_for(changed, TICK_SECONDS if ticking else None)
        raise replaced()

    def _refresh(self) -> None:
        now = time.monotonic()
        if self._menu and (now >= self._menu_until or not self._still_asked()):
            self._close()
        if self._menu and self._menu.topic is Topic.FLEET:
            self._menu = self._fleet(self._menu)
        lens = self._lens
        lens.tick(now)
        view, page, card = self._views.of_lens(), lens.page, lens.front
        if self._menu:
            lines = menus.draw(self._menu, self._profile)
            view, page = replace(view, lines=lines, page=1, pages=1, menu=self._menu.topic), None
            if self._menu.topic is Topic.FLEET:
                self._views.show(replace(view, agent=None, prompt_id=None, card=About().token), None, None)
                return
        elif card.prompt and card.shows_prompt and menus.shows_options_whole(card.prompt, self._profile):
            # The menu takes the place of pages that hold only options.
            view = replace(view, pages=max(view.page, lens.layout.ends[1]))
        self._views.show(view, page, card)

    @property
    def _view(self) -> View:
        return self._views.current

    @property
    def _seen(self) -> bool:
        return self._views.last_drawn == self._view.view

    def _still_asked(self) -> bool:
        aim, gateway = self._aim, self._gateway
        if aim.kept_turn:
            entry = gateway.ledger.open.get(aim.kept_turn)
            return entry is not None and entry.turn.candidates is not None
        open_now = {(agent.name, agent.prompt.id) for agent in gateway.fleet.agents() if agent.prompt}
        return aim.prompt is None or (aim.agent, aim.prompt.id) in open_now

    def _gesture(self, move: str) -> None:
        self._refresh()
        if self._choose_at is not None or (move == "back" and self._menu):
            self._close()
        elif move == "back":
            self._open(self._fleet(None), Aim())
        elif self._seen and self._menu:
            self._menu_until = time.monotonic() + MENU_SECONDS
            self._in_menu(self._menu, move)
        elif self._seen and move == "next" and self._ends_in_menu():
            self._offer_choices()
        elif self._seen and move != "select":
            self._device.turn_page(1 if move == "next" else -1)

    def _ends_in_menu(self) -> bool:
        card = self._lens.front
        choices = (card.shows_prompt and bool(card.options)) or card.candidates is not None
        return choices and self._view.page == self._view.pages

    def _offer_choices(self) -> None:
        aim = self._gateway.aims.of(self._name, self._view.card)
        if aim.prompt and menus.shows_options_whole(aim.prompt, self._profile) and aim.seen >= Seen.WHOLE:
            # The list shows an option before it can be chosen.
            aim = replace(aim, seen=Seen.ALL)
        if aim.seen < Seen.ALL:
            self._device.turn_page(0)
        elif aim.kept_turn:
            names = dict.fromkeys([*(aim.candidates or ()), *self._gateway.fleet.names()])
            self._open(menus.agent_menu(list(names)), aim)
        elif aim.prompt and aim.agent:
            self._open(menus.answer_menu(aim.agent, aim.prompt), aim)

    def _in_menu(self, menu: Menu, move: str) -> None:
        if move == "previous" and menu.cursor == 0:
            self._close()
        elif move != "select":
            self._menu = menu.moved(1 if move == "next" else -1)
        elif menu.item.act is Act.TICK:
            self._menu = menu.toggled()
        elif menu.item.act is Act.LEAVE:
            if menu.topic is not Topic.FLEET:
                self._next_card()
            self._close()
        elif menu.topic is Topic.FLEET:
            self._show(self._card_of(menu.item.value))
            self._close()
        elif menu.choice():
            self._choose_at = time.monotonic() + SECOND_THOUGHT_SECONDS

    def _next_card(self) -> None:
        """The question goes behind whatever else is waiting, and comes back."""
        question = self._lens.front
        while self._lens.restless and self._lens.front is question:
            self._device.turn_page(1)

    async def _choose(self) -> None:
        menu, aim, runner = self._menu, self._aim, self._gateway.runner
        self._choose_at = None
        if menu is None:
            return
        choice = menu.choice()
        # Held, so that the lens goes from the menu straight to what became of the choice.
        with self._device.held():
            self._close()
            try:
                if menu.item.act is Act.CANCEL_NOTE:
                    await runner.cancel(aim.kept_turn or "")
                elif aim.kept_turn:
                    await runner.dispatcher.kept_notes.choose_agent(aim.kept_turn, choice[0], aim)
                    self._show(Card(rank=Rank.RECEIPT, text=f"{choice[0]}: gets your note", agent=choice[0]))
                elif aim.prompt and aim.agent:
                    agent = self._gateway.fleet.named(aim.agent)
                    label = await runner.dispatcher.answering.choose(self._name, agent, aim, choice)
                    text = f'{agent.name}: answered "{label}"'
                    self._show(Card(rank=Rank.RECEIPT, text=text, agent=agent.name))
            except Exception as error:
                text = f"{aim.agent or 'murmux'}: {describe(error)[1].message}"
                self._show(Card(rank=Rank.ERROR, text=text, agent=aim.agent))

    def _open(self, menu: Menu, aim: Aim) -> None:
        self._stillness.enter_context(self._device.held())
        self._menu, self._aim, self._menu_until = menu, aim, time.monotonic() + MENU_SECONDS

    def _close(self) -> None:
        self._menu = self._choose_at = None
        self._stillness.close()

    def _show(self, card: Card) -> None:
        self._lens.show(card, time.monotonic())

    def _fleet(self, earlier: Menu | None) -> Menu:
        problems = list(self._gateway.relay.problems().values())
        return menus.fleet_menu(self._gateway.fleet.agents(), problems, earlier)

    def _card_of(self, name: str) -> Card:
        agent = next((agent for agent in self._gateway.fleet.agents() if agent.name == name), None)
        if agent is None:
            return Card(rank=Rank.NOTICE, text=f"{name}: no longer running")
        if agent.prompt:
            return prompt_card(name, prompt_info(agent.prompt))
        line = Wording(self._gateway.settings.hud.max_chars).status(agent)
        return status_card(name, line, idle=agent.state is State.IDLE, draft=agent.draft)

    def _unsent_words(self) -> str | None:
        """The wearer's latest note, for as long as the lens has nothing to say about it."""
        entry = self._gateway.ledger.open.get(self._device.latest_turn or "")
        return entry.turn.transcript or "" if entry and entry.turn.summary is None else None

    def _status(self) -> str:
        names, profile = self._names, menus.indented(self._profile)
        if self._microphone:
            return self._saying(self._microphone, self._words)
        if (words := self._unsent_words()) is not None:
            return self._saying("Heard", words) if words else self._saying("Transcribing", self._words)
        if self._choose_at is not None:
            return "Sending..."
        if self._menu:
            hints = [f"{names.next}: move", f"{names.select}: choose"]
            hints = hints[::-1] if self._menu.cursor else hints
        elif self._ends_in_menu():
            hints = [f"{names.next}: answer", f"{names.talk}: talk"]
        elif self._view.page < self._view.pages or self._lens.restless:
            hints = [f"{names.next}: more", f"{names.talk}: talk"]
        else:
            hints = [f"{names.talk}: talk", f"{names.back}: agents"]
        line = f"{self._view.page}/{self._view.pages}" if self._view.pages > 1 else ""
        for hint in hints:
            longer = (f"{line}{gap}{hint}".lstrip() for gap in (GAP, " "))
            line = next((option for option in longer if menus.fits(option, profile)), line)
        return line

    def _saying(self, doing: str, words: str) -> str:
        profile = menus.indented(self._profile)
        return menus.wrap(menus.tail(f"{doing}: ", words, profile) if words else f"{doing}...", profile, 1)[0]
