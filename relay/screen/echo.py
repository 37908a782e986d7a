"""Finds a message that was sent among those that the screen shows."""

import re

from relay.reading import Exchange, Reading

_ELISION = re.compile(r"…(?:\+\d+(?:lines?|chars?)…)?|\.\.\.$")
# Every note begins with the same prefix, so a short beginning proves nothing.
_MIN_PART = 160


def same_message(sent: str, shown: str) -> bool:
    """Whether `shown` is `sent` as an agent draws it: wrapped, and perhaps with a part left out."""
    whole, part = "".join(sent.split()), "".join(shown.split())
    if whole == part:
        return bool(whole)
    cut = next(
        (found for found in _ELISION.finditer(part) if not whole.startswith(part[: found.end()])), None
    )
    if cut is None:
        return False
    head, rest = part[: cut.start()], part[cut.end() :]
    return _MIN_PART <= len(head) + len(rest) < len(whole) and whole.startswith(head) and whole.endswith(rest)


def exchange_for(reading: Reading, sent: str) -> Exchange | None:
    """The latest turn on screen that began with this message."""
    for exchange in reversed(reading.exchanges):
        if exchange.message is not None and same_message(sent, exchange.message):
            return exchange
    return None


def is_queued(reading: Reading, sent: str) -> bool:
    return any(same_message(sent, shown) for shown in reading.queued)
