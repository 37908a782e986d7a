"""Labelled screens: loading them, and comparing a reading with its labels."""

import functools
import json
import re
from pathlib import Path

from relay.profile_loader import load_profiles
from relay.reading import Capture
from relay.screen import exchange_for, read_screen

FOLDER = Path(__file__).parents[1] / "data" / "screens"
PROFILES = load_profiles()


@functools.cache
def load_screens(folder=FOLDER):
    lines = (
        line for file in sorted(folder.glob("*.jsonl")) for line in file.read_text("utf-8-sig").split("\n")
    )
    return [row for row in map(json.loads, filter(str.strip, lines)) if "screen" in row]


def scene(name):
    return next(row for row in load_screens() if row["id"] == name)


def without_colour(screen):
    return re.sub(r"\x1b\[[0-9;:]*m", "", screen)


def capture_of(row, *, bare=False):
    """`bare` keeps only the text: no colour, title, command, cursor or width."""
    if bare:
        return Capture(screen=without_colour(row["screen"]))
    return Capture(**{field: row[field] for field in Capture.__struct_fields__ if row.get(field) is not None})


def read_scene(name, **changes):
    row = scene(name) | changes
    return read_screen(capture_of(row), PROFILES[row["agent"]])


def read_text(agent, screen, **fields):
    return read_screen(Capture(screen=screen, **fields), PROFILES[agent])


def words(text):
    """Agents draw Markdown in their own ways, so replies are compared by their words."""
    return re.findall(r"[^\W\d_]+", re.sub(r"```\w*", "", text or ""))


def judge(row, reading):
    """For each label that one frame can decide, whether the reading agrees."""
    prompt = reading.prompt
    checks = {
        "state": lambda state: reading.state == state,
        "draft": lambda draft: reading.draft == (draft or None),
        "draft_whole": lambda whole: reading.draft_whole == whole,
        "mode": lambda mode: reading.mode == mode,
        "reply": lambda reply: words(reading.reply) == words(reply),
        "reply_whole": lambda whole: reading.reply_whole == whole,
        "interrupted": lambda interrupted: reading.interrupted == interrupted,
        "message": lambda message: exchange_for(reading, message),
        "queued": lambda queued: (
            len(queued) == len(reading.queued)
            and all(sent in (None, shown) for sent, shown in zip(queued, reading.queued, strict=True))
        ),
        "options": lambda options: prompt and list(prompt.options) == options,
        "kind": lambda kind: prompt and prompt.kind == kind,
        "question": lambda question: prompt and prompt.question == question,
        "detail": lambda detail: prompt and prompt.whole and detail in prompt.detail,
        "whole": lambda whole: prompt and prompt.whole == whole,
        "subject": lambda subject: prompt and prompt.excerpt.subject == subject,
        "descriptions": lambda texts: (
            prompt and [row.description for row in prompt.rows[: len(texts)]] == texts
        ),
        "selected": lambda at: (
            prompt and [n for n, option in enumerate(prompt.rows) if option.selected] == [at]
        ),
    }
    labels = {name: row[name] for name in checks if name in row and row.get(f"{name}_visible", True)}
    if not labels.get("options"):
        labels.pop("options", None)
    # While a turn runs, the label is the reply of the turn before.
    if not labels.get("reply") or row["state"] != "idle":
        labels.pop("reply", None)
    return {name: bool(checks[name](label)) for name, label in labels.items()}


def must_be_blocked(row):
    modal = row.get("blocked") or row.get("in_mode") or row.get("mode") == "shell"
    return bool(modal) or row["state"] in ("waiting", "gone")
