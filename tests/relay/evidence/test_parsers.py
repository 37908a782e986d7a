"""Lines that the real agents wrote, and lines that no agent should."""

import json
from pathlib import Path

import pytest

from relay.evidence import parse_claude_line, parse_claude_status, parse_codex_line

FOLDER = Path(__file__).parents[2] / "data" / "evidence"
STATUS = json.loads((FOLDER / "claude-status.json").read_text("utf-8"))


def turn(name, parse, message):
    """The entries from a message up to the next one."""
    lines = (FOLDER / name).read_bytes().splitlines()
    entries = [(entry.kind, entry.text) for entry in map(parse, lines) if entry]
    rest = entries[entries.index(("message", message)) + 1 :]
    return rest[: next((n for n, (kind, _) in enumerate(rest) if kind == "message"), None)]


@pytest.mark.parametrize(
    ("message", "entries"),
    [
        ("run it", [("said", "Running it."), ("ended", "It ran."), ("ended", "")]),
        ("go slowly", [("said", "Here is "), ("interrupted", "")]),
        ("queue", [("queued", "a queued note"), ("said", "Hm.")]),
        ("a queued note", [("ended", "Second."), ("ended", "")]),
        # A question's answer and /compact follow, and neither is a message.
        ("set up more", [("ended", "OK."), ("ended", "")]),
    ],
)
def test_claude_turns(message, entries):
    assert turn("claude.jsonl", parse_claude_line, message) == entries


def test_claude_failure():
    entries = filter(None, map(parse_claude_line, (FOLDER / "claude.jsonl").read_bytes().splitlines()))
    assert [entry.text for entry in entries if entry.kind == "failed"] == ["Credit balance is too low"]


@pytest.mark.parametrize("flag", ["isSidechain", "isMeta", "isCompactSummary"])
def test_what_the_user_did_not_type_is_no_message(flag):
    line = {"type": "user", "message": {"content": "hello"}}
    assert parse_claude_line(json.dumps(line)).text == "hello"
    assert parse_claude_line(json.dumps(line | {flag: True})) is None


def test_codex_turns():
    assert turn("codex.jsonl", parse_codex_line, "set up storage") == [("said", "OK."), ("ended", "OK.")]
    assert turn("codex.jsonl", parse_codex_line, "go slowly") == [("interrupted", "")]
    [(kind, text)] = turn("codex.jsonl", parse_codex_line, "check it")
    assert kind == "failed"
    assert "too large" in text


@pytest.mark.parametrize(
    ("status", "state"),
    [("busy", "thinking"), ("waiting", "waiting"), ("idle", "idle"), ("shell", "idle"), ("new", "unknown")],
)
def test_claude_status(status, state):
    found = parse_claude_status(json.dumps(STATUS | {"status": status}))
    assert (found.state, found.pane, found.pid) == (state, "%0", STATUS["pid"])
    assert (found.session_id, found.changed_at) == (STATUS["sessionId"], STATUS["statusUpdatedAt"] / 1000)


def test_a_session_id_cannot_name_another_file():
    assert parse_claude_status(json.dumps(STATUS | {"sessionId": "../../x"})) is None


@pytest.mark.parametrize("parse", [parse_claude_line, parse_claude_status, parse_codex_line])
@pytest.mark.parametrize(
    "data",
    [b"", b'{"type": "us', b"[]", b'{"type": "\xff"}', b'{"type": 3}', b'{"a":' * 50_000, "\ud800"],
    ids=["empty", "half", "list", "bytes", "type", "deep", "surrogate"],
)
def test_anything_odd_reads_as_nothing(parse, data):
    assert parse(data) is None
