from datetime import UTC, datetime

import pytest

from gateway.settings.prefix import DEFAULT_PREFIX, check_template, compose, without_app_bracket
from gateway.turns.history import bounds


def test_braces_in_the_transcript_stay_words():
    note = compose(DEFAULT_PREFIX, r'print("{owner}") \1', owner="{transcript}", concise=False)

    assert note.startswith("-- Voice note from {transcript}, relayed")
    assert note.endswith(r'charitably): "print("{owner}") \1"')


@pytest.mark.parametrize(
    ("said", "sent"),
    [
        ("Buy milk [glasses chat from G2]", "Buy milk"),
        ("Buy milk.\n[Glasses chat from the app] ", "Buy milk."),
        ("[glasses chat from G2] Buy milk", "[glasses chat from G2] Buy milk"),
        ("  Fix list[0] [urgent] ", "  Fix list[0] [urgent] "),
    ],
)
def test_only_a_trailing_app_bracket_is_removed(said, sent):
    assert without_app_bracket(said) == sent


@pytest.mark.parametrize("template", ["{transcript}", "!run {transcript}", "Note", "A {text} {transcript}"])
def test_a_prefix_that_could_lose_the_words_or_run_them_is_refused(template):
    with pytest.raises(ValueError, match="prefix: "):
        check_template(template)


@pytest.mark.parametrize(
    ("period", "start", "end"),
    [("morning", (10, 0), (10, 12)), ("evening", (9, 17), (10, 0)), ("yesterday", (9, 0), (10, 0))],
)
def test_a_period_that_has_not_begun_is_yesterdays(period, start, end):
    now = datetime(2026, 3, 10, 14, 30, tzinfo=UTC)

    assert bounds(period, now) == (datetime(2026, 3, *start, tzinfo=UTC), datetime(2026, 3, *end, tzinfo=UTC))
