from gateway.lens.wording import Wording
from gateway.protocol.events import TurnExcerpt, TurnProgress
from gateway.settings.tables import UpdateSettings
from gateway.updates.progress import Narrator
from relay import Agent, Retry, State

ROUTINE = ("Let me run the tests.", "Bash(pytest -q)", "collected 42 items")
FIRST = "FAILED tests/test_dates.py::test_leap_year - AssertionError: 28 ≠ 29"
SECOND = "FAILED tests/test_money.py::test_rounding - ValueError: bad cent"


def narrate(frames, until, earlier=(), state=State.THINKING, running=True, **settings):
    """What is said, and when, as the pane shows each of `frames` from its second on."""
    narrator, said, lines = Narrator(UpdateSettings(**settings), Wording(300), earlier, 0), [], ()
    for now in range(until):
        lines = frames.get(now, lines)
        agent = Agent(name="yams", kind="claude", pane="p", state=state, activity=lines)
        said += [(now, event) for event in narrator.observe(agent, now, running=running)]
    return said


def of(kind, said):
    return [(now, event) for now, event in said if isinstance(event, kind)]


def test_routine_work_brings_only_a_heartbeat_after_each_long_silence():
    said = narrate({0: ROUTINE}, 200)

    assert [(now, event.text) for now, event in said] == [
        (90, "yams: still thinking after 90 s"),
        (180, "yams: still thinking after 3 min"),
    ]


def test_a_run_of_retries_is_one_wait_and_a_new_time_or_its_end_is_news():
    narrator = Narrator(UpdateSettings(), Wording(300), (), 0)
    retries = {now: Retry(cause=f"Overloaded, attempt {now}") for now in range(0, 10, 2)}
    retries |= dict.fromkeys(range(10, 15), Retry(until="3pm"))

    said = []
    for now in range(30):
        state = State.WAITING if now in retries else State.THINKING
        agent = Agent(name="yams", kind="claude", pane="p", state=state, retry=retries.get(now))
        if news := narrator.limit_news(agent, now):
            said.append((now, news.text.partition(". It")[0]))

    assert said == [
        (0, "yams: waiting to retry (Overloaded, attempt 0)"),
        (10, "yams: waiting until 3pm"),
        (19, "yams: its wait is over; thinking again"),
    ]


def test_each_failure_is_observed_once_and_not_more_often_than_the_interval():
    said = of(TurnProgress, narrate({0: (*ROUTINE, FIRST), 3: (*ROUTINE, FIRST, SECOND)}, 60))

    assert [now for now, _ in said] == [1, 13]
    assert said[0][1].text.startswith("yams: still thinking but it observed: FAILED tests/test_dates.py")
    assert said[0][1].text.endswith("28 != 29")
    assert "test_rounding" in said[1][1].text


def test_an_excerpt_is_exact_and_keeps_its_line_number_when_the_pane_scrolls():
    frames = {0: (*ROUTINE, FIRST, "..."), 3: (*ROUTINE[2:], FIRST, "...", SECOND)}

    excerpts = [(x.text, x.first_line, x.truncated) for _, x in of(TurnExcerpt, narrate(frames, 30))]

    assert excerpts == [(FIRST, 4, False), (SECOND, 6, False)]


def test_nothing_is_said_again_after_a_restart():
    frames = {0: (*ROUTINE, FIRST)}
    before = [event for _, event in narrate(frames, 30)]

    assert len(before) == 2
    assert narrate(frames, 30, earlier=before) == []


def test_the_budget_cuts_excerpts_short_and_says_so():
    said = narrate({0: (FIRST, SECOND, FIRST + " again")}, 5, excerpt_budget_chars=100)

    assert [(len(x.text), x.truncated) for _, x in of(TurnExcerpt, said)] == [
        (len(FIRST), False),
        (100 - len(FIRST), True),
    ]


def test_turning_excerpts_off_leaves_every_other_event_as_it_was():
    frames = {0: (*ROUTINE, FIRST), 20: (*ROUTINE, FIRST, SECOND)}
    with_excerpts = narrate(frames, 150)

    assert of(TurnExcerpt, with_excerpts)
    assert narrate(frames, 150, excerpts=False) == of(TurnProgress, with_excerpts)


def test_three_minutes_of_compaction_are_said_once():
    said = narrate({0: ROUTINE}, 180, state=State.COMPACTING)

    assert [event.text for _, event in said] == ["yams: compacting its context; still watching"]


def test_the_failures_of_earlier_work_are_not_a_queued_notes():
    said = narrate({0: (FIRST,)}, 100, running=False)

    assert [event.text for _, event in said] == ["yams: your note is still queued after 90 s"]
