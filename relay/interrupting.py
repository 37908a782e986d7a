"""Stops the turn that an agent is working on."""

from relay.errors import NotTaken
from relay.input_box import InputBox, holds
from relay.reading import InputMode, PromptKind, Reading, State
from relay.settings import RelaySettings
from relay.tracker import AT_REST, BUSY

# Two Escapes that arrive together read as one Alt key.
_BETWEEN_KEYS = 0.15
# Gemini takes two within half a second for an order to clear the draft.
_AFTER_LEAVING_INSERT = 0.8


async def interrupt(box: InputBox, settings: RelaySettings) -> bool:
    """False if the agent was not working."""
    pane, tracker = box.pane, box.pane.tracker
    await pane.until(lambda seen: seen.state is tracker.state and seen.state is not State.UNKNOWN, 1)
    await pane.leave_copy_mode()
    if pane.reading.state is State.UNKNOWN:
        raise NotTaken(f"nothing was pressed, because {pane.reading.blocked}")
    finished, draft = tracker.finished, pane.reading.draft

    def working(seen: Reading) -> bool:
        # Escape in a start-up dialog quits, and on an idle agent a second one clears the draft.
        stoppable = seen.prompt is None or seen.prompt.kind is not PromptKind.OTHER
        busy = seen.state in BUSY or (seen.state is State.IDLE and bool(pane.record.busy))
        return busy and stoppable and tracker.state in BUSY and tracker.finished == finished

    if not working(pane.reading):
        return False
    if pane.reading.mode is InputMode.VIM_INSERT and await box.press(working, "Escape"):
        await pane.until(lambda seen: not working(seen), _AFTER_LEAVING_INSERT)
    for number, key in enumerate(pane.profile.keys.interrupt):
        if number and await pane.until(lambda seen: not working(seen), _BETWEEN_KEYS):
            break
        if not await box.press(working, key):
            if not number and tracker.finished > finished:
                return tracker.finishes[-1].ending.kind == "interrupted"
            break
        tracker.stopping()
    if not await pane.until(
        lambda _: tracker.finished > finished or tracker.state in AT_REST, settings.confirm_seconds
    ):
        raise NotTaken("it did not stop: look at its pane")
    # Claude puts a message that it had not begun to answer back in the box.
    if draft is None and any(holds(pane.reading, note, pane.profile) for note in pane.notes):
        await box.erase()
    return True
