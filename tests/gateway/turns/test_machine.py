import typing
from datetime import UTC, datetime, timedelta

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from gateway.protocol import events as e
from gateway.protocol.records import Outcome, PromptInfo, Turn, TurnState
from gateway.turns.machine import IllegalStep, TurnOver, step

START = datetime(2026, 1, 1, tzinfo=UTC)
NEW = Turn(id="t", created_at=START, state_since=START)
PROMPT = PromptInfo(id="p", kind="permission", question="Proceed?")
ROUTED = e.TurnRouted(intent="send", agent="yams", reason="named")
CONFIRMED = e.DeliveryConfirmed(text="yams: sent", queued=False)
ASKED = e.TurnWaiting(awaiting=e.Awaiting.AGENT, text="Which agent?", candidates=("yams",))
ENDED = e.TurnEnded(outcome=Outcome.ANSWERED, text="yams: now done.")
EXAMPLES = [
    e.TurnAccepted(text="hello"),
    e.TurnTranscribing(),
    e.TurnTranscribed(text="hello"),
    ROUTED,
    e.TurnRouted(intent="ask", reason="in doubt"),
    ASKED,
    e.TurnWaiting(awaiting=e.Awaiting.PANE, text="held"),
    e.TurnWaiting(awaiting=e.Awaiting.ANSWER, text="waiting", prompt=PROMPT),
    e.TurnResumed(text="closed"),
    e.TurnProgress(text="still thinking"),
    e.TurnExcerpt(text="FAILED", source="pane", first_line=1, last_line=1, truncated=False),
    e.DraftSaved(text="half a thought"),
    e.DeliveryStarted(),
    CONFIRMED,
    ENDED,
]


def play(*events):
    turn = NEW
    for number, event in enumerate(events):
        turn = step(turn, replace(event, at=START + timedelta(seconds=number)))
    return turn


def test_each_stage_is_timed_and_a_stage_entered_twice_adds_up():
    waiting = e.TurnWaiting(awaiting=e.Awaiting.ANSWER, text="waiting", prompt=PROMPT)
    heard = e.TurnAccepted(), e.TurnTranscribing(), e.TurnTranscribed(text="hello")

    turn = play(*heard, ROUTED, e.DeliveryStarted(), CONFIRMED, waiting, e.TurnResumed(text="closed"), ENDED)

    once = dict.fromkeys(["accepted", "transcribing", "routing", "queued", "delivering", "needs_input"], 1000)
    assert turn.timings == once | {"watching": 2000, "total": 8000}
    assert (turn.state, turn.outcome, turn.prompt) == (TurnState.ENDED, Outcome.ANSWERED, None)


def test_a_kept_note_goes_on_once_an_agent_is_named():
    asking = play(e.TurnAccepted(text="hello"), e.TurnRouted(intent="ask", reason="in doubt"), ASKED)
    assert (asking.state, asking.candidates) == (TurnState.NEEDS_INPUT, ("yams",))

    queued = step(asking, ROUTED)
    assert (queued.state, queued.agent, queued.candidates) == (TurnState.QUEUED, "yams", None)


def test_nothing_follows_the_outcome():
    with pytest.raises(TurnOver):
        play(e.TurnAccepted(text="hello"), ENDED, ENDED)


@given(st.lists(st.sampled_from(EXAMPLES), max_size=30), st.integers(0, 4))
def test_in_any_order_of_events_a_note_is_typed_and_ended_at_most_once(events, head_start):
    turn, taken = NEW, []
    for event in [EXAMPLES[0], ROUTED, e.DeliveryStarted(), CONFIRMED][:head_start] + events:
        try:
            turn = step(turn, replace(event, at=START))
            taken.append(type(event))
        except IllegalStep:
            continue
    assert taken.count(e.DeliveryStarted) <= 1
    assert e.TurnEnded not in taken[:-1]
    assert (turn.outcome is None) == (turn.state is not TurnState.ENDED)


@pytest.mark.parametrize("kind", typing.get_args(e.Event), ids=lambda kind: kind.__name__)
@given(data=st.data())
def test_every_event_survives_the_journals_encoding(kind, data):
    required = {
        f.name: st.from_type(f.type)
        for f in msgspec.structs.fields(kind)
        if f.required and f.name != "prompt"
    }
    extra = {"prompt": st.just(PROMPT)} if "prompt" in kind.__struct_fields__ else {}
    if kind is e.Snapshot:
        extra = {"prompts": st.just({"yams": PROMPT}), "turns": st.just([NEW])}
    event = kind(seq=1, at=START, **data.draw(st.fixed_dictionaries(required | extra)))

    assert msgspec.json.decode(msgspec.json.encode(event), type=e.Event) == event
