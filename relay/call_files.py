"""Finds the calls that an agent's own files list as pending. It runs only while a dialog is open."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from shlex import quote

from msgspec.structs import replace

from relay.calls import opencode
from relay.calls.call import Call
from relay.calls.candidate import Files
from relay.calls.claude import ClaudeCalls
from relay.calls.codex import CodexCalls
from relay.calls.gemini import GeminiCalls
from relay.machine import Machine
from relay.record_files import MAX_READ, claude_status

MAX_FILE_BYTES = 1 << 20
_ELAPSED = re.compile(rb"(\d+)\s+(?:(?:(\d+)-)?(\d+):)?(\d+):(\d+)")
_LISTED = re.compile(r"^ *(\d+) (/.*)$", re.MULTILINE)
_DATABASE = re.compile(r"/opencode[^/]*\.db$")


@dataclass
class _Log:
    reader: ClaudeCalls | CodexCalls | GeminiCalls
    offset: int = 0


class CallFiles:
    """Where nothing says which conversation a pane shows, the calls of all of them are given."""

    def __init__(self, machine: Machine, kind: str) -> None:
        self._machine, self._kind = machine, kind
        self.exist = kind != "none"
        self._started: datetime | None = None
        self._place = self._folder = ""
        self._logs: dict[str, _Log] = {}

    async def pending(self, pids: Sequence[int], folder: str) -> list[Call]:
        """`folder` is taken for the agent's own where its record names none."""
        if not self.exist:
            return []
        self._started = self._started or await self._start_of(pids[0])
        if self._started is None:
            return []
        if self._kind == "opencode":
            calls = await self._in_database(pids, self._started)
        else:
            calls = await self._in_logs(pids, self._started)
        # A call from before the process began was left by one that is dead.
        fresh = (call for call in calls if call.made_at.timestamp() >= self._started.timestamp())
        return [replace(call, folder=call.folder or self._folder or folder) for call in fresh]

    async def contents(self, paths: Sequence[str]) -> Files:
        files: dict[str, str | None] = {}
        for path in {path for path in paths if path.startswith("/") and "\0" not in path}:
            state, _, data = (
                await self._machine.shell(
                    f"file={quote(path)}\n"
                    'if [ ! -e "$file" ] && [ ! -L "$file" ]; then echo none\n'
                    'elif [ -f "$file" ] && [ -r "$file" ]; then echo text\n'
                    f'head -c {MAX_FILE_BYTES + 1} "$file"; fi'
                )
            ).partition(b"\n")
            if state and len(data) <= MAX_FILE_BYTES:
                files[path] = data.decode(errors="replace") if state == b"text" else None
        return files

    async def _start_of(self, pid: int) -> datetime | None:
        """By the host's clock, and up to two seconds early."""
        if not (found := _ELAPSED.search(await self._machine.shell(f"date +%s; ps -o etime= -p {pid}"))):
            return None
        now, days, hours, minutes, seconds = (int(part or 0) for part in found.groups())
        elapsed = timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds + 1)
        return datetime.fromtimestamp(now, UTC) - elapsed

    async def _in_database(self, pids: Sequence[int], since: datetime) -> list[Call]:
        self._place = self._place or next(filter(_DATABASE.search, await self._machine.open_files(pids)), "")
        if not self._place:
            return []
        return opencode.calls_in(await self._machine.query(self._place, opencode.query(since)))

    async def _in_logs(self, pids: Sequence[int], since: datetime) -> list[Call]:
        if not (roots := await self._roots(pids)):
            return []
        listing = await self._machine.shell(
            f"minutes=$(( ($(date +%s) - {since.timestamp():.0f}) / 60 + 1 ))\n"
            f"find -H {roots} -type f -name '*.jsonl' -mmin -$minutes -exec wc -c {{}} +"
        )
        sizes = {path: int(size) for size, path in _LISTED.findall(listing.decode(errors="replace"))}
        self._logs = {path: self._logs.get(path) or self._log(path) for path in sizes}
        for path, log in self._logs.items():
            if sizes[path] != log.offset and (read := await self._machine.read(path, log.offset, MAX_READ)):
                if read[0] != log.offset:
                    # It was rewritten, or too much was added: results may have been missed.
                    log.reader.pending.clear()
                await asyncio.to_thread(_follow, log, *read)
        return [call for log in self._logs.values() for call in log.reader.pending.values()]

    async def _roots(self, pids: Sequence[int]) -> str:
        """The files and folders to search, as words for a shell."""
        variable, default = {
            "claude": ("CLAUDE_CONFIG_DIR", ".claude"),
            "codex": ("CODEX_HOME", ".codex"),
            "gemini": ("GEMINI_CLI_HOME", ""),
        }[self._kind]
        self._place = self._place or await self._machine.folder(pids[0], variable, default)
        home = quote(self._place.rstrip("/"))
        if self._kind == "claude":
            status = await claude_status(self._machine, self._place, pids)
            if status is None:
                return ""
            self._folder, session = status.directory, f"{home}/projects/*/{status.session_id}"
            return f"{session}.jsonl {session}/subagents"
        return f"{home}/sessions" if self._kind == "codex" else f"{home}/.gemini/tmp/*/chats"

    def _log(self, path: str) -> _Log:
        if self._kind == "gemini":
            return _Log(GeminiCalls(path.rpartition("/chats/")[0]))
        return _Log(ClaudeCalls() if self._kind == "claude" else CodexCalls())


def _follow(log: _Log, start: int, data: bytes) -> None:
    *lines, unfinished = data.split(b"\n")
    for line in lines:
        log.reader.read(line)
    log.offset = start + len(data) - len(unfinished)
