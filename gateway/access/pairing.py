"""One-time codes, each of which becomes one device's token."""

import hashlib
import math
import secrets
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from gateway.access.tokens import Tokens
from gateway.base.errors import GatewayError, NotFound, TooOften, Unauthorized
from gateway.base.rate_limit import RateLimit
from gateway.protocol.records import Holder, TokenRole

# Crockford's base 32, which can be typed from a screen: no I, L, O or U.
ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
CODE_LENGTH = 8
CODE_SECONDS = 600
MAX_OFFERS = 20
MAX_FAILURES = 10
FAILURE_SECONDS = 60

_AS_MEANT = str.maketrans("OIL", "011", "- ")


@dataclass
class Offer:
    id: str
    digest: bytes | None
    name: str | None
    expires: float
    holder: Holder | None = None


class Pairing:
    def __init__(self, tokens: Tokens, clock: Callable[[], float] = time.time) -> None:
        self._tokens = tokens
        self._clock = clock
        self._offers: deque[Offer] = deque(maxlen=MAX_OFFERS)
        # Counted for all callers together, since behind a proxy they all come from loopback.
        self._failures = RateLimit(MAX_FAILURES, FAILURE_SECONDS)

    def offer(self, name: str | None) -> tuple[str, Offer]:
        code = "".join(secrets.choice(ALPHABET) for _ in range(CODE_LENGTH))
        offer = Offer(secrets.token_hex(4), _digest(code), name, self._clock() + CODE_SECONDS)
        self._offers.append(offer)
        self._failures.clear()
        return f"{code[:4]}-{code[4:]}", offer

    def find(self, offer_id: str) -> Offer:
        offer = next((offer for offer in self._offers if offer.id == offer_id), None)
        if offer is None or (offer.holder is None and self._clock() >= offer.expires):
            raise NotFound("code_expired", "the code has expired: run `murmux pair` again")
        return offer

    def withdraw(self, offer_id: str) -> None:
        self._offers.remove(self.find(offer_id))

    async def redeem(self, code: str, name: str) -> tuple[str, Holder]:
        """A name that the owner gave with the offer wins over the device's own."""
        if not code:
            raise Unauthorized("unauthorized", "no code was sent: `murmux pair` shows one")
        now, digest = self._clock(), _digest(code)
        if left := self._failures.seconds_to_wait(now):
            raise TooOften("too_many_attempts", f"too many wrong codes: try again in {math.ceil(left)} s")
        offer = next(
            (offer for offer in self._offers if offer.digest == digest and now < offer.expires), None
        )
        if offer is None:
            self._failures.record(now)
            raise Unauthorized(
                "bad_code", "that code is wrong, used or expired: run `murmux pair` for a new one"
            )
        # Spent before the first await, so that two requests cannot both use it.
        offer.digest = None
        try:
            token, offer.holder = await self._tokens.issue(TokenRole.DEVICE, offer.name or name)
        except GatewayError:
            offer.digest = digest
            raise
        return token, offer.holder


def _digest(code: str) -> bytes:
    return hashlib.sha256(code.upper().translate(_AS_MEANT).encode(errors="replace")).digest()
