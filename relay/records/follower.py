"""Follows the file in which an agent records its conversation."""

from collections.abc import Sequence

from msgspec.structs import replace

from relay.records.reader import MAX_READ, RecordReader
from relay.records.record import Record, with_entry


class RecordFollower:
    def __init__(self, reader: RecordReader) -> None:
        self._reader = reader
        self._record = Record()

    async def read(self, pids: Sequence[int], *, needed: bool = False) -> Record:
        """`needed`: the screen lacks something, so a file that is not known yet is looked for at once."""
        status = await self._reader.status(pids, needed=needed)
        if status.path != self._record.source:
            self._record = Record(source=status.path)
        machine = self._reader.machine
        if status.path and (read := await machine.read(status.path, self._record.offset, MAX_READ)):
            self._add(*read)
        return replace(self._record, busy=status.busy)

    def _add(self, start: int, data: bytes) -> None:
        record = self._record if start >= self._record.offset else Record(source=self._record.source)
        # The last piece is a line that is still being written.
        for line in data.split(b"\n")[:-1]:
            if entry := self._reader.entry(line):
                record = with_entry(record, entry, start, marks_interrupts=self._reader.marks_interrupts)
            start += len(line) + 1
        self._record = replace(record, offset=start)
