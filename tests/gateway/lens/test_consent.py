"""The rule of consent against a record of what a user really saw, over seeded runs of a bad day."""

import asyncio
import random
from collections import Counter, deque
from contextlib import AsyncExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

import hud
from gateway.base.errors import Conflict
from gateway.channels import screens
from gateway.fleet.fleet import prompt_info
from gateway.lens import consent, devices
from gateway.lens import in_view as in_view_module
from gateway.lens.cards import prompt_card
from gateway.lens.wording import Wording
from gateway.protocol import events as e
from gateway.protocol.records import Turn
from gateway.turns import replies
from relay import Agent, Option, Prompt, PromptKind, State, Subject

ROWS = (Option(label="Yes", means="yes"), Option(label="No", means="no"))


def permission(name, lines, subject=Subject.COMMAND, rows=ROWS):
    return Prompt(
        id=name,
        kind=PromptKind.PERMISSION,
        question="Proceed?",
        detail="\n".join(f"{name}.{number}" for number in range(lines)),
        options=tuple(row.label for row in rows),
        rows=rows,
        subject=subject,
    )


class Journal:
    """Only passes events on."""

    last_seq = 0

    def __init__(self):
        self.listeners = []
        self.listen = self.listeners.append

    def publish(self, event, turn=None):
        for listener in self.listeners:
            listener(event, turn)

    async def events_after(self, *_):
        return []

    async def record(self, turn_id, event):
        ended = e.TurnEnded(turn=turn_id, outcome=event.outcome, text=event.text)
        self.publish(ended, turn(turn_id, state="ended", intent="answer"))


def turn(turn_id, **fields):
    now = datetime.now(UTC)
    return Turn(id=turn_id, device="lens", created_at=now, state_since=now, **fields)


@dataclass
class Yes:
    began: float
    screen: object
    # Every word that had been on the display by then.
    seen: frozenset
    tries: int = 0


class Day:
    """The gateway's real lens, aims and screen loops, with one agent, one client and a lossy link.

    `proof` is what the client says of the screen that was in view: saw_card, saw_prompt or nothing.
    """

    def __init__(self, seed, proof):
        self.random, self.proof, self.now = random.Random(seed), proof, 0.0
        self.prompt, self.prompts, self.turns = None, 0, 0
        self.screen, self.seen, self.unsent = None, set(), deque()
        self.link, self.down, self.up = None, deque(), deque()
        self.outcomes, self.log = Counter(), []
        self.start()

    def agents(self):
        return [Agent(name="yams", kind="claude", pane="%1", state=State.WAITING, prompt=self.prompt)]

    def start(self):
        self.journal = Journal()
        self.devices = devices.Devices(self.journal, self, 300)
        self.in_view_finder = in_view_module.InViewFinder(self.journal, self, self.devices)
        self.replies = replies.Replies(ledger=self.journal, devices=self.devices, wording=Wording(300))

    async def settle(self):
        self.devices.get("lens").changed.fire()
        for _ in range(3):
            await asyncio.sleep(0)

    async def wait(self, seconds=None):
        # Words that name nothing are taken to be fresh, except right after a connection.
        while self.up and not self.proof:
            await self.deliver()
        self.now += seconds or self.random.choice([0.1, 0.5, 2, 30])
        await self.settle()
        # Only a client that reports what it draws may be slow to draw it.
        while self.down and self.proof != "saw_card":
            await self.draw()

    async def replace_prompt(self):
        if self.prompt:
            self.journal.publish(e.PromptClosed(agent="yams", prompt_id=self.prompt.id))
        self.prompts += 1
        self.prompt = permission(f"p{self.prompts}", self.random.choice([1, 1, 6, 12]))
        info = prompt_info(self.prompt)
        self.journal.publish(e.PromptOpened(agent="yams", text="", prompt=info))
        self.journal.publish(e.Alert(kind=e.AlertKind.WAITING, text="", agent="yams", prompt=info))

    async def connect(self):
        if self.link:
            return
        self.link = AsyncExitStack()
        device = await self.link.enter_async_context(self.devices.connected("lens", hud.PROFILES["g1"], None))
        self.views = screens.Views(device)

        async def send(screen):
            self.down.append(screen)

        reports = self.proof == "saw_card"
        loop = screens.send_views(device, self.views, send) if reports else screens.send_screens(device, send)
        self.link.callback(asyncio.create_task(loop).cancel)
        await self.settle()
        for yes in list(self.unsent):
            yes.tries += 1
            await self.hear(yes)

    async def drop_link(self):
        if self.link:
            await self.link.aclose()
        self.link = None
        self.down.clear()
        self.up.clear()

    async def restart(self):
        await self.drop_link()
        self.start()

    async def draw(self):
        if self.down:
            self.screen = self.down.popleft()
            self.seen |= set(" ".join(self.screen.lines).split())
            if self.proof == "saw_card":
                self.up.append(self.screen.view)

    async def turn_page(self):
        if self.link:
            self.up.append(self.random.choice(["next", "next", "next", "previous", "last"]))

    async def say_yes(self):
        # A client that makes no reports is taken to have drawn the page that it last asked for.
        while self.proof != "saw_card" and (self.down or any(isinstance(sent, str) for sent in self.up)):
            await self.deliver()
            await self.settle()
            await self.draw()
        # Of a client that names nothing, only one "yes" at a time can be told apart.
        if self.screen and (self.proof or not self.unsent):
            self.unsent.append(Yes(self.now, self.screen, frozenset(self.seen)))
            if self.link:
                self.up.append(self.unsent[-1])

    async def deliver(self):
        if not self.up:
            return
        device, sent = self.devices.get("lens"), self.up.popleft()
        if isinstance(sent, Yes):
            await self.hear(sent)
        elif isinstance(sent, int):
            self.views.drawn(sent)
        elif sent == "last":
            device.turn_to(-1)
        else:
            device.turn_page(1 if sent == "next" else -1)

    async def hear(self, yes):
        self.unsent.remove(yes)
        # A client that names what it showed also says how long its words waited.
        age = self.now - yes.began if self.proof and (yes.tries or self.now > yes.began) else None
        card = yes.screen.card if self.proof == "saw_card" else None
        named = (yes.screen.prompt_id or "") if self.proof == "saw_prompt" else None
        in_view, prompt = self.in_view_finder.of("lens", card, named, age), self.prompt
        self.turns += 1
        spoken = turn(str(self.turns))
        self.journal.publish(e.TurnAccepted(turn=spoken.id), spoken)
        try:
            consent.require(in_view, prompt.id, consent.needs_for_prompt(prompt, ["yes"], None, unread=False))
        except Conflict as objection:
            self.outcomes[objection.code] += 1
            await self.replies.ask_again(spoken, prompt_card("yams", prompt_info(prompt)), objection)
        else:
            assert yes.screen.prompt_id == prompt.id, self.log[-40:]
            assert set(prompt.detail.split()) <= yes.seen, self.log[-40:]
            self.outcomes["approved"] += 1
            self.devices.get("lens").lens.seen_pages.forget(prompt.id)
            await self.replace_prompt()
        await self.settle()

    async def flush(self):
        for _ in range(3):
            while self.up or self.down:
                await self.deliver()
                await self.draw()
                await self.settle()
            await self.wait(4)

    async def read_and_approve(self):
        """However bad the day was, a careful reader gets through, at the second try at worst."""
        await self.connect()
        await self.flush()
        prompt = self.prompt
        for _ in range(2):
            if self.prompt is prompt:
                self.devices.get("lens").turn_page(0)
                await self.flush()
                while self.screen.page < self.screen.pages:
                    self.up.append("next")
                    await self.flush()
                await self.say_yes()
                await self.deliver()
                await self.flush()
        assert self.prompt is not prompt, self.log[-40:]

    async def run(self, steps):
        weights = {
            self.wait: 5,
            self.draw: 8,
            self.deliver: 10,
            self.turn_page: 5,
            self.say_yes: 3,
            self.replace_prompt: 1,
            self.connect: 3,
            self.drop_link: 1,
            self.restart: 0.3,
            self.read_and_approve: 0.2,
        }
        await self.replace_prompt()
        for step in self.random.choices(list(weights), list(weights.values()), k=steps):
            self.log.append((step.__name__, self.now, self.prompt.id))
            await step()
            await self.settle()
        await self.drop_link()


@pytest.mark.parametrize("proof", ["saw_card", "saw_prompt", None])
async def test_a_yes_approves_only_what_its_speaker_had_seen_whole(proof, monkeypatch):
    outcomes = Counter()
    for seed in range(40):
        day = Day(seed, proof)
        for module in (screens, in_view_module, devices, replies):
            monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda day=day: day.now))
        await day.run(400)
        outcomes += day.outcomes

    assert min(outcomes[code] for code in ("approved", "prompt_unseen", "prompt_unread")) > 20, outcomes


GRANTING = (ROWS[0], Option(label="Yes, always"), ROWS[1])


@pytest.mark.parametrize(
    ("subject", "choice", "unread", "needed"),
    [
        (Subject.COMMAND, "no", False, consent.Seen.NAMED),
        (Subject.COMMAND, "No", False, consent.Seen.NAMED),
        (Subject.COMMAND, "yes", False, consent.Seen.WHOLE),
        (Subject.COMMAND, "Yes, always", False, consent.Seen.WHOLE + 2),
        (Subject.COMMAND, "yes", True, consent.Seen.WHOLE),
        (Subject.TOOL, "yes", True, consent.Seen.WHOLE),
        (Subject.OTHER, "yes", True, consent.Seen.WHOLE),
        (Subject.EDIT, "yes", False, consent.Seen.WHOLE),
        (Subject.EDIT, "Yes, always", True, consent.Seen.WHOLE + 2),
        *(
            (subject, "yes", True, consent.Seen.HEADLINE)
            for subject in (Subject.EDIT, Subject.NEW_FILE, Subject.PLAN)
        ),
    ],
)
def test_how_much_each_answer_needs(subject, choice, unread, needed):
    prompt = permission("p", 3, subject, GRANTING)

    assert consent.needs_for_prompt(prompt, [choice], None, unread=unread) == needed
