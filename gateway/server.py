"""Runs the gateway under uvicorn until it is told to stop."""

import asyncio
import errno
import signal
import socket
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import uvicorn

from gateway.api.app import create_app
from gateway.datadir import DataDir
from gateway.errors import Unavailable
from gateway.service import Gateway
from gateway.settings import ServerSettings, Settings
from relay import Profile

MAX_FRAME_BYTES = 16 * 2**20
SHUTDOWN_SECONDS = 3


@dataclass(frozen=True)
class Serving:
    gateway: Gateway
    url: str
    token: str


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        # uvicorn raises a signal again once it has stopped, which would cut the gateway's own shutdown short.
        yield


@asynccontextmanager
async def serving(
    settings: Settings, data_dir: Path, profiles: Mapping[str, Profile]
) -> AsyncIterator[Serving]:
    with ExitStack() as stack:
        data = stack.enter_context(closing(DataDir(data_dir)))
        listener = stack.enter_context(_listen(settings.server))
        gateway = Gateway(settings, data, profiles)
        config = uvicorn.Config(
            create_app(gateway),
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws_max_size=MAX_FRAME_BYTES,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        server = _Server(config)
        async with gateway.running():
            task = asyncio.create_task(server.serve([listener]))
            try:
                url = _url(listener)
                data.announce(url)
                yield Serving(gateway, url, data.token())
            finally:
                gateway.dismiss_clients()
                server.should_exit = True
                await task


def stop_on_signal() -> asyncio.Event:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    return stop


def _listen(server: ServerSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in server.host else socket.AF_INET
    try:
        listener = socket.create_server((server.host, server.port), family=family)
    except OSError as error:
        advice = "another with --port" if error.errno == errno.EADDRINUSE else "another --host or --port"
        message = f"cannot listen on {server.host} port {server.port} ({error.strerror}): choose {advice}"
        raise Unavailable("cannot_listen", message) from error
    # Accepted sockets inherit this; without it a small reply can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
