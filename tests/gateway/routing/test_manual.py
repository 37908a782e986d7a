"""Every example in docs/voice.md does what the page says."""

import re
from pathlib import Path

import pytest

from gateway.routing import Command, Context, Kind, OpenPrompt, route

PAGE = (Path(__file__).parents[3] / "docs" / "voice.md").read_text(encoding="utf-8")
AGENTS = ("yams", "docs", "api-gateway", "frontend2", "life_manager")
SITUATIONS = {
    'After "switch to yams"': {"focus": "yams"},
    "When yams has asked a question": {"asker": "yams"},
    "When yams shows a prompt": {"prompt": OpenPrompt("yams", ("Yes", "Yes, and always allow access", "No"))},
    "When the lens asks which agent": {"candidates": ("yams", "docs")},
}
EXAMPLES = [
    (section.partition("\n")[0], sentence, result)
    for section in PAGE.split("\n## ")
    for sentences, result in re.findall(r'^\| (".*") \| (.*) \|$', section, re.MULTILINE)
    for sentence in re.findall(r'"([^"]+)"', sentences)
]


def describe(intent):
    if intent.kind is Kind.LOCAL:
        return intent.command.replace("_", " ")
    if intent.kind is Kind.ANSWER:
        (choice,) = intent.choice
        label = choice if choice in ("yes", "no") else f"`{choice}`"
        return (
            f"answers {label}"
            + ", then sends the rest" * bool(intent.text)
            + ", without reading" * intent.unread
        )
    return {
        Kind.SEND: f"note to `{intent.agent}`",
        Kind.STATUS: f"status of `{intent.agent}`",
        Kind.FLEET: "status of the fleet",
        Kind.INTERRUPT: f"interrupts `{intent.agent}`",
        Kind.ASK: "asks which agent",
        Kind.UNCLEAR: "asks again",
        Kind.PICK: f"picks `{intent.agent}`",
    }[intent.kind]


@pytest.mark.parametrize(("section", "sentence", "result"), EXAMPLES)
def test_example(section, sentence, result):
    assert describe(route(sentence, Context(AGENTS, **SITUATIONS.get(section, {})))) == result


def test_the_page_covers_every_command_and_situation():
    assert {result for _, _, result in EXAMPLES} >= {command.replace("_", " ") for command in Command}
    assert {section for section, _, _ in EXAMPLES} >= SITUATIONS.keys()
