"""How often something may happen. Time comes in as an argument."""

from collections import deque
from collections.abc import Hashable


class RateLimit:
    """At most `count` times in any `seconds`.

    >>> limit = RateLimit(2, 10)
    >>> limit.record(0)
    >>> limit.record(1)
    >>> limit.seconds_to_wait(3), limit.seconds_to_wait(10)
    (7, 0)
    """

    def __init__(self, count: int, seconds: float) -> None:
        self._seconds = seconds
        self._recent: deque[tuple[float, Hashable]] = deque(maxlen=count)

    def seconds_to_wait(self, now: float) -> float:
        if len(self._recent) != self._recent.maxlen:
            return 0
        return max(0, self._recent[0][0] + self._seconds - now)

    def record(self, now: float, key: Hashable = None) -> None:
        """Those with the same `key` count as one, until the first of them is `seconds` old."""
        if key is None or not any(key == other and now - at < self._seconds for at, other in self._recent):
            self._recent.append((now, key))

    def clear(self) -> None:
        self._recent.clear()
