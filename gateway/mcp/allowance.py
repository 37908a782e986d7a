"""How often each agent may do something. Time comes in as an argument."""

import math
from collections import defaultdict, deque

from gateway.base.errors import Conflict


class Allowance:
    def __init__(self, what: str, count: int, seconds: float) -> None:
        self._what, self._count, self._seconds = what, count, seconds
        self._spent: defaultdict[str, deque[float]] = defaultdict(lambda: deque(maxlen=count))

    def spend(self, agent: str, now: float) -> None:
        times = self._spent[agent.casefold()]
        if len(times) == self._count and (wait := times[0] + self._seconds - now) > 0:
            limit = f"at most {self._count} {self._what} in {self._seconds:g} s"
            raise Conflict("rate_limited", f"not sent: {limit}; the next is allowed in {math.ceil(wait)} s")
        times.append(now)
