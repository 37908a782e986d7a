"""A rate limit for each agent, and the refusal that an agent reads."""

import math
from collections import defaultdict

from gateway.base.errors import Conflict
from gateway.base.rate_limit import RateLimit


class Allowance:
    def __init__(self, what: str, count: int, seconds: float) -> None:
        self._rule = f"at most {count} {what} in {seconds:g} s"
        self._limits: defaultdict[str, RateLimit] = defaultdict(lambda: RateLimit(count, seconds))

    def spend(self, agent: str, now: float) -> None:
        limit = self._limits[agent.casefold()]
        if wait := math.ceil(limit.seconds_to_wait(now)):
            raise Conflict("rate_limited", f"not sent: {self._rule}; the next is allowed in {wait} s")
        limit.record(now)
