"""The seam between `relay` and what one agent program records."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from relay.calls.call import Call
from relay.machine import Machine
from relay.records.entries import Entry

# Of a longer record, only the end is read.
MAX_READ = 2 << 20


class RecordStatus(Struct, frozen=True):
    # The file that holds the pane's conversation, an entry to a line. Empty unless that is certain.
    path: str = ""
    # Whether a turn is under way, if the agent says so outside that file.
    busy: bool | None = None


class RecordReader:
    """Reads the record of one running agent. Override what the agent records; the screen gives the rest.

    To add one, write `readers/NAME.py` with a subclass that it exports as `READER`, and put
    `records = "NAME"` under `[process]` in the profile.

    Reach files only through `machine`, which may be another host. `pids` are the agent's processes, topmost
    first. Agents do not document their formats, so anything odd must read as nothing, and never raise.
    """

    # False if the agent may drop a turn without writing its end. The next message then ends it.
    marks_interrupts = True

    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    async def status(self, pids: Sequence[int], *, needed: bool) -> RecordStatus:
        """Asked many times a second. Put off a slow search, unless `needed`: the screen lacks something."""
        return RecordStatus()

    def entry(self, data: bytes) -> Entry | None:
        """What one line of the file that `status` names says about the conversation."""
        return None

    async def calls(self, pids: Sequence[int], since: datetime) -> list[Call]:
        """The tool calls with no result yet. Asked only while a dialog is open; the agent began at `since`.

        Where nothing says which conversation the pane shows, give the calls of all: one too many is checked
        against the dialog, but one too few lets a lookalike pass for it. `CallLogs` follows files of lines.
        """
        return []

    @property
    def lists_calls(self) -> bool:
        return type(self).calls is not RecordReader.calls
