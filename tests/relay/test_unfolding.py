"""Reading a stretched dialog from an agent that is slow to draw."""

import contextlib
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from relay import load_profiles
from relay.reading import Subject
from relay.unfolding import Unfolding
from tests.support.screens import read_scene

SMALL = read_scene("gemini/call_command_tall_w70").prompt


def showing(name, **excerpt):
    return replace(SMALL, id=name, excerpt=replace(SMALL.excerpt, **excerpt))


LATE = showing("late", rows=("echo", *SMALL.excerpt.rows[1:]))
LARGE = showing("large", rows=SMALL.excerpt.rows * 8, whole=True)
FOLDED = showing("folded", subject=Subject.OTHER, rows=(), whole=True)


class SlowAgent:
    """`grown` and `shrunk` are its frames, by the seconds after each change of size."""

    def __init__(self, grown, shrunk):
        self.now, self.frames, self._grown, self._shrunk = 0.0, {0: SMALL}, grown, shrunk

    @property
    def frame(self):
        return self.frames[max(at for at in self.frames if at <= self.now)]

    async def sleep(self, seconds):
        self.now += seconds

    async def capture(self):
        return None, self.frame

    @contextlib.asynccontextmanager
    async def stretched(self, columns, seconds):
        self.frames = {self.now + after: frame for after, frame in self._grown.items()}
        yield
        self.frames = {self.now + after: frame for after, frame in self._shrunk.items()}


@pytest.mark.parametrize(
    ("grown", "shrunk", "confirm_seconds", "most"),
    [
        ({0: SMALL, 0.2: LATE, 8: LARGE}, {0: SMALL}, 8, LARGE),
        ({0: LARGE}, {0: FOLDED, 8: SMALL}, 8, LARGE),
        ({0: SMALL, 18: LARGE}, {0: SMALL}, 20, LARGE),
        ({0: SMALL, 11: LARGE}, {0: SMALL}, 8, SMALL),
    ],
    ids=["late small frame", "slow to shrink", "as patient as configured", "too slow"],
)
async def test_a_slow_agent_is_waited_for(monkeypatch, grown, shrunk, confirm_seconds, most):
    agent = SlowAgent(grown, shrunk)
    monkeypatch.setattr("relay.unfolding.time", SimpleNamespace(monotonic=lambda: agent.now))
    monkeypatch.setattr("relay.unfolding.asyncio", agent)
    monkeypatch.setattr("relay.unfolding.read_screen", lambda frame, _: SimpleNamespace(prompt=frame))
    unfolding = Unfolding(load_profiles()["gemini"], agent.capture, None, agent.stretched, confirm_seconds)
    assert await unfolding.read(SMALL) == most.excerpt
    assert agent.frame == SMALL
