"""Maps what the user said to one option of a prompt."""

import re

from relay.errors import ChoiceError
from relay.reading import Option, Prompt, PromptKind

_WORD = re.compile(r"\w+")
_SHORTCUT = re.compile(r" \((?:\w|esc|tab|shift\+tab|recommended)\)$", re.IGNORECASE)
_APPROVALS = (PromptKind.PERMISSION, PromptKind.PLAN)


def choose(prompt: Prompt, choice: str) -> Option:
    """The option meant by "yes", "no", a label, words that only one label has, or an option's number.

    "Yes" is only ever the option that approves this once. An approval that lasts needs its label.
    """
    if not prompt.rows:
        raise ChoiceError("This dialog's options cannot be read: answer it at the desk.")
    words = _words(choice)
    found = _by_meaning(prompt, words[0]) if words in (["yes"], ["no"]) else _by_label(prompt, choice, words)
    if len(found) == 1:
        return found[0]
    fault = "fits more than one option" if found else "fits no option"
    names = "; ".join(row.label for row in found or prompt.rows)
    raise ChoiceError(f'"{choice.strip()[:80]}" {fault}. Say one of: {names}')


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold().replace("'", "").replace("’", ""))


def _by_meaning(prompt: Prompt, word: str) -> list[Option]:
    if prompt.kind in (PromptKind.CHOICE, PromptKind.MULTIPLE):
        # The model wrote these labels, and none of them grants anything.
        found = [row for row in prompt.rows if _words(row.label)[:1] == [word]]
    else:
        found = []
    found = found or [row for row in prompt.rows if row.means == word]
    if word == "no" and not found and prompt.kind in _APPROVALS:
        found = [row for row in prompt.rows if row.free_text]
    return [row for row in found if _words(row.label) == [word]] or found


def _by_label(prompt: Prompt, choice: str, words: list[str]) -> list[Option]:
    rows = prompt.rows
    if exact := [row for row in rows if row.label == choice.strip()]:
        return exact
    if not words:
        return []
    if same := [row for row in rows if words in (_words(row.label), _words(_SHORTCUT.sub("", row.label)))]:
        return same
    if len(words) == 1 and words[0].isdigit():
        return [row for row in rows if row.key == words[0]]
    phrase = f" {' '.join(words)} "
    found = [row for row in rows if phrase in f" {' '.join(_words(row.label))} "]
    if prompt.kind in _APPROVALS and len(found) == 1 and found[0].means is None and len(words) < 2:
        # One stray word such as "allow" must not grant something lasting.
        return found if words == ["always"] else []
    return found
