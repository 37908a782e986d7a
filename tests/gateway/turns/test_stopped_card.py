"""The card that says "stopped before it finished" is hidden only for the wearer's own stop, and only once."""

from gateway.turns.own_stops import OWN_STOP_SECONDS, OwnStops
from tests.faults.rig import gateway_for_fakes
from tests.support.fakes import Fake
from tests.support.gateway import text_of


def test_a_stop_at_the_desk_just_after_an_approval_has_its_card_and_a_refusal_has_none(tmux):
    with gateway_for_fakes(tmux) as gateway, gateway.socket(profile="g2", device="lens") as lens:
        for name, choice in (("refused", "no"), ("approved", "yes")):
            fake = Fake(tmux, name)
            fake.order(reply=None)
            gateway.agent(name, state="idle")
            turn = gateway.turn(gateway.send(name, "Tidy up.", wait=None, device="lens"), state="watching")
            fake.order(dialog=f"make {name}")
            prompt = gateway.agent(name, state="waiting")["prompt"]
            gateway.post(f"/api/agents/{name}/answer", prompt_id=prompt["id"], choice=choice)
            fake.order(thinking=False, lines=["❯ Tidy up.", "", "● Tidying.", "  ⎿  Interrupted", ""])
            gateway.turn(turn, outcome="cancelled")
        lens.screen("approved: stopped before it finished")
        assert not any("refused: stopped" in text_of(f) for f in lens.frames if f["type"] == "screen")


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
