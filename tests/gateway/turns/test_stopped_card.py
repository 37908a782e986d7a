"""The card that says "stopped before it finished" is hidden only for the wearer's own stop, and only once."""

from gateway.turns.own_stops import OWN_STOP_SECONDS, OwnStops


def test_a_stop_is_expected_for_each_pane_and_spent_once():
    stops = OwnStops()
    stops.expect("yams", {"first", "queued"}, now=0)
    stops.expect("docs", {"other"}, now=1)

    assert stops.spend("yams", "first", now=2)
    assert not stops.spend("yams", "queued", now=2)
    assert stops.spend("docs", "other", now=2)


def test_a_stop_that_never_came_hides_no_later_one():
    stops = OwnStops()
    stops.expect("yams", set(), now=0)
    stops.expect("docs", {"went on"}, now=0)

    assert not stops.spend("yams", "sent afterwards", now=1)
    assert not stops.spend("docs", "went on", now=OWN_STOP_SECONDS)
