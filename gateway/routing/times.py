"""Lengths of time, times of day and periods, as people say them."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from gateway.routing.words import with_digits

_SECONDS = {"sec": 1, "min": 60, "hou": 3600, "hr": 3600, "hrs": 3600, "day": 86400}
_AMOUNTS = {"couple": 2.0, "few": 3.0, "half": 0.5, "quarter": 0.25, "quarters": 0.25}
_LONGEST = 365 * _SECONDS["day"]
_PERIODS = {"tonight": "evening", "night": "yesterday"}
_HALF_DAY = 12 * 60
_CLOCK_WORDS = {"noon": "12 pm", "midday": "12 pm", "midnight": "12 am", "half": "30", "quarter": "15"}
_CLOCK = re.compile(
    r"(?:about |around |a )?(?:(?P<offset>\d\d?) (?P<side>past|to) )?(?P<hour>\d\d?)"
    r"(?: ?(?:point |oh )?(?P<minute>\d\d|(?<=oh )\d))?(?: o ?clock)?"
    r"(?: ?(?:(?P<early>a ?m|(?:in the|this) morning)|(?P<late>p ?m|tonight|(?:in the|this) \w+)))?"
    r"(?: please| thanks)?"
)


def seconds_in(phrase: str) -> int | None:
    """For "an hour and a half", 5400."""
    total, unit = 0.0, 0
    amount: float | None = None
    adding = False
    for text in " ".join(with_digits(re.findall(r"\w+", phrase))).replace(" point ", ".").split():
        if re.fullmatch(r"\d+(?:\.\d+)?", text) or text in _AMOUNTS:
            value = _AMOUNTS.get(text) or float(text)
            amount = value if amount is None else amount + value if adding else amount * value
        elif text[:3] in _SECONDS:
            unit = _SECONDS[text[:3]]
            total += unit * (1 if amount is None else amount)
            amount = None
        adding = text == "and" or (adding and text == "a")
    return min(round(total + (amount or 0) * (unit or 60)), _LONGEST) or None


def times_of_day(phrase: str) -> tuple[int, ...]:
    """What it may mean, in minutes after midnight: two times for "five", one for "5 pm", none for "lunch"."""
    texts = with_digits(re.findall(r"\w+", phrase))
    found = _CLOCK.fullmatch(" ".join(_CLOCK_WORDS.get(text, text) for text in texts))
    if not found:
        return ()
    hour, minute, offset = (int(found[part] or 0) for part in ("hour", "minute", "offset"))
    if hour > 23 or max(minute, offset) > 59:
        return ()
    late = found["late"] or hour > 12
    halves = (_HALF_DAY,) if late else (0,) if found["early"] or hour == 0 else (0, _HALF_DAY)
    minutes = hour % 12 * 60 + minute + (-offset if found["side"] == "to" else offset)
    return tuple((half + minutes) % (2 * _HALF_DAY) for half in halves)


def next_time_of_day(times: Sequence[int], now: datetime) -> datetime:
    """When the clock next shows one of these."""
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    moments = (midnight + timedelta(days=days, minutes=time) for days in (0, 1) for time in times)
    return min(moment for moment in moments if moment > now)


def period_in(phrase: str) -> str | None:
    texts = re.findall(r"\w+", phrase)
    for period in ("yesterday", "morning", "afternoon", "evening", "today", *_PERIODS):
        if period in texts:
            return _PERIODS.get(period, period)
    return None
