"""Every route needs a token, from loopback too, unless its handler says otherwise in `opt`."""

import time
from typing import Any

from litestar.connection import ASGIConnection
from litestar.handlers import BaseRouteHandler

from gateway.access.guessing import Guesses
from gateway.access.tokens import Tokens
from gateway.base.errors import Forbidden, TooOften, Unauthorized
from gateway.protocol.records import Holder, TokenRole

Connection = ASGIConnection[Any, Any, Any, Any]

# A mark on the handler, because Litestar reads an `exclude` path as an unanchored pattern.
NO_HEADER_NEEDED = {"roles": None}
OWNER_ONLY = {"roles": {TokenRole.OWNER}}
AGENTS_ONLY = {"roles": {TokenRole.AGENT}}
PEOPLE = {TokenRole.OWNER, TokenRole.DEVICE}


def bearer(connection: Connection) -> str:
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


class Admission:
    """Decides who gets in."""

    def __init__(self, tokens: Tokens, guesses: Guesses, public_url: str | None) -> None:
        self._tokens = tokens
        self._guesses = guesses
        self._public_url = public_url

    def admit(self, connection: Connection, token: str, roles: set[TokenRole]) -> Holder:
        holder = self._tokens.holder(token)
        if not self._guesses.allows(token, right=holder is not None, now=time.monotonic()):
            raise TooOften("too_many_attempts", "too many wrong tokens were tried: wait a minute")
        if holder is None:
            fault = "that token is not valid" if token else "no token was sent"
            raise Unauthorized("unauthorized", f"{fault}: send `Authorization: Bearer TOKEN`")
        if holder.role not in roles:
            raise Forbidden("forbidden", f"{holder.role} tokens do not reach this route")
        # A packed glasses app has an origin of its own, and a device's token.
        if holder.role is not TokenRole.DEVICE and _is_foreign(connection, self._public_url):
            raise Forbidden(
                "foreign_origin", "a page on another origin needs a device's token: `murmux pair`"
            )
        return holder

    async def guard(self, connection: Connection, handler: BaseRouteHandler) -> None:
        if (roles := handler.opt.get("roles", PEOPLE)) is not None:
            connection.state.holder = self.admit(connection, bearer(connection), roles)


def _is_foreign(connection: Connection, public_url: str | None) -> bool:
    origin, host = connection.headers.get("origin", "").lower(), connection.headers.get("host", "").lower()
    return origin not in ("", f"http://{host}", f"https://{host}", (public_url or "").rstrip("/").lower())


def holder_of(connection: Connection) -> Holder:
    holder: Holder = connection.state.holder
    return holder
