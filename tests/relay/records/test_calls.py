"""Pending calls, from records that the real agents wrote."""

import contextlib
import json
import os
import sqlite3
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relay.machine import Machine
from relay.reading import Subject
from relay.records.readers.claude import ClaudeTranscript
from relay.records.readers.codex import CodexRollout
from relay.records.readers.gemini import GeminiChat
from relay.records.readers.opencode import OpencodeReader

RECORDS = Path(__file__).parents[2] / "data" / "records"
LOGS = {"claude": ClaudeTranscript, "codex": CodexRollout, "gemini": GeminiChat}
NOW = datetime(2026, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize("agent", LOGS)
def test_a_refused_call_is_over_and_both_calls_of_a_message_are_pending(agent):
    log, ever = LOGS[agent]("/srv/chats/a.jsonl"), set()
    for line in (RECORDS / f"{agent}-calls.jsonl").read_bytes().splitlines():
        log.read(line[: len(line) // 2])
        log.read(line)
        ever |= {each.text for each in log.pending.values()}
    assert [each.text for each in log.pending.values()] == ["touch one", "touch two"]
    assert sorted(text.count("\n") for text in ever) == [0, 0, 119]


@pytest.mark.parametrize("agent", LOGS)
@given(
    st.binary() | st.recursive(st.none() | st.text(), st.lists).map(lambda value: json.dumps(value).encode())
)
def test_an_odd_line_is_no_call(agent, line):
    log = LOGS[agent]("/srv/chats/a.jsonl")
    log.read(line)
    assert not log.pending


def test_results_may_have_been_missed_in_a_file_that_was_rewritten():
    log = ClaudeTranscript("a.jsonl")
    log.follow(0, (RECORDS / "claude-calls.jsonl").read_bytes())
    log.follow(log.offset, b'{}\n{"half')
    assert len(log.pending) == 2
    log.follow(0, b"{}\n")
    assert not log.pending


async def test_opencodes_running_parts_of_recent_sessions_are_pending(tmp_path):
    now = int(NOW.timestamp() * 1000)
    parts = [("a", "new", "running"), ("b", "new", "completed"), ("c", "old", "running")]
    with contextlib.closing(sqlite3.connect(tmp_path / "opencode.db", isolation_level=None)) as database:
        database.execute("CREATE TABLE session (id, directory, time_updated)")
        database.execute("CREATE TABLE part (id, session_id, time_updated, data)")
        database.executemany("INSERT INTO session VALUES (?, '/shop', ?)", [("new", now), ("old", now - 1)])
        for name, session, status in parts:
            state = {"status": status, "input": {"command": f"ls\n{name}"}}
            data = json.dumps({"type": "tool", "tool": "bash", "state": state})
            database.execute("INSERT INTO part VALUES (?, ?, ?, ?)", (name, session, now, data))
        (found,) = await OpencodeReader(Machine(None, 30)).calls([os.getpid()], NOW)
    assert (found.subject, found.text) == (Subject.COMMAND, "ls\na")
    assert (found.folder, found.made_at) == ("/shop", NOW)
