"""One SIGKILL finds a note at every stage of a turn, each in a pane with a draft."""

import pytest

from tests.faults.rig import (
    DRAFT,
    PASTES,
    STALLING,
    after_pastes,
    box,
    drafting,
    ended,
    gateway_for_fakes,
    has_unread_keys,
    stored,
    wait_for_box,
)
from tests.support.agents import start_agent
from tests.support.gateway import RECORDINGS, Gateway
from tests.support.model import Step
from tests.support.tmux import TmuxServer, wait_for

WORDS = "Run the tests."
CUT_OFF = {
    "untouched": {"deaf": True},
    "erased": {"frozen": True},
    "half_pasted": after_pastes(1, deaf=True),
    "pasted": after_pastes(PASTES, deaf=True),
    "typed_over": after_pastes(PASTES, deaf=True),
    "followed": after_pastes(1, deaf=True),
    "said_before": {"deaf": True},
    "submitted": after_pastes(PASTES, frozen=True),
    "half_restored": after_pastes(PASTES + 1, deaf=True),
}
OTHERS = {
    "yams": {},
    "life_manager": {},
    "para": {},
    "queued": {"thinking": True},
    "watching": {"reply": None},
    "prompting": {"reply": None},
}
ERASE, ENTER = "\x15", "\r"


@pytest.fixture(scope="module")
def restarted():
    with TmuxServer() as tmux:
        fakes = {name: drafting(tmux, name) for name in (*CUT_OFF, *OTHERS)}
        with gateway_for_fakes(tmux, command=STALLING) as gateway:
            gateway.fakes = fakes
            hold_every_stage(gateway, fakes)
            gateway.kill()
            gateway.found = stored(gateway)
            for stall in gateway.folder.glob("stall-*"):
                stall.unlink()
            for fake in fakes.values():
                fake.order(frozen=False, deaf=False, on_paste={})
            wait_for_box(fakes["erased"], "")
            wait_for(lambda: fakes["submitted"].logged("submitted"))
            fakes["typed_over"].order(type="and one more thing")
            fakes["queued"].order(finish="Earlier work.")
            fakes["watching"].order(finish="Done while you were down.")
            yield gateway.start()


def hold_every_stage(gateway, fakes):
    for name in fakes:
        gateway.agent(name, state="idle")
    assert gateway.send("said_before", WORDS)["outcome"] == "answered"
    for name, orders in (CUT_OFF | OTHERS).items():
        fakes[name].order(**orders)
    gateway.agent("queued", state="thinking")
    before = {name: len(fake.received) for name, fake in fakes.items()}
    for name in (*CUT_OFF, "queued", "watching", "prompting"):
        gateway.send(name, WORDS, wait=None, id=name)
    gateway.send("followed", "And then this.", wait=None, id="follower")
    for name in CUT_OFF:
        gateway.turn({"id": name}, state="delivering")
    for name in ("untouched", "said_before"):
        wait_for(lambda name=name: ERASE in fakes[name].received[before[name] :])
    for name in ("half_pasted", "followed"):
        wait_for(lambda name=name: "Voice note" in box(fakes[name]), fakes[name].screen)
    for name in ("pasted", "typed_over"):
        wait_for(lambda name=name: ENTER in fakes[name].received, fakes[name].screen)
    wait_for(lambda: fakes["half_restored"].logged("submitted") and box(fakes["half_restored"]))
    for name in ("erased", "submitted"):
        wait_for(lambda name=name: has_unread_keys(fakes[name]), fakes[name].screen)
    gateway.turn({"id": "watching"}, state="watching")
    gateway.turn({"id": "prompting"}, state="watching")

    (gateway.folder / "stall-routing").touch()
    gateway.ask("Tell para to buy milk.", wait=None, id="accepted")
    gateway.turn(gateway.speak(RECORDINGS / "out-of-milk.flac", 0, id="routing"), state="routing")
    (gateway.folder / "stall-whisper").touch()
    command = RECORDINGS.parent / "commands" / "cmd00-ljspeech.flac"
    gateway.turn(gateway.speak(command, 0, id="transcribing"), state="transcribing")
    # Last, since words spoken while a prompt is open must be heard more surely than `tiny` hears these.
    fakes["prompting"].order(dialog="rm -r build")
    gateway.turn({"id": "prompting"}, state="needs_input")


@pytest.mark.parametrize(
    ("stage", "name"),
    [("accepted", "para"), ("transcribing", "yams"), ("routing", "life_manager"), ("queued", "queued")],
)
def test_a_note_that_was_not_yet_typed_goes_in_once(restarted, stage, name):
    turn, fake = ended(restarted, stage), restarted.fakes[name]

    assert restarted.found[stage] == stage
    assert turn["outcome"] == "answered", turn
    assert [text.endswith(f'"{turn["transcript"]}"') for text in fake.logged("submitted")] == [True]
    wait_for_box(fake, DRAFT)


@pytest.mark.parametrize("stage", ["untouched", "erased", "half_pasted", "pasted"])
def test_a_note_cut_off_before_enter_leaves_the_box_and_the_draft_returns(restarted, stage):
    turn, fake = ended(restarted, stage), restarted.fakes[stage]

    assert restarted.found[stage] == "delivering"
    assert (turn["outcome"], turn["draft"]) == ("uncertain", DRAFT)
    assert "Its box is as you left it" in turn["summary"]
    assert (box(fake), fake.logged("submitted")) == (DRAFT, [])


@pytest.mark.parametrize("stage", ["submitted", "half_restored"])
def test_a_note_cut_off_after_enter_is_answered_and_the_draft_returns(restarted, stage):
    turn, fake = ended(restarted, stage), restarted.fakes[stage]

    assert (restarted.found[stage], turn["outcome"]) == ("delivering", "answered")
    assert (box(fake), len(fake.logged("submitted"))) == (DRAFT, 1)


def test_words_typed_after_the_stranded_note_are_kept(restarted):
    assert ended(restarted, "typed_over")["outcome"] == "uncertain"
    assert box(restarted.fakes["typed_over"]) == f"{DRAFT} and one more thing"


def test_the_next_note_does_not_take_half_a_note_for_the_draft(restarted):
    turn, fake = ended(restarted, "follower"), restarted.fakes["followed"]

    assert (turn["outcome"], turn["draft"], box(fake)) == ("answered", DRAFT, DRAFT)
    assert [text.count("Voice note") for text in fake.logged("submitted")] == [1]


def test_an_earlier_note_of_the_same_words_is_no_echo(restarted):
    assert ended(restarted, "said_before")["outcome"] == "uncertain"
    assert len(restarted.fakes["said_before"].logged("submitted")) == 1


def test_an_answer_given_meanwhile_arrives(restarted):
    turn, fake = ended(restarted, "watching"), restarted.fakes["watching"]

    assert (restarted.found["watching"], turn["reply"]) == ("watching", "Done while you were down.")
    assert (box(fake), len(fake.logged("submitted"))) == (DRAFT, 1)


def test_an_open_prompt_stays_open_and_its_turn_goes_on(restarted):
    fake = restarted.fakes["prompting"]
    prompt = restarted.agent("prompting", state="waiting")["prompt"]
    assert (restarted.found["prompting"], fake.logged("answered")) == ("needs_input", [])

    restarted.post("/api/agents/prompting/answer", prompt_id=prompt["id"], choice="no")
    fake.order(finish="Left it alone.")

    assert ended(restarted, "prompting")["reply"] == "Left it alone."
    assert (box(fake), len(fake.logged("submitted"))) == (DRAFT, 1)


def test_half_a_note_that_was_left_in_a_box_is_never_sent_as_a_draft(restarted):
    fake = restarted.fakes["yams"]
    ended(restarted, "transcribing")
    fake.order(box="-- Voice note from Sam, relayed verbatim by")

    turns = [restarted.ask("Send my draft to yams.") for _ in range(2)]

    assert ["part of a note" in turn["summary"] for turn in turns] == [True, True]
    assert len(fake.logged("submitted")) == 1


@pytest.mark.agents
def test_claude_code_gets_its_stashed_draft_back(tmux, model):
    """A draft that wraps is kept by Claude Code itself. A long note keeps the pasting open."""
    agent = start_agent("claude", tmux, model, "yams")
    draft = f"{DRAFT} and {DRAFT}"
    agent.type(draft)
    model.default = Step("Never asked.")
    with Gateway(tmux, "[tmux]\nconfirm_seconds = 60\n[memory]\nenabled = false\n") as gateway:
        gateway.agent("yams", state="idle")
        gateway.send("yams", "\n".join(f"Line {n} of a long note." for n in range(600)), wait=None, id="long")
        agent.wait_for_text("of a long note.")
        gateway.kill()

        assert ended(gateway.start(ready=False), "long")["outcome"] == "uncertain"
        wait_for(lambda: (gateway.agent("yams")["draft"] or "").split() == draft.split(), agent.screen)
        assert model.requests == []
