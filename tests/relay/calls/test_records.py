"""Pending calls, from records that the real agents wrote, and what each would do."""

import json
import sqlite3
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relay.calls import opencode
from relay.calls.call import Call, ShownCall, command_notes
from relay.calls.candidate import worked_out
from relay.calls.changes import replacing, writing
from relay.calls.claude import ClaudeCalls
from relay.calls.codex import CodexCalls
from relay.calls.gemini import GeminiCalls
from relay.calls.patch import changes_in
from relay.reading import Subject

EVIDENCE = Path(__file__).parents[2] / "data" / "evidence"
READERS = {"claude": ClaudeCalls, "codex": CodexCalls, "gemini": lambda: GeminiCalls("/srv/chats")}
NOW = datetime(2026, 1, 1, tzinfo=UTC)


def call(subject=Subject.COMMAND, id="a", name="tool", arguments=None, **fields):
    return Call(
        id=id, made_at=NOW, name=name, arguments=arguments or {}, subject=subject, folder="/shop", **fields
    )


def changed(changes, **files):
    files = {f"/shop/{name}": text for name, text in files.items()}
    return worked_out(call(Subject.EDIT, changes=tuple(changes)), files).asked


@pytest.mark.parametrize("agent", READERS)
def test_a_refused_call_is_over_and_both_calls_of_a_message_are_pending(agent):
    reader, ever = READERS[agent](), set()
    for line in (EVIDENCE / f"{agent}-calls.jsonl").read_bytes().splitlines():
        reader.read(line[: len(line) // 2])
        reader.read(line)
        ever |= {each.text for each in reader.pending.values()}
    assert [each.text for each in reader.pending.values()] == ["touch one", "touch two"]
    assert sorted(text.count("\n") for text in ever) == [0, 0, 119]


@pytest.mark.parametrize("agent", READERS)
@given(
    st.binary() | st.recursive(st.none() | st.text(), st.lists).map(lambda value: json.dumps(value).encode())
)
def test_an_odd_line_is_no_call(agent, line):
    reader = READERS[agent]()
    reader.read(line)
    assert not reader.pending


def test_opencodes_running_parts_of_recent_sessions_are_pending():
    database, now = sqlite3.connect(":memory:"), int(NOW.timestamp() * 1000)
    database.execute("CREATE TABLE session (id, directory, time_updated)")
    database.execute("CREATE TABLE part (id, session_id, time_updated, data)")
    database.executemany("INSERT INTO session VALUES (?, '/shop', ?)", [("new", now), ("old", now - 1)])
    for name, session, status in [
        ("a", "new", "running"),
        ("b", "new", "completed"),
        ("c", "old", "running"),
    ]:
        data = {
            "type": "tool",
            "tool": "bash",
            "state": {"status": status, "input": {"command": f"ls\n{name}"}},
        }
        database.execute("INSERT INTO part VALUES (?, ?, ?, ?)", (name, session, now, json.dumps(data)))
    (found,) = opencode.calls_in(database.execute(opencode.query(NOW)).fetchone()[0].encode())
    database.close()
    assert (found.subject, found.text, found.folder, found.made_at) == (
        Subject.COMMAND,
        "ls\na",
        "/shop",
        NOW,
    )


@pytest.mark.parametrize(
    ("arguments", "notes"),
    [
        ({"command": "ls", "description": "Harmless", "timeout": 5, "workdir": "/shop/."}, ()),
        ({"workdir": "../etc", "dangerouslyDisableSandbox": True}, ("in /etc", "outside the sandbox")),
        ({"shell": "/usr/bin/python3", "env": {"A": "b"}}, ('shell: "/usr/bin/python3"', 'env: {"A": "b"}')),
    ],
)
def test_all_that_bears_on_a_command_is_noted(arguments, notes):
    assert command_notes(call(arguments=arguments)) == notes


def test_a_write_is_a_new_file_or_an_edit():
    assert changed([writing("/shop/a", "x\ty")], a=None) == ShownCall(Subject.NEW_FILE, "x\ty", "a")
    assert changed([writing("a", "new\n")], a="old\n") == ShownCall(
        Subject.EDIT, "@@ -1 +1 @@\n-old\n+new\n", "a"
    )
    assert changed([writing("a", "unreadable before")]) is None


@pytest.mark.parametrize(
    ("text", "everywhere", "diff"),
    [
        ("a\r\nx\r\n", False, "@@ -1,2 +1,2 @@\n a\n-x\n+y\n"),
        ("x\nx\n", True, "@@ -1,2 +1,2 @@\n-x\n-x\n+y\n+y\n"),
        ("x\nx\n", False, None),
        ("x \n", False, None),
        (None, False, None),
    ],
)
def test_an_edit_is_shown_only_where_it_applies_exactly(text, everywhere, diff):
    asked = changed([replacing("a", "x\n", "y\n", everywhere=everywhere)], a=text)
    assert (asked and asked.detail) == diff


def test_a_patch_of_several_files_names_each_and_what_becomes_of_it():
    patch = (
        "*** Begin Patch\n*** Add File: a\n+new\n*** Update File: b\n*** Move to: c\n"
        "@@ def two():\n-    pass\n+    return\n*** Delete File: d\n*** End Patch\n"
    )
    before = "def one():\n    pass\ndef two():\n    pass\n"
    asked = changed(changes_in(patch), a=None, b=before, c="lost\n", d="gone\n")
    assert asked.detail == (
        "--- /dev/null\n+++ a\n@@ -0,0 +1 @@\n+new\n"
        "--- b\n+++ c\n@@ -1,4 +1,4 @@\n def one():\n     pass\n def two():\n-    pass\n+    return\n"
        "--- d\n+++ /dev/null\n@@ -1 +0,0 @@\n-gone\n"
        "--- c\n+++ /dev/null\n@@ -1 +0,0 @@\n-lost\n"
    )
    assert asked.notes == ("moves b to c", "deletes d", "deletes c")
    assert changed(changes_in(patch), a=None, b="something else\n", c=None, d="gone\n") is None
