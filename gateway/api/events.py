"""The journal as server-sent events."""

from collections.abc import AsyncIterator
from typing import Annotated

import msgspec
from litestar import get
from litestar.di import NamedDependency
from litestar.params import HeaderParameter, QueryParameter
from litestar.response import Stream

from gateway.access.tokens import Tokens
from gateway.api.auth import bearer
from gateway.api.bodies import AnyRequest
from gateway.channels.feed import EventFeed

KEEP_ALIVE_SECONDS = 15
HEADERS = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}


@get("/api/events", media_type="text/event-stream")
async def events(
    request: AnyRequest,
    feed: NamedDependency[EventFeed],
    tokens: NamedDependency[Tokens],
    last_seen: Annotated[int | None, HeaderParameter(name="Last-Event-ID", ge=0)] = None,
    after: Annotated[int | None, QueryParameter(ge=0, description="The same as Last-Event-ID.")] = None,
) -> Stream:
    """Events after the given one, then live ones. Each `data` is an event and each `id` its `seq`."""
    cursor = next(seq for seq in (last_seen, after, feed.last_seq) if seq is not None)
    token = bearer(request)

    async def stream() -> AsyncIterator[bytes]:
        yield b": connected\n\n"
        async for batch in feed.follow(cursor, KEEP_ALIVE_SECONDS):
            if tokens.holder(token) is None:
                return
            messages = (b"id: %d\ndata: %s\n\n" % (event.seq, msgspec.json.encode(event)) for event in batch)
            yield b"".join(messages) or b": keep-alive\n\n"

    return Stream(stream(), media_type="text/event-stream", headers=HEADERS)


ROUTES = [events]
