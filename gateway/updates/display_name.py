"""The name that pages show for the product."""

import asyncio
from pathlib import Path

import msgspec

from gateway.base.errors import Unavailable
from gateway.base.folders import write_whole
from gateway.journal.journal import Journal
from gateway.protocol.events import NameChanged


class DisplayName:
    """It can be changed in the configuration file or on a page, and the later change holds."""

    def __init__(self, journal: Journal, folder: Path, configured: str) -> None:
        self._journal = journal
        self._path = folder / "display-name.json"
        self._configured = configured
        self._writing = asyncio.Lock()
        try:
            replaced, chosen = msgspec.json.decode(self._path.read_bytes(), type=tuple[str, str])
        except (OSError, ValueError):
            replaced = chosen = configured
        if replaced != configured:
            self._path.unlink(missing_ok=True)
        self.name = chosen if replaced == configured else configured

    async def change(self, name: str) -> None:
        async with self._writing:
            try:
                await asyncio.to_thread(
                    write_whole, self._path, msgspec.json.encode([self._configured, name])
                )
            except OSError as error:
                raise Unavailable("not_saved", f"cannot write {self._path}: {error.strerror}") from error
            self.name = name
            await self._journal.announce(NameChanged(text=name))
