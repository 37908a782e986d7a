"""Whom the wearer has stopped. It is kept on disk, since a restart is no permission."""

import asyncio
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from gateway.base.folders import write_whole


class Stops(Struct, frozen=True, kw_only=True):
    """Some `agents` are stopped; or `everyone` is, `but` those allowed since. Names are in lower case."""

    everyone: bool = False
    agents: frozenset[str] = frozenset()
    but: frozenset[str] = frozenset()

    def holds(self, name: str) -> bool:
        return name.casefold() not in self.but if self.everyone else name.casefold() in self.agents

    def stopping(self, name: str) -> "Stops":
        one = {name.casefold()}
        return replace(self, but=self.but - one) if self.everyone else replace(self, agents=self.agents | one)

    def allowing(self, name: str) -> "Stops":
        one = {name.casefold()}
        return replace(self, but=self.but | one) if self.everyone else replace(self, agents=self.agents - one)


class StopFile:
    """`on_failure` hears why a change could not be stored. It holds all the same, until a restart."""

    def __init__(self, path: Path, on_failure: Callable[[str], None]) -> None:
        self._path = path
        self._on_failure = on_failure
        self._saving: asyncio.Task[None] | None = None
        try:
            self.stops = msgspec.json.decode(path.read_bytes(), type=Stops)
        except FileNotFoundError:
            self.stops = Stops()
        except (OSError, ValueError):
            # It may have held a stop.
            self.stops = Stops(everyone=True)
        self._stored = self.stops

    def change(self, stops: Stops) -> None:
        """It holds at once, and is stored soon."""
        self.stops = stops
        if self._saving is None or self._saving.done():
            self._saving = asyncio.create_task(self._save())

    async def saved(self) -> None:
        if self._saving:
            await asyncio.shield(self._saving)

    async def _save(self) -> None:
        try:
            while (stops := self.stops) != self._stored:
                await asyncio.to_thread(write_whole, self._path, msgspec.json.encode(stops))
                self._stored = stops
        except OSError as error:
            self._on_failure(
                f"a restart would forget who is stopped on the desktop: cannot write {self._path.name}"
                f" ({error.strerror})"
            )
