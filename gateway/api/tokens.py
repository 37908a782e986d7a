"""Routes that issue, list and revoke tokens. They are the owner's alone."""

from typing import Annotated

from litestar import delete, get, post
from litestar.di import NamedDependency
from litestar.params import FromPath, JSONBody
from msgspec import Meta, Struct

from gateway.access.tokens import Tokens
from gateway.api.auth import OWNER_ONLY
from gateway.base.errors import BadInput
from gateway.protocol.fields import DeviceName
from gateway.protocol.records import Holder, TokenRole


class TokenRequest(Struct, kw_only=True):
    agent: Annotated[str, Meta(pattern=r"^[^\x00-\x1f\x7f]{1,200}\Z")] | None = None
    device: DeviceName | None = None


class IssuedToken(Struct, kw_only=True):
    token: str
    id: str
    role: TokenRole
    name: str


@post("/api/tokens", opt=OWNER_ONLY)
async def issue_token(tokens: NamedDependency[Tokens], data: JSONBody[TokenRequest]) -> IssuedToken:
    """A token for one agent's MCP tools, or for one device. It is shown only here."""
    if (data.agent is None) == (data.device is None):
        raise BadInput("bad_request", "send either `agent` or `device`")
    role = TokenRole.AGENT if data.agent else TokenRole.DEVICE
    token, holder = await tokens.issue(role, data.agent or data.device or "")
    return IssuedToken(token=token, id=holder.id, role=holder.role, name=holder.name)


@get("/api/tokens", opt=OWNER_ONLY)
async def list_tokens(tokens: NamedDependency[Tokens]) -> list[Holder]:
    return tokens.holders()


@delete("/api/tokens/{id:str}", opt=OWNER_ONLY)
async def revoke_token(tokens: NamedDependency[Tokens], id: FromPath[str]) -> None:
    """The token stops working at once, on open connections too."""
    await tokens.revoke(id)


ROUTES = [issue_token, list_tokens, revoke_token]
