"""Has a dialog show all of its call, reads that, and leaves the pane as it was."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import TypeVar

from relay.formats import Row, landmarks, plain
from relay.profile import CallRule, Profile
from relay.reading import Capture, Excerpt, Prompt, Subject
from relay.screen import read_screen
from relay.screen.excerpt import opened_excerpt

T = TypeVar("T")

# How long, in seconds, frames must agree: on a new view, on the view from before, and before we give up.
_DRAWN = 0.2
_UNCHANGED = 1.5
_STUCK = 3.0
_LONGEST = 10.0
_STEP = 0.05


@dataclass
class Unfolding:
    profile: Profile
    capture: Callable[[], Awaitable[tuple[Row, Capture]]]
    # Presses keys if the pane is as in that row and shows those texts.
    press: Callable[[Row, Sequence[str], Sequence[str]], Awaitable[bool]]
    # To so many columns, for at most so many seconds.
    stretched: Callable[[int, float], AbstractAsyncContextManager[None]]
    confirm_seconds: float

    async def read(self, shown: Prompt) -> Excerpt | None:
        """The most that the dialog can be made to show; None if it closed meanwhile."""
        assert shown.excerpt
        rule = next((rule for rule in self.profile.calls if rule.name == shown.excerpt.rule), None)
        if rule and rule.partial and not rule.open:
            return shown.excerpt
        opened = rule is not None and await self._open(rule, shown)
        most = None
        try:
            async with self.stretched(self.profile.widest, self._longest):
                most = await self._widest(shown.excerpt, rule)
        finally:
            if rule and opened:
                await self._close(rule)
            await self._shrunk(shown, was_read=most is not None)
        return most

    @property
    def _longest(self) -> float:
        return max(_LONGEST, self.confirm_seconds)

    async def _shrunk(self, shown: Prompt, *, was_read: bool) -> None:
        """Wait until the dialog is drawn small again."""

        def look(capture: Capture) -> Prompt | None:
            return read_screen(capture, self.profile).prompt

        def patience(now: Prompt | None) -> float:
            if not was_read or (now and now.id == shown.id):
                return _DRAWN
            # The large drawing, as tmux folds it into the small pane, fits no rule of the profile.
            is_folded = now and now.excerpt and now.excerpt.subject is Subject.OTHER
            return self._longest if is_folded else _STUCK

        await self._settled(look, patience)

    async def _widest(self, small: Excerpt, rule: CallRule | None) -> Excerpt | None:
        def look(capture: Capture) -> Excerpt | None:
            if rule and rule.opened:
                return opened_excerpt(capture, rule, self.profile, small)
            prompt = read_screen(capture, self.profile).prompt
            return prompt.excerpt if prompt else None

        def patience(now: Excerpt | None) -> float:
            if now is None:
                return _STUCK
            if not now.whole:
                # A busy agent takes seconds to draw itself anew, and may first finish a small frame.
                return self._longest if len(now.rows) <= len(small.rows) else _STUCK
            return _UNCHANGED if now.rows == small.rows else _DRAWN

        return await self._settled(look, patience)

    async def _open(self, rule: CallRule, shown: Prompt) -> bool:
        row, capture = await self.capture()
        if not rule.open or _is_open(rule, capture) or self._prompt_id(capture) != shown.id:
            return False
        showing = landmarks(plain(capture.screen), f"{shown.question}\n{shown.detail}")
        return await self.press(row, rule.open, showing)

    async def _close(self, rule: CallRule) -> None:
        deadline = time.monotonic() + self._longest
        while time.monotonic() < deadline:
            row, capture = await self.capture()
            mark = _is_open(rule, capture)
            if mark and await self.press(row, rule.close, landmarks(mark, mark)):
                return
            await asyncio.sleep(_STEP)

    async def _settled(self, look: Callable[[Capture], T], patience: Callable[[T], float]) -> T:
        """What `look` finds, once it has stayed the same for as long as `patience` asks."""
        began = since = time.monotonic()
        seen = look((await self.capture())[1])
        while (now := time.monotonic()) - since < patience(seen) and now - began < self._longest:
            await asyncio.sleep(_STEP)
            if (latest := look((await self.capture())[1])) != seen:
                seen, since = latest, time.monotonic()
        return seen

    def _prompt_id(self, capture: Capture) -> str | None:
        prompt = read_screen(capture, self.profile).prompt
        return prompt.id if prompt else None


def _is_open(rule: CallRule, capture: Capture) -> str:
    """The text which says so."""
    found = rule.is_open and rule.is_open.search(plain(capture.screen))
    return found[0] if found else ""
