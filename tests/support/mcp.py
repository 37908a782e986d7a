"""An agent's side of `/mcp`, through the real MCP client."""

import asyncio
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from unittest import mock

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support import agents, agents_netns
from tests.support.tmux import PATIENCE


class Agent:
    def __init__(self, gateway, name):
        self.gateway = gateway
        self.token = gateway.post("/api/tokens", agent=name)["token"]

    def tools(self):
        return {tool.name: tool for tool in self._with_client(lambda client: client.list_tools()).tools}

    def raw(self, tool, /, **arguments):
        return self._with_client(lambda client: client.call_tool(tool, arguments))

    def call(self, tool, /, **arguments):
        """The structured result, or the text if that is all there is."""
        result = self.raw(tool, **arguments)
        assert not result.is_error, result.content
        structured = result.structured_content
        return structured if structured and set(structured) != {"result"} else _text(result)

    def refused(self, tool, /, **arguments):
        result = self.raw(tool, **arguments)
        assert result.is_error, result.content
        return _text(result)

    def _with_client(self, use):
        async def session():
            headers = {"Authorization": f"Bearer {self.token}"}
            async with (
                httpx2.AsyncClient(headers=headers, timeout=4 * PATIENCE, trust_env=False) as http,
                Client(streamable_http_client(f"{self.gateway.url}/mcp", http_client=http)) as client,
            ):
                return await use(client)

        # A thread of its own, in case this one already runs a loop.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, session()).result()


def _text(result):
    return "\n".join(block.text for block in result.content if block.type == "text")


@contextmanager
def reachable(gateway):
    """Agents started meanwhile can reach the gateway's port from inside their network namespace."""
    if not (unshare := agents._unshare()):
        yield
        return
    port, path = int(gateway.url.rpartition(":")[2]), gateway.folder / "gateway.sock"

    def connect(near, far):
        with near, far:
            back = threading.Thread(target=agents_netns.pump, args=(far, near), daemon=True)
            back.start()
            agents_netns.pump(near, far)
            back.join()

    def forward():
        with suppress(OSError):
            while True:
                near, far = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                threading.Thread(target=connect, args=(near, far), daemon=True).start()

    wrapped = [*unshare, sys.executable, "-I", "-S", agents_netns.__file__, port, path]
    with (
        socket.create_server(str(path), family=socket.AF_UNIX) as listener,
        mock.patch.object(agents, "_unshare", lambda: wrapped),
    ):
        threading.Thread(target=forward, daemon=True).start()
        try:
            yield
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            path.unlink()
