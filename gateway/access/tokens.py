"""Who holds which token. Only a digest of each is stored."""

import hashlib
import secrets
from datetime import UTC, datetime

from gateway.base.errors import Conflict, NotFound
from gateway.base.pulse import Pulse
from gateway.journal.journal import Journal
from gateway.journal.store import Store
from gateway.protocol.records import Holder, TokenRole

MAX_TOKENS = 1000
OWNER = Holder(id="owner", role=TokenRole.OWNER, name="owner")


class Tokens:
    def __init__(self, journal: Journal, owner_token: str) -> None:
        self._journal = journal
        self._owner = _digest(owner_token)
        self._issued: dict[str, Holder] = {}
        self.revoked = Pulse()

    async def load(self) -> None:
        self._issued = await self._journal.use(Store.tokens)

    def holder(self, token: str) -> Holder | None:
        # Comparing digests tells a guesser nothing about the token.
        digest = _digest(token)
        return OWNER if digest == self._owner else self._issued.get(digest)

    def holders(self) -> list[Holder]:
        return list(self._issued.values())

    async def issue(self, role: TokenRole, name: str) -> tuple[str, Holder]:
        if len(self._issued) >= MAX_TOKENS:
            raise Conflict("too_many_tokens", f"{MAX_TOKENS} tokens exist already: revoke some")
        token = secrets.token_urlsafe(32)
        holder = Holder(id=secrets.token_hex(4), role=role, name=name, created_at=datetime.now(UTC))
        await self._journal.use(lambda store: store.add_token(_digest(token), holder))
        self._issued[_digest(token)] = holder
        return token, holder

    async def revoke(self, holder_id: str) -> None:
        digest = next((key for key, holder in self._issued.items() if holder.id == holder_id), None)
        if digest is None:
            raise NotFound("unknown_token", f"no token has the id {holder_id!r}")
        await self._journal.use(lambda store: store.remove_token(digest))
        self._issued.pop(digest, None)
        self.revoked.fire()


def device_name(holder: Holder, claimed: str | None) -> str | None:
    """A paired device is who its token says, whatever it claims."""
    return f"{holder.name} ({holder.id})" if holder.role is TokenRole.DEVICE else claimed


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
