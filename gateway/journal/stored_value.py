"""A value that is read from memory, and follows into the journal."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from msgspec import DecodeError, Struct

from gateway.base.errors import Unavailable
from gateway.journal.journal import Journal
from gateway.journal.records import StateKey
from gateway.journal.store import Store

S = TypeVar("S", bound=Struct)


class StoredValue(Generic[S]):
    """`on_failure` hears why a change could not be stored. It holds all the same, until a restart."""

    def __init__(
        self, journal: Journal, key: StateKey, default: S, on_failure: Callable[[Unavailable], None]
    ) -> None:
        self._journal = journal
        self._key = key
        self._on_failure = on_failure
        self._saving: asyncio.Task[None] | None = None
        self.value = default
        self._stored: S | None = default

    async def load(self, *, if_unreadable: S) -> None:
        try:
            stored = await self._journal.use(lambda store: store.state(self._key, type(self.value)))
        except DecodeError:
            self.value, self._stored = if_unreadable, None
            return
        if stored is not None:
            self.value = self._stored = stored

    def change(self, value: S) -> None:
        """It holds at once, and is stored soon."""
        self.value = value
        if self._saving is None or self._saving.done():
            self._saving = asyncio.create_task(self._save())

    async def saved(self) -> None:
        if self._saving:
            await asyncio.shield(self._saving)

    async def _save(self) -> None:
        try:
            while (value := self.value) != self._stored:
                await self._journal.change(partial(Store.put_state, key=self._key, value=value))
                self._stored = value
        except Unavailable as error:
            self._on_failure(error)
