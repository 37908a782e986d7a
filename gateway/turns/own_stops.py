"""Stops that the wearer asked for, and needs no second card about. Time comes in as an argument."""

OWN_STOP_SECONDS = 10.0


class OwnStops:
    def __init__(self) -> None:
        self._expected: dict[str, tuple[set[str], float]] = {}

    def expect(self, pane: str, turns: set[str], now: float) -> None:
        """One of these turns, which are open in that pane, is about to be cut short."""
        self._expected[pane] = (turns, now + OWN_STOP_SECONDS)

    def spend(self, pane: str, turn: str, now: float) -> bool:
        """Whether the end of this turn is the stop that was expected."""
        turns, until = self._expected.pop(pane, (set(), now))
        return turn in turns and now < until
