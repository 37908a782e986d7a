"""The text that an agent receives. Pure."""

import re

DEFAULT_PREFIX = (
    "-- Voice note from {owner}, relayed verbatim by the voice_interface agent"
    ' (interpret Whisper typos charitably){concise}: "{transcript}"'
)
CONCISE = "; reply CONCISELY, glasses-sized"

_PLACEHOLDER = re.compile(r"\{(\w*)\}")
_APP_BRACKET = re.compile(r"\[glasses chat from [^\[\]]*\]\s*\Z", re.IGNORECASE)


def check_template(template: str) -> None:
    names = _PLACEHOLDER.findall(template)
    if unknown := set(names) - {"owner", "concise", "transcript"}:
        raise ValueError(f"prefix: unknown placeholder {{{min(unknown)}}}: use owner, concise and transcript")
    if names.count("transcript") != 1:
        raise ValueError("prefix: it must hold {transcript} exactly once")
    # Agents run a message that starts with one of these as a command, even a pasted one.
    if template.lstrip()[0] in "!/#@$&?{":
        raise ValueError(
            "prefix: it must start with ordinary text, not a placeholder or one of ! / # @ $ & ?"
        )


def without_app_bracket(text: str) -> str:
    """The words without the trailing tag that a glasses app adds."""
    bracket = _APP_BRACKET.search(text)
    return text[: bracket.start()].rstrip() if bracket else text


def holds_note(draft: str, template: str) -> bool:
    """Whether the words with which every note begins stand in a box, if they are enough to tell."""
    lead = "".join(_PLACEHOLDER.split(template)[0].split())
    return len(lead) >= 10 and lead in "".join(draft.split())


def compose(template: str, transcript: str, *, owner: str, concise: bool) -> str:
    values = {"owner": owner, "concise": CONCISE if concise else "", "transcript": transcript}
    return _PLACEHOLDER.sub(lambda name: values[name[1]], template)
