"""The aim of words that reach the gateway later than they were spoken."""

import time
from collections import OrderedDict

from msgspec.structs import replace

from gateway.journal.events import Event, PromptOpened
from gateway.journal.journal import Journal
from gateway.journal.records import Aim, Turn
from gateway.lens.devices import Devices

MAX_PROMPTS = 200


class Hindsight:
    """The gateway knows which screens it sent; only the client knows which it had drawn, and when."""

    def __init__(self, journal: Journal, devices: Devices) -> None:
        self._devices = devices
        self._prompts: OrderedDict[str, PromptOpened] = OrderedDict()
        journal.listen(self._hear)

    def aim(self, device: str | None, saw_prompt: str | None, age: float | None) -> Aim:
        """`saw_prompt` is the id of the prompt in view as speech began, or empty; `age` marks a resend."""
        aim = self._devices.aim(device)
        if saw_prompt is None and age is None:
            return aim
        lens = self._devices.get(device).lens
        if age is not None:
            # Pages may have been turned since, and a newer card was not what the words replied to.
            aim = replace(aim, age=age, read_to_end=aim.read_to_end and lens.screen().pages == 1)
            if lens.shown_at > time.monotonic() - age:
                aim = replace(aim, asks=False, kept_turn=None, candidates=None)
        if aim.prompt and aim.prompt.id == saw_prompt:
            return aim
        if seen := self._prompts.get(saw_prompt or ""):
            # So that a "yes" is refused as too late, and does not go elsewhere as a note.
            return Aim(agent=seen.agent, prompt=seen.prompt, shown=True, focus=aim.focus, age=aim.age)
        return replace(aim, shown=False, read_to_end=False)

    def _hear(self, event: Event, _turn: Turn | None) -> None:
        if isinstance(event, PromptOpened):
            self._prompts[event.prompt.id] = event
            if len(self._prompts) > MAX_PROMPTS:
                self._prompts.popitem(last=False)
