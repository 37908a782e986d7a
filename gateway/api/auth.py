"""Every route needs a token, from loopback too, unless its handler says otherwise in `opt`."""

from typing import Any

from litestar.connection import ASGIConnection
from litestar.handlers import BaseRouteHandler

from gateway.errors import Forbidden, Unauthorized
from gateway.journal.records import Holder, Role
from gateway.service import Gateway

Connection = ASGIConnection[Any, Any, Any, Any]

# A mark on the handler, because Litestar reads an `exclude` path as an unanchored pattern.
NO_HEADER_NEEDED = {"roles": None}
OWNER_ONLY = {"roles": {Role.OWNER}}
AGENTS_ONLY = {"roles": {Role.AGENT}}
PEOPLE = {Role.OWNER, Role.DEVICE}


def gateway_of(connection: Connection) -> Gateway:
    gateway: Gateway = connection.app.state.gateway
    return gateway


def bearer(connection: Connection) -> str:
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def admit(gateway: Gateway, token: str, roles: set[Role]) -> Holder:
    holder = gateway.tokens.holder(token)
    if holder is None:
        fault = "that token is not valid" if token else "no token was sent"
        raise Unauthorized("unauthorized", f"{fault}: send `Authorization: Bearer TOKEN`")
    if holder.role not in roles:
        raise Forbidden("forbidden", f"{holder.role} tokens do not reach this route")
    return holder


async def guard(connection: Connection, handler: BaseRouteHandler) -> None:
    if (roles := handler.opt.get("roles", PEOPLE)) is not None:
        connection.state.holder = admit(gateway_of(connection), bearer(connection), roles)


def holder_of(connection: Connection) -> Holder:
    holder: Holder = connection.state.holder
    return holder


def device_name(holder: Holder, claimed: str | None) -> str | None:
    """A paired device is who its token says, whatever it claims."""
    return f"{holder.name} ({holder.id})" if holder.role is Role.DEVICE else claimed
