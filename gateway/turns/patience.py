"""A turn's time limit, which does not run out while its agent waits out a rate limit."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from gateway.fleet.fleet import Fleet

LOOKS = 10


@asynccontextmanager
async def patience(seconds: float, fleet: Fleet, pane: str) -> AsyncIterator[asyncio.Timeout]:
    """The limit begins anew after a wait. A turn that gave up would leave its note to run unwatched."""

    async def renew(timeout: asyncio.Timeout) -> None:
        while timeout.when() is not None and not timeout.expired():
            if (agent := fleet.at(pane)) and agent.retry:
                timeout.reschedule(asyncio.get_running_loop().time() + seconds)
            await asyncio.sleep(seconds / LOOKS)

    async with asyncio.timeout(seconds) as timeout:
        renewing = asyncio.create_task(renew(timeout))
        try:
            yield timeout
        finally:
            renewing.cancel()
