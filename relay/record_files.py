"""Finds and follows the files in which an agent records its conversation."""

import re
import time
from collections.abc import Sequence

from msgspec.structs import replace

from relay.evidence import ClaudeStatus, parse_claude_line, parse_claude_status, parse_codex_line
from relay.machine import Machine
from relay.reading import State
from relay.record import Record, with_entry

MAX_READ = 2 << 20
_MAX_STATUS = 1 << 16
_ROLLOUT = re.compile(r"/rollout-[^/]*\.jsonl$")
_BUSY = {State.THINKING: True, State.WAITING: True, State.IDLE: False}
_SEARCH_SECONDS = 1.0


async def claude_status(machine: Machine, folder: str, pids: Sequence[int]) -> ClaudeStatus | None:
    for pid in pids[:3]:
        read = await machine.read(f"{folder}/sessions/{pid}.json", 0, _MAX_STATUS)
        if read and (status := parse_claude_status(read[1])) and status.pid == pid:
            return status
    return None


class RecordFiles:
    def __init__(self, machine: Machine, kind: str) -> None:
        self._machine, self._kind = machine, kind
        self._record = Record()
        self._folder: str | None = None
        self._session: str | None = None
        self._path: str | None = None
        self._searched_at = 0.0

    async def read(self, pids: Sequence[int], *, needed: bool = False) -> Record:
        """`needed`: the screen lacks something, so a file that is not known yet is looked for at once."""
        if self._kind not in ("claude", "codex"):
            return self._record
        busy = None
        if self._kind == "claude":
            busy = await self._find_transcript(pids)
        elif (needed and not self._path) or time.monotonic() - self._searched_at >= _SEARCH_SECONDS:
            await self._find_rollout(pids)
        if (self._path or "") != self._record.source:
            self._record = Record(source=self._path or "")
        if self._path and (read := await self._machine.read(self._path, self._record.offset, MAX_READ)):
            self._add(*read)
        return replace(self._record, busy=busy)

    async def _find_transcript(self, pids: Sequence[int]) -> bool | None:
        self._folder = self._folder or await self._machine.folder(pids[0], "CLAUDE_CONFIG_DIR", ".claude")
        if (status := await claude_status(self._machine, self._folder, pids)) is None:
            return None
        if status.session_id != self._session or not self._path:
            self._session = status.session_id
            self._path = await self._machine.find(f"{self._folder}/projects", f"{status.session_id}.jsonl")
        return _BUSY.get(status.state)

    async def _find_rollout(self, pids: Sequence[int]) -> None:
        self._searched_at = time.monotonic()
        paths = {path for path in await self._machine.open_files(pids) if _ROLLOUT.search(path)}
        # With several open, nothing says which conversation the pane shows.
        self._path = paths.pop() if len(paths) == 1 else None

    def _add(self, start: int, data: bytes) -> None:
        record = self._record if start >= self._record.offset else Record(source=self._record.source)
        claude = self._kind == "claude"
        parse = parse_claude_line if claude else parse_codex_line
        # The last piece is a line that is still being written.
        for line in data.split(b"\n")[:-1]:
            if entry := parse(line):
                record = with_entry(record, entry, start, marks_interrupts=not claude)
            start += len(line) + 1
        self._record = replace(record, offset=start)
