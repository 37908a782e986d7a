"""Routes that pair a device, and say where one can reach the gateway."""

import asyncio

from litestar import Response, delete, get, post
from litestar.di import NamedDependency
from litestar.params import FromPath, JSONBody
from msgspec import Struct

from gateway.access.addresses import Addresses, Listeners
from gateway.access.pairing import CODE_SECONDS, Pairing
from gateway.access.tokens import Tokens
from gateway.api.auth import NO_HEADER_NEEDED, OWNER_ONLY, holder_of
from gateway.api.bodies import AnyRequest
from gateway.api.errors import ErrorBody, respond
from gateway.api.tokens import IssuedToken
from gateway.protocol.fields import DeviceName
from gateway.protocol.records import Holder, TokenRole

# A packed glasses app runs on an origin of its own. No cookie is involved, so any origin may try a code.
ANY_ORIGIN = {"Access-Control-Allow-Origin": "*"}


class Claim(Struct, kw_only=True):
    code: str = ""
    name: DeviceName = "device"


class Naming(Struct, kw_only=True):
    name: DeviceName | None = None


class OfferedCode(Struct, kw_only=True):
    id: str
    code: str
    seconds: int


class OfferState(Struct, kw_only=True):
    device: Holder | None


@post("/api/pairing", opt=OWNER_ONLY)
async def offer_code(pairing: NamedDependency[Pairing], data: JSONBody[Naming | None] = None) -> OfferedCode:
    """A code that one device can exchange for its token, once, within `seconds`."""
    code, offer = pairing.offer(data.name if data else None)
    return OfferedCode(id=offer.id, code=code, seconds=CODE_SECONDS)


@get("/api/pairing/{id:str}", opt=OWNER_ONLY)
async def offer_state(pairing: NamedDependency[Pairing], id: FromPath[str]) -> OfferState:
    """The device that used the code, if one has; 404 once it has expired."""
    return OfferState(device=pairing.find(id).holder)


@delete("/api/pairing/{id:str}", opt=OWNER_ONLY)
async def withdraw_code(pairing: NamedDependency[Pairing], id: FromPath[str]) -> None:
    pairing.withdraw(id)


def _refuse(request: AnyRequest, error: Exception) -> Response[ErrorBody]:
    response = respond(request, error)
    response.headers.update(ANY_ORIGIN)
    return response


@post(
    "/api/pair",
    status_code=200,
    opt=NO_HEADER_NEEDED,
    security=[{}],
    response_headers=ANY_ORIGIN,
    exception_handlers={Exception: _refuse},
)
async def pair(pairing: NamedDependency[Pairing], data: JSONBody[Claim | None] = None) -> IssuedToken:
    """Exchange a pairing code for this device's own token."""
    claim = data or Claim()
    token, holder = await pairing.redeem(claim.code, claim.name)
    return IssuedToken(token=token, id=holder.id, role=holder.role, name=holder.name)


@delete("/api/pair", opt={"roles": {TokenRole.DEVICE}})
async def unpair(request: AnyRequest, tokens: NamedDependency[Tokens]) -> None:
    """A device revokes its own token."""
    await tokens.revoke(holder_of(request).id)


@get("/api/addresses", opt=OWNER_ONLY)
async def addresses(listeners: NamedDependency[Listeners]) -> Addresses:
    """Where other devices can reach this gateway."""
    return await asyncio.to_thread(listeners.addresses)


ROUTES = [offer_code, offer_state, withdraw_code, pair, unpair, addresses]
