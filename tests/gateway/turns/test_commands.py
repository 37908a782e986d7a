"""What the gateway answers by itself, and what several devices see."""

import httpx
import pytest

from tests.support.gateway import Gateway, start_practice_agents, text_of
from tests.support.tmux import wait_for


@pytest.fixture
def say(practice, request):
    return lambda text: practice.ask(text, device=request.node.name[:60])


def at_the_desk(tmux, pane, words):
    tmux.paste(pane, words)
    tmux.keys(pane, "Enter")


def test_a_note_for_an_unknown_name_is_kept_until_an_agent_is_named(practice, say):
    kept = say("Ask the mobile app agent if the build passed.")
    assert (kept["state"], kept["intent"]) == ("needs_input", "ask") and "Which agent" in kept["summary"]

    assert say("Docs.")["outcome"] == "answered"

    turn = practice.turn(kept, outcome="answered")
    assert (turn["agent"], turn["reply"]) == ("docs", f"Noted, for practice only: {kept['transcript']}")


def test_a_kept_note_can_be_cancelled_or_routed_by_a_client(practice, say):
    dropped = say("Tell the billing agent to refund everyone.")
    assert "Nothing was sent" in say("Cancel.")["summary"]
    assert practice.get(f"/api/turns/{dropped['id']}")["outcome"] == "cancelled"

    kept = say("Tell the billing agent to wait.")
    assert practice.post(f"/api/turns/{kept['id']}/route", 60, agent="docs")["outcome"] == "answered"
    assert practice.http.post(f"/api/turns/{kept['id']}/route", json={"agent": "yams"}).status_code == 409


def test_switching_sends_follow_ups_to_one_agent_for_this_device_alone(practice, say):
    assert say("Switch to docs.")["agent"] == "docs"
    assert say("Make the heading bigger.")["agent"] == "docs"
    assert practice.ask("Make the heading bigger.", device="another")["agent"] == "life_manager"
    say("Switch back.")
    assert say("Make the heading smaller.")["agent"] == "life_manager"


def test_the_full_reply_is_paged_with_more_back_and_again(practice, say, request):
    words = " ".join(f"word{number}" for number in range(90))
    practice.send("docs", words, device=request.node.name[:60])

    pages = [say("Read the full reply.")["summary"], say("More.")["summary"], say("More.")["summary"]]

    assert pages[0].startswith("docs: full reply:") and pages[2].endswith("word89 (3/3)")
    assert say("More.")["summary"] == "There is no more."
    assert [say("Go back.")["summary"], say("Repeat that.")["summary"]] == [pages[1], pages[0]]


def test_words_after_an_interrupt_are_not_dropped_in_silence(say):
    assert (
        say("Stop yams, it's going wrong.")["summary"]
        == 'yams: nothing to stop. Not sent: "it\'s going wrong."'
    )


def test_history_lists_what_was_said_to_one_agent(say):
    say("Tell yams to water the plants.")
    say("Tell docs to feed the cat.")

    listing = say("What did I tell yams today?")["summary"]

    assert "water the plants" in listing and "feed the cat" not in listing


def test_notes_arrive_in_the_order_they_were_spoken(practice):
    turns = [practice.send("life_manager", f"Errand {number}.", wait=None) for number in range(3)]

    replies = [practice.turn(turn, outcome="answered")["reply"] for turn in turns]

    assert replies == [f"Noted, for practice only: Errand {number}." for number in range(3)]
    started = [event["turn"] for event in practice.events(type="delivery.started")]
    assert started[-3:] == [turn["id"] for turn in turns]


def test_a_prompt_is_not_shown_to_a_caller_who_hung_up_before_it_opened(practice):
    tmux, yams = practice.tmux, practice.panes["yams"]
    at_the_desk(tmux, yams, "commit it")
    practice.agent("yams", state="waiting")
    note = {"text": "Commit again.", "device": "impatient", "id": "hung-up"}
    with pytest.raises(httpx.ReadTimeout):
        practice.http.post("/api/agents/yams/send?wait=60", json=note, timeout=1)
    tmux.keys(yams, "2")
    wait_for(lambda: practice.events(turn="hung-up", state="needs_input"))

    assert practice.ask("Yes.", device="impatient")["problem"]["code"] == "prompt_unseen"
    assert practice.ask("No.", device="impatient")["resumes"] == "hung-up"
    practice.turn(note, outcome="answered")


def test_a_prompt_is_not_shown_to_a_device_by_what_another_client_fetches(practice):
    phone = {"Authorization": f"Bearer {practice.post('/api/tokens', device='phone')['token']}"}

    def say(text, wait):
        return practice.http.post(f"/api/voice/ask?wait={wait}", json={"text": text}, headers=phone).json()

    asking = practice.turn(say("Tell yams to commit.", 0), state="needs_input")

    assert say("Yes.", 60)["problem"]["code"] == "prompt_unseen"
    assert say("No.", 60)["resumes"] == asking["id"]
    practice.turn(asking, outcome="answered")


def test_a_mute_keeps_alerts_back_and_its_end_brings_one_digest(practice, say):
    assert say("Mute alerts for an hour.")["summary"] == "alerts muted for 60 min"
    with practice.socket() as client:
        for name in ("yams", "docs"):
            at_the_desk(practice.tmux, practice.panes[name], f"muted work for {name}")
            client.expect(type="agent.changed", agent=name, state="idle")
        say("Unmute.")

        alert = client.expect(type="alert")

    assert (
        alert["kind"] == "digest"
        and "muted work for yams" in alert["text"]
        and "muted work for docs" in alert["text"]
    )


def test_a_mute_says_the_time_of_day_at_which_it_ends(say):
    assert say("Mute docs until half past five pm.")["summary"] == "docs: alerts muted until 17:30"
    assert say("Unmute docs.")["summary"] == "docs: alerts are on"


def test_a_page_is_turned_to_by_its_number(practice):
    with practice.socket(profile="halo", device="browser") as client:
        client.send("text", text="Tell docs to say " + "something long " * 18)
        client.screen("now done")
        client.send("text", text="Page two.")
        client.expect(type="screen", page=2)
        client.send("text", text="Page 99.", id="past-the-end")

        assert client.expect(type="turn.ended", turn="past-the-end")["text"] == "There is no page 99."


def test_an_alert_or_another_device_moves_neither_the_page_nor_the_target(practice):
    tmux, yams = practice.tmux, practice.panes["yams"]
    with practice.socket(profile="halo", device="reader") as client:
        client.send("text", text="Tell docs to say " + "something long " * 18)
        client.screen("now done")
        client.send("page", move="next")
        second = client.expect(type="screen", page=2)
        client.forget()

        at_the_desk(tmux, yams, "commit it")
        with practice.socket(profile="g2", device="other") as other:
            other.screen("yams: waiting for your input")
        client.expect(type="alert", kind="waiting")
        client.send("text", text="Yes.", id="unaimed")

        assert client.expect(type="turn.ended", turn="unaimed")["problem"]["code"] == "prompt_unseen"
        moved = [frame for frame in client.frames if frame["type"] == "screen"]
        assert all("read this first" in text_of(screen) for screen in moved), second
    tmux.keys(yams, "2")
    practice.agent("yams", state="idle")


def test_after_a_dropped_link_one_digest_comes_with_blocked_agents_first(tmux):
    panes = start_practice_agents(tmux, "one", "two", "three", "four", "five", "six")
    with Gateway(tmux) as gateway:
        for name in panes:
            gateway.agent(name, state="idle")
        with gateway.socket(profile="g2") as client:
            cursor = client.hello["last_seq"]
        for name, pane in panes.items():
            at_the_desk(tmux, pane, "commit it" if name in ("five", "six") else "tidy up")
        wait_for(lambda: len(gateway.events(type="alert")) == 6, lambda: gateway.events(type="alert"))

        with gateway.socket(profile="g2", after=cursor) as client:
            first = client.screen()

    agents = [line.split(":")[0] for line in first["lines"] if line.split(":")[0] in panes]
    assert set(agents[:2]) == {"five", "six"} and len(agents) == 6
    assert "waiting for your input" in first["lines"][0] and "git commit" in text_of(first)
