"""The calls that a running agent has left open, and the files that they name."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from shlex import quote

from msgspec.structs import replace

from relay.calls.call import Call
from relay.calls.candidate import Files
from relay.records.reader import RecordReader

MAX_FILE_BYTES = 1 << 20
_ELAPSED = re.compile(rb"(\d+)\s+(?:(?:(\d+)-)?(\d+):)?(\d+):(\d+)")


class PendingCalls:
    def __init__(self, reader: RecordReader) -> None:
        self._reader, self._machine = reader, reader.machine
        self.recorded = reader.lists_calls
        self._started: datetime | None = None

    async def pending(self, pids: Sequence[int], folder: str) -> list[Call]:
        """`folder` is taken for the agent's own where its record names none."""
        if not self.recorded:
            return []
        self._started = self._started or await self._start_of(pids[0])
        if self._started is None:
            return []
        calls = await self._reader.calls(pids, self._started)
        # A call from before the process began was left by one that is dead.
        fresh = (call for call in calls if call.made_at.timestamp() >= self._started.timestamp())
        return [replace(call, folder=call.folder or folder) for call in fresh]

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
