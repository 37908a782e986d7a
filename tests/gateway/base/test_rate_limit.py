from gateway.base.rate_limit import RateLimit


def test_the_window_slides():
    limit = RateLimit(2, 10)
    limit.record(0)
    assert limit.seconds_to_wait(0) == 0
    limit.record(6)
    assert [limit.seconds_to_wait(now) for now in (6, 9.5, 10, 11)] == [4, 0.5, 0, 0]
    limit.record(11)
    assert limit.seconds_to_wait(11) == 5
    limit.clear()
    assert limit.seconds_to_wait(11) == 0


def test_a_key_counts_once_in_each_window():
    limit = RateLimit(2, 10)
    for now in range(10):
        limit.record(now, "stale")
    assert limit.seconds_to_wait(9) == 0
    limit.record(10, "stale")
    limit.record(11, "other")
    assert limit.seconds_to_wait(11) == 9
