"""One device's view: the card in front, its page, and the cards that wait. Time comes in as an argument."""

from collections import deque
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from gateway.journal.records import Aim
from gateway.lens.cards import Card, Pages, Rank

CHARS_PER_SECOND = 20
MIN_DWELL = 3.0
MAX_DWELL = 15.0
GLANCE = 2.0
# Nothing moves for this long after a page is turned, and no mere notice replaces a question.
READING = 60.0
# A prompt that replaced a question this recently was not what the wearer decided to answer.
REACTION = 1.0
QUESTION_LIFE = 600.0
NOTICE_LIFE = 60.0
MAX_WAITING_CARDS = 50

WELCOME = Card(rank=Rank.RECEIPT, text='Ready. Say "help" for what you can say.')


class Screen(Struct, frozen=True, kw_only=True, tag="screen", tag_field="type"):
    lines: list[str]
    page: int
    pages: int
    agent: str | None = None
    prompt_id: str | None = None


class _Waiting(Struct):
    card: Card
    since: float


class Lens:
    def __init__(self, paginate: Callable[[Card], Pages]) -> None:
        self._paginate = paginate
        self._backlog: list[_Waiting] = []
        self._earlier: deque[Card] = deque(maxlen=20)
        self._requested: Card | None = None
        self._holds = 0
        self._quiet_until = float("-inf")
        self._front_closed = False
        self._set_front(WELCOME, float("-inf"))

    @property
    def restless(self) -> bool:
        """Whether time alone may change the screen."""
        return bool(self._backlog)

    def screen(self) -> Screen:
        return Screen(
            lines=self._pages[self._page],
            page=self._page + 1,
            pages=len(self._pages),
            agent=self.front.agent,
            prompt_id=self.front.prompt.id if self.front.prompt and self.front.shows_prompt else None,
        )

    def mark_shown(self, screen: Screen) -> None:
        """The device has this screen. Only pages that were shown, in order, count towards approval."""
        if screen.lines is self._pages[self._page] and self._pages_shown == self._page:
            self._pages_shown += 1

    def aim(self, now: float) -> Aim:
        card = self.front
        if now - self.shown_at > QUESTION_LIFE and card.rank is not Rank.WAITING:
            return Aim(agent=card.agent)
        shown = card.shows_prompt and self._pages_shown > 0 and now >= self._settled_at
        return Aim(
            agent=card.agent,
            asks=card.asks,
            prompt=card.prompt,
            shown=shown,
            read_to_end=shown and self._pages_shown >= len(self._paginate(replace(card, options=()))),
            kept_turn=card.turn if card.candidates is not None else None,
            candidates=card.candidates,
        )

    def use(self, paginate: Callable[[Card], Pages]) -> None:
        self._paginate = paginate
        if paginate(self.front) != self._pages:
            self._set_front(self.front, self.shown_at)

    def hold(self) -> None:
        """Freeze the screen, as while the wearer speaks."""
        self._holds += 1

    def release(self, now: float) -> None:
        self._holds -= 1
        self.tick(now)

    def show(self, card: Card, now: float) -> None:
        """The wearer asked for this, so it goes in front."""
        if self._requested:
            self._enqueue(self._requested, now)
        self._forget(lambda other: _outdates(card, other))
        self._requested = card
        self.tick(now)

    def offer(self, card: Card, now: float) -> None:
        """News, which takes its turn."""
        if not (card.shows_prompt and self.front.shows_prompt and _same_prompt(card, self.front)):
            self._enqueue(card, now)
        self.tick(now)

    def withdraw(self, settled: Callable[[Card], bool], now: float) -> None:
        """Take away questions that no longer need an answer."""
        self._forget(lambda card: card.rank is Rank.WAITING and settled(card))
        if self._requested and self._requested.rank is Rank.WAITING and settled(self._requested):
            self._requested = None
        self._front_closed |= self.front.rank is Rank.WAITING and settled(self.front)
        self.tick(now)

    def erase_private(self, now: float) -> None:
        """A memory was deleted, and any card that quotes memories may quote that one."""
        self._forget(lambda card: card.private)
        self._earlier = deque((card for card in self._earlier if not card.private), self._earlier.maxlen)
        if self._requested and self._requested.private:
            self._requested = None
        if self.front.private:
            self._set_front(Card(rank=Rank.RECEIPT, text="A memory was deleted."), now)

    def turn_page(self, step: int, now: float) -> bool:
        """Past a card's last page is the next card, and before its first the previous one."""
        if step == 0:
            self._page, self.shown_at = 0, now
        elif 0 <= self._page + step < len(self._pages):
            self._page += step
        elif step > 0 and self._backlog:
            self._bring(self._take(max(self._backlog, key=_urgency)), now, read=True)
        elif step < 0 and self._earlier:
            card = self._earlier.pop()
            if not self._front_closed:
                self._enqueue(self.front, now)
            self._set_front(card, now)
        else:
            return False
        self._paged_at = now if step < 0 or self._page else float("-inf")
        return True

    def turn_to(self, number: int, now: float) -> bool:
        """Go to a page of the card in front, counted from 1, or from -1 at its end."""
        if not 0 < abs(number) <= len(self._pages):
            return False
        self._page = number - 1 if number > 0 else len(self._pages) + number
        self._paged_at = now if self._page else float("-inf")
        return True

    def tick(self, now: float) -> None:
        if self._holds:
            return
        if self._requested:
            card, self._requested = self._requested, None
            self._bring(card, now, read=True)
        elif self._front_closed:
            self._set_front(_closed(self.front), now)
        if now < self._quiet_until:
            return
        self._backlog = [w for w in self._backlog if w.card.rank > Rank.NOTICE or now - w.since < NOTICE_LIFE]
        self._quiet_until = min(map(self._next_change, self._backlog), default=float("inf"))
        due = [w for w in self._backlog if now - self.shown_at >= self._patience(w.card)]
        if due and now - self._paged_at >= READING:
            replaces_question = self.front.asks or self.front.rank is Rank.WAITING
            self._bring(self._take(max(due, key=_urgency)), now, read=now - self.shown_at >= self._dwell())
            self._settled_at = now + REACTION if replaces_question else now

    def _next_change(self, waiting: _Waiting) -> float:
        """Until then this card neither comes up nor lapses. Every event ticks every lens."""
        lapses = waiting.since + NOTICE_LIFE if waiting.card.rank <= Rank.NOTICE else float("inf")
        return min(lapses, self.shown_at + self._patience(waiting.card))

    def _patience(self, card: Card) -> float:
        """How long the card in front stays before this one may replace it."""
        front = self.front
        if front.rank is Rank.WAITING:
            # The answer to the wearer's own note gets a look in; then the prompt returns.
            own_answer = card.turn is not None and card.rank in (Rank.DONE, Rank.ERROR)
            return MAX_DWELL if own_answer else float("inf")
        if front.rank <= Rank.NOTICE and card.agent == front.agent and card.rank > front.rank:
            return GLANCE if front.prompt and card.prompt else 0
        if front.rank is Rank.RECEIPT or (front.turn and card.turn == front.turn and card.rank >= Rank.DONE):
            return GLANCE
        if card.rank > front.rank and not (front.rank >= Rank.DONE and front.turn):
            return GLANCE
        return READING if front.asks and card.rank < Rank.DONE else self._dwell()

    def _dwell(self) -> float:
        return min(MAX_DWELL, max(MIN_DWELL, sum(map(len, self._pages[0])) / CHARS_PER_SECOND))

    def _bring(self, card: Card, now: float, *, read: bool) -> None:
        old = self.front
        if not (self._front_closed or _outdates(card, old)):
            if old.rank is Rank.WAITING or (not read and old.rank in (Rank.DONE, Rank.ERROR)):
                self._enqueue(old, now)
            elif old.rank >= Rank.DONE:
                self._earlier.append(old)
        self._set_front(card, now)

    def _set_front(self, card: Card, now: float) -> None:
        self.front = card
        self.shown_at = self._settled_at = now
        self._pages: Pages = self._paginate(card)
        self._page = self._pages_shown = 0
        self._paged_at = self._quiet_until = float("-inf")
        self._front_closed = False

    def _enqueue(self, card: Card, now: float) -> None:
        self._forget(lambda other: _outdates(card, other))
        self._backlog.append(_Waiting(card, now))
        self._quiet_until = min(self._quiet_until, self._next_change(self._backlog[-1]))
        if len(self._backlog) > MAX_WAITING_CARDS:
            self._take(min(self._backlog, key=lambda waiting: (waiting.card.rank, waiting.since)))

    def _forget(self, outdated: Callable[[Card], bool]) -> None:
        self._backlog = [waiting for waiting in self._backlog if not outdated(waiting.card)]

    def _take(self, waiting: _Waiting) -> Card:
        self._backlog.remove(waiting)
        return waiting.card


def _urgency(waiting: _Waiting) -> tuple[Rank, float]:
    return waiting.card.rank, -waiting.since


def _same_prompt(one: Card, other: Card) -> bool:
    return one.agent == other.agent and one.prompt == other.prompt


def _outdates(card: Card, other: Card) -> bool:
    if card == other or (card.shows_prompt and other.shows_prompt and card.agent == other.agent):
        return True
    if card.agent != other.agent or other.rank > Rank.NOTICE:
        return False
    return card.rank > other.rank or (card.rank is other.rank and bool(card.detail) == bool(other.detail))


def _closed(card: Card) -> Card:
    """Keeps the prompt, so that a late answer is refused instead of going elsewhere as a note."""
    if card.prompt is None:
        return WELCOME
    return Card(
        rank=Rank.NOTICE, text=f"{card.agent}: that prompt is closed", agent=card.agent, prompt=card.prompt
    )
