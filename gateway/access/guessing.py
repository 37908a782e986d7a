"""Slows down whoever tries one token after another. Time comes in as an argument."""

WINDOW_SECONDS = 60.0
MAX_GUESSES = 20
# Nobody guesses a token this long, so a guesser cannot lock its holder out.
UNGUESSABLE_CHARS = 24


class Guesses:
    """Counted for all clients together, since behind a proxy they share one address."""

    def __init__(self) -> None:
        self._wrong: dict[int, float] = {}

    def allows(self, token: str, *, right: bool, now: float) -> bool:
        """Whether to say what this token is worth. One stale token, however often sent, is one guess."""
        if not token or (right and len(token) >= UNGUESSABLE_CHARS):
            return True
        self._wrong = {guess: at for guess, at in self._wrong.items() if now - at < WINDOW_SECONDS}
        if len(self._wrong) >= MAX_GUESSES:
            return False
        if not right:
            self._wrong.setdefault(hash(token), now)
        return True
