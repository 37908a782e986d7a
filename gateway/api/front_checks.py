"""Checks that come before any route: the host's name, the number of connections, a stalled upload."""

import asyncio
import ipaddress
import socket
from collections.abc import Iterable
from typing import Any, cast
from urllib.parse import urlsplit

import msgspec
from litestar.enums import ScopeType
from litestar.types import ASGIApp, Message, Receive, ReceiveMessage, Scope, Send

from gateway.access.addresses import Listeners
from gateway.api.errors import ErrorBody
from gateway.base.errors import BadInput
from gateway.protocol.records import Problem
from gateway.settings.tables import ServerSettings

STALLED_SECONDS = 60
# A stranger's web page cannot point a name with one of these endings at this machine.
_PRIVATE_ENDINGS = (".localhost", ".local", ".internal", ".home.arpa", ".lan", ".ts.net")
_API_HEADERS = {
    b"cache-control": b"no-store",
    b"content-security-policy": b"default-src 'none'; frame-ancestors 'none'",
    b"x-content-type-options": b"nosniff",
}


def host_name(authority: str) -> str:
    """The name in a Host header or an origin, in lower case; empty if there is none."""
    try:
        return (urlsplit(authority if "//" in authority else f"//{authority}").hostname or "").rstrip(".")
    except ValueError:
        return ""


def is_our_host(name: str, allowed: Iterable[str]) -> bool:
    """False for a public name that nobody configured, as in DNS rebinding."""
    try:
        return bool(ipaddress.ip_address(name))
    except ValueError:
        private = name != "" and ("." not in name or name.endswith(_PRIVATE_ENDINGS))
        return private or any(
            name == known or (known[:2] == "*." and name.endswith(known[1:])) for known in allowed
        )


class FrontChecks:
    def __init__(self, app: ASGIApp, server: ServerSettings, listeners: Listeners) -> None:
        self._app = app
        self._listeners = listeners
        names = (*server.allowed_hosts, server.host, server.public_url or "", socket.gethostname())
        self._allowed = [host_name(name) for name in names if name]
        self._limit = server.max_connections
        self._open = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if str(scope["type"]) == "lifespan":
            await self._app(scope, receive, send)
            return
        name = host_name(dict(scope["headers"]).get(b"host", b"").decode("latin-1"))
        certified = self._listeners.certificate.names if self._listeners.certificate else ()
        if not is_our_host(name, (*self._allowed, *certified)):
            advice = "if that name is yours, add it to server.allowed_hosts"
            await _refuse(
                scope, send, 421, Problem("unknown_host", f"this gateway is not {name!r}: {advice}")
            )
        elif self._open >= self._limit:
            message = f"{self._limit} connections are open: close some, or raise server.max_connections"
            await _refuse(scope, send, 503, Problem("too_many_connections", message))
        else:
            self._open += 1
            try:
                await self._app(scope, _impatient(scope, receive), _with_headers(scope, send))
            finally:
                self._open -= 1


def _impatient(scope: Scope, receive: Receive) -> Receive:
    uploading = scope["type"] == ScopeType.HTTP

    async def receive_in_time() -> ReceiveMessage:
        nonlocal uploading
        try:
            async with asyncio.timeout(STALLED_SECONDS if uploading else None):
                message = await receive()
        except TimeoutError as error:
            raise BadInput("stalled", f"the request's body stopped for {STALLED_SECONDS} s") from error
        uploading = uploading and bool(message.get("more_body"))
        return message

    return receive_in_time


def _with_headers(scope: Scope, send: Send) -> Send:
    async def send_with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = list(message["headers"])
            present = {name.lower() for name, _ in headers}
            message["headers"] = headers + [pair for pair in _API_HEADERS.items() if pair[0] not in present]
        await send(message)

    return send_with_headers if scope["path"].startswith("/api/") else send


async def _refuse(scope: Scope, send: Send, status: int, problem: Problem) -> None:
    kind = "http.response" if scope["type"] == ScopeType.HTTP else "websocket.http.response"
    headers = [(b"content-type", b"application/json")]
    await send(cast(Any, {"type": f"{kind}.start", "status": status, "headers": headers}))
    await send(cast(Any, {"type": f"{kind}.body", "body": msgspec.json.encode(ErrorBody(problem))}))
