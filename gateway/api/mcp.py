"""`/mcp`, for agents' tokens only. The server is slow to import, so it starts at its first request."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, cast

from litestar import Litestar, asgi
from litestar.exceptions import MethodNotAllowedException
from litestar.types import ASGIApp, Receive, Scope, Send

from gateway.api.auth import AGENTS_ONLY

if TYPE_CHECKING:
    from mcp.server import MCPServer

CreateServer = Callable[[], "MCPServer"]


class _Endpoint:
    def __init__(self, create_server: CreateServer) -> None:
        self._create_server = create_server
        self._started: asyncio.Future[ASGIApp] = asyncio.get_running_loop().create_future()
        self.task: asyncio.Task[None] | None = None

    async def handler(self) -> ASGIApp:
        self.task = self.task or asyncio.create_task(self._serve())
        return await asyncio.shield(self._started)

    async def _serve(self) -> None:
        try:
            manager = (await asyncio.to_thread(self._create_server)).session_manager
        except Exception as error:
            self._started.set_exception(error)
            return
        async with manager.run():
            self._started.set_result(cast(ASGIApp, manager.handle_request))
            await asyncio.Event().wait()


@asynccontextmanager
async def lifespan(create_server: CreateServer, app: Litestar) -> AsyncIterator[None]:
    endpoint = app.state.mcp = _Endpoint(create_server)
    try:
        yield
    finally:
        if endpoint.task:
            endpoint.task.cancel()
            await asyncio.wait([endpoint.task])


@asgi("/mcp", copy_scope=True, opt=AGENTS_ONLY)
async def mcp(scope: Scope, receive: Receive, send: Send) -> None:
    # The server never speaks first, and the stream that a GET opens would only hold up a shutdown.
    if scope.get("method") != "POST":
        raise MethodNotAllowedException("this MCP server is stateless: use POST", headers={"Allow": "POST"})
    handler = await scope["litestar_app"].state.mcp.handler()
    await handler(scope, receive, send)


ROUTES = [mcp]
