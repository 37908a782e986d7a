"""opencode: one database, which all its sessions and subagents share."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from relay.calls.call import Call, text_in
from relay.calls.changes import replacing, writing
from relay.calls.patch import changes_in
from relay.reading import Subject
from relay.records.entries import decode
from relay.records.reader import RecordReader

_DATABASE = re.compile(r"/opencode[^/]*\.db$")


class _Part(Struct):
    id: str
    at: int
    folder: str
    tool: str
    input: dict[str, Any]


_PARTS = msgspec.json.Decoder(list[_Part])


class OpencodeReader(RecordReader):
    _database = ""

    async def calls(self, pids: Sequence[int], since: datetime) -> list[Call]:
        if not self._database:
            self._database = next(filter(_DATABASE.search, await self.machine.open_files(pids)), "")
        if not self._database:
            return []
        calls = []
        for part in decode(await self.machine.query(self._database, _query(since)), _PARTS) or ():
            made_at = datetime.fromtimestamp(part.at / 1000, UTC)
            call = Call(id=part.id, made_at=made_at, name=part.tool, arguments=part.input, folder=part.folder)
            calls.append(_understood(call))
        return calls


READER = OpencodeReader


def _query(since: datetime) -> str:
    """SQL for one JSON list of the running parts. CROSS JOIN keeps it from scanning every part."""
    return f"""
        SELECT json_group_array(json_object(
            'id', part.id, 'at', part.time_updated, 'folder', session.directory,
            'tool', json_extract(data, '$.tool'), 'input', json_extract(data, '$.state.input')))
        FROM session CROSS JOIN part ON part.session_id = session.id
        WHERE session.time_updated >= {since.timestamp() * 1000:.0f}
            AND json_extract(data, '$.state.status') = 'running'"""


def _understood(call: Call) -> Call:
    given = call.arguments
    path = text_in(given, "filePath")
    match call.name:
        case "bash":
            return replace(call, subject=Subject.COMMAND, text=text_in(given, "command"))
        case "write":
            return replace(call, subject=Subject.EDIT, changes=(writing(path, text_in(given, "content")),))
        case "edit":
            old, new = text_in(given, "oldString"), text_in(given, "newString")
            change = replacing(path, old, new, everywhere=given.get("replaceAll") is True)
            return replace(call, subject=Subject.EDIT, changes=(change,))
        case "apply_patch":
            return replace(call, subject=Subject.EDIT, changes=changes_in(text_in(given, "patchText")))
    return call
