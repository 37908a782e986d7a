"""A prompt as a run of the app's dialogs, and which of them an answer belongs to. Pure.

The app's answers name no prompt, and how much of a long text it draws is not known. So a prompt is asked in
short parts, of which only the last can approve, and an answer counts only if it can mean one dialog alone.
"""

from enum import Enum, auto
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

import hud
from gateway.errors import Conflict
from gateway.journal.records import PromptInfo
from gateway.lens.cards import line_pages, prompt_card
from gateway.lens.lens import REACTION
from relay import PromptKind

Message = dict[str, Any]

PART_CHARS = 200
LABEL_CHARS = 48
# The app did not draw a long list.
MAX_OPTIONS = 4
# The app drops a question that comes on the heels of its opening the stream.
ASK_DELAY = 0.5
MORE = "More"
DENY = "Deny"
MORE_OPTIONS = "More options"
SKIP = "skip"
_STAND_INS = str.maketrans(dict(hud.PROFILES["g2"].stand_ins))


def drawable(text: str) -> str:
    return hud.fold(text).translate(_STAND_INS)


class Dialog(Struct, frozen=True, kw_only=True):
    """`choices` maps the app's answers to the agent's; an answer that maps to None leads to `following`."""

    text: str
    choices: dict[str, str | None]
    following: int = 0
    permission: bool = False
    takes_words: bool = False

    def message(self, agent: str, dialog_id: str) -> Message:
        name = drawable(agent)
        if self.permission:
            return {
                "type": "permission_request",
                "toolName": name,
                "description": self.text,
                "detail": self.text,
                "toolUseId": dialog_id,
                "options": [{"text": key.title(), "key": key} for key in self.choices],
                "suggestions": [],
            }
        options = [{"label": label, "description": ""} for label in self.choices]
        question = {"question": self.text, "header": name, "options": options}
        return {"type": "user_question", "toolUseId": dialog_id, "questions": [question]}


def dialogs_for(agent: str, prompt: PromptInfo) -> list[Dialog]:
    permission = prompt.kind == PromptKind.PERMISSION
    card = prompt_card(agent, prompt)
    # Allow is the option that approves this once, so the others need not be read.
    card = replace(card, options=()) if permission else card
    *earlier, last = (drawable(page[0]) for page in line_pages(card, PART_CHARS))
    onward: dict[str, str | None] = {MORE: None, DENY: "no"} if permission else {MORE: None}
    dialogs = [Dialog(text=text, choices=onward, following=n) for n, text in enumerate(earlier, 1)]
    if permission:
        verdicts: dict[str, str | None] = {"allow": "yes", "deny": "no"} if prompt.whole else {"deny": "no"}
        return [*dialogs, Dialog(text=last, choices=verdicts, permission=True)]
    options: list[tuple[str, str | None]] = [
        (drawable(hud.cap(f"{number}. {label}", LABEL_CHARS)), label)
        for number, label in enumerate(prompt.options, 1)
    ]
    size = MAX_OPTIONS if len(options) <= MAX_OPTIONS else MAX_OPTIONS - 1
    groups = [dict(options[start : start + size]) for start in range(0, len(options), size)]
    asks = prompt.kind in (PromptKind.CHOICE, PromptKind.MULTIPLE)
    return dialogs + [
        Dialog(
            text=last,
            choices=group | ({MORE_OPTIONS: None} if len(groups) > 1 else {}),
            following=len(earlier) + (number + 1) % len(groups),
            takes_words=asks,
        )
        for number, group in enumerate(groups)
    ]


class Verdict(Struct, frozen=True):
    prompt_id: str
    choice: str
    words: str | None = None


class _Stage(Enum):
    NONE = auto()
    DUE = auto()
    SHOWN = auto()


class Asker:
    """What one device is being asked about one agent. Time comes in as an argument."""

    def __init__(self) -> None:
        self.prompt: PromptInfo | None = None
        self._dialogs: list[Dialog] = []
        self._index = 0
        self._stage = _Stage.NONE
        self._since = 0.0
        self._asked = 0
        self._unanswered: Dialog | None = None
        # The app may still be showing the dialog of a prompt that closed unanswered.
        self._haunted = False

    @property
    def showing(self) -> bool:
        return self._stage is _Stage.SHOWN

    def follow(self, agent: str, prompt: PromptInfo | None, now: float) -> Dialog | None:
        """Take note of the pane's prompt. Returns the dialog that this leaves unanswered, if any."""
        if prompt == self.prompt:
            return None
        abandoned, self._unanswered = self._unanswered, None
        self._haunted |= abandoned is not None
        self.prompt, self._dialogs = prompt, dialogs_for(agent, prompt) if prompt else []
        self.restart(now)
        return abandoned

    def restart(self, now: float) -> None:
        """Ask from the first part, as for a viewer who has just arrived."""
        self._ask(0, now)

    def due(self, agent: str, now: float) -> Message | None:
        """The dialog to send now, which from here on counts as shown."""
        if self._stage is not _Stage.DUE or now - self._since < ASK_DELAY:
            return None
        self._stage, self._since = _Stage.SHOWN, now
        self._asked += 1
        self._unanswered = self._dialogs[self._index]
        return self._unanswered.message(agent, f"dialog-{self._asked}")

    def answer(self, said: str, now: float, *, permission: bool) -> Verdict | None:
        """What to tell the agent, if anything. Any answer closes a dialog, so a refusal asks again."""
        haunted, self._haunted, self._unanswered = self._haunted, False, None
        if self.prompt is None:
            raise Conflict("prompt_gone", "Too late, that prompt is gone. Nothing was sent.")
        if self._stage is not _Stage.SHOWN:
            raise Conflict("prompt_unseen", "No question is on the lens yet. Nothing was sent.")
        dialog = self._dialogs[self._index]
        if haunted or now - self._since < REACTION or dialog.permission != permission:
            self._ask(0 if haunted else self._index, now)
            raise Conflict("prompt_unseen", "That may have been meant for an earlier question. Answer again.")
        if said in dialog.choices and dialog.choices[said] is None:
            self._ask(dialog.following, now)
            return None
        if said not in dialog.choices and said != SKIP and not dialog.takes_words:
            self._ask(self._index, now)
            raise Conflict("bad_choice", f"Choose one of: {', '.join(dialog.choices)}. Nothing was sent.")
        self._stage = _Stage.NONE
        if choice := dialog.choices.get(said):
            return Verdict(self.prompt.id, choice)
        return None if said == SKIP else Verdict(self.prompt.id, "", said)

    def _ask(self, index: int, now: float) -> None:
        self._index, self._since = index, now
        self._stage = _Stage.DUE if self._dialogs else _Stage.NONE
