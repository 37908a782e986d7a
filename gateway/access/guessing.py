"""Slows down whoever tries one token after another. Time comes in as an argument."""

from gateway.base.rate_limit import RateLimit

WINDOW_SECONDS = 60.0
MAX_GUESSES = 20
# Nobody guesses a token this long, so a guesser cannot lock its holder out.
UNGUESSABLE_CHARS = 24


class Guesses:
    """Counted for all clients together, since behind a proxy they share one address."""

    def __init__(self) -> None:
        self._wrong = RateLimit(MAX_GUESSES, WINDOW_SECONDS)

    def allows(self, token: str, *, right: bool, now: float) -> bool:
        """Whether to say what this token is worth. One stale token, however often sent, is one guess."""
        if not token or (right and len(token) >= UNGUESSABLE_CHARS):
            return True
        if self._wrong.seconds_to_wait(now):
            return False
        if not right:
            self._wrong.record(now, hash(token))
        return True
