"""Forgets what is older than the user wants to keep."""

import asyncio
from datetime import UTC, datetime, timedelta
from functools import partial

from gateway.journal.journal import Journal
from gateway.journal.store import Store

EVERY_SECONDS = 3600
# Small enough that a note never waits long for the journal's thread.
ROWS_AT_ONCE = 500


async def keep_pruning(journal: Journal, days: float) -> None:
    while True:
        await prune(journal, datetime.now(UTC) - timedelta(days=days))
        await asyncio.sleep(EVERY_SECONDS)


async def prune(journal: Journal, before: datetime) -> None:
    more = True
    while more:
        more = await journal.use(partial(Store.prune, before=before, limit=ROWS_AT_ONCE))
