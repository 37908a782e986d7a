"""What a gateway finds in the journal after it was stopped or killed."""

import asyncio
import sqlite3
import stat
from contextlib import closing

import pytest

from gateway.journal.journal import Journal
from gateway.protocol import events as e
from gateway.protocol.records import TurnInternals
from gateway.turns.ledger import Ledger
from tests.support.agents import start_agent
from tests.support.gateway import RECORDINGS, Gateway, start_practice_agents
from tests.support.mcp import Agent
from tests.support.model import Step
from tests.support.tmux import wait_for


def edit_journal(gateway, edit):
    """Leaves the journal as a kill at an instant would, where no test can aim a real one."""

    async def run():
        journal = Journal(gateway.data / "journal.sqlite3")
        await journal.open()
        ledger = Ledger(journal)
        await ledger.load()
        await edit(ledger)
        await journal.close()

    asyncio.run(run())


def held_note(gateway, tmux, pane, text):
    tmux.keys(pane, "commit", "Enter")
    gateway.agent("yams", state="waiting")
    turn = gateway.send("yams", text, wait=None)
    wait_for(lambda: gateway.get(f"/api/turns/{turn['id']}")["summary"])
    return turn


@pytest.mark.agents
def test_a_delivered_note_is_watched_again_and_its_id_still_types_nothing(tmux, model):
    start_agent("claude", tmux, model, "yams")
    gate = model.gate()
    model.script(Step("It survived.", gate=gate))
    with Gateway(tmux) as gateway:
        gateway.agent("yams", state="idle")
        for _ in range(2):
            turn = gateway.turn(gateway.send("yams", "Outlive me.", wait=None, id="once"), state="watching")
        gateway.kill()
        gate.set()
        gateway.start()

        turns = [gateway.send("yams", "Outlive me.", id="once") for _ in range(3)]

        assert [again["summary"] for again in turns] == ["yams: now done. it said: It survived."] * 3
        assert len(model.heard("Outlive me.")) == 1
        assert len(gateway.events(turn=turn["id"], type="turn.ended")) == 1


@pytest.mark.parametrize("echoed", [True, False])
def test_a_delivery_that_was_cut_off_is_watched_if_it_echoes_and_never_typed_again(tmux, echoed):
    pane = start_practice_agents(tmux, "yams")["yams"]
    with Gateway(tmux) as gateway:
        turn = held_note(gateway, tmux, pane, "Cut me off.")
        gateway.kill()
        tmux.keys(pane, "2")

        async def cut_off(ledger):
            await ledger.record(turn["id"], e.DraftSaved(text="my draft"), e.DeliveryStarted())
            if echoed:
                tmux.paste(pane, ledger.entry(turn["id"]).internals.payload)
                tmux.keys(pane, "Enter")

        edit_journal(gateway, cut_off)
        turn = gateway.start().turn(turn, state="ended")

        assert (turn["outcome"], turn["draft"]) == ("answered" if echoed else "uncertain", "my draft")
        assert "my draft" in str([event.get("text") for event in gateway.events(turn=turn["id"])][-2:])
        assert tmux.screen(pane).count("Voice note") == echoed


def test_mail_that_was_cut_off_is_taken_out_of_the_box_and_not_typed_again(tmux):
    pane = start_practice_agents(tmux, "yams", "docs")["yams"]
    with Gateway(tmux) as gateway:
        tmux.keys(pane, "commit", "Enter")
        gateway.agent("yams", state="waiting")
        Agent(gateway, "docs").call("message_agent", agent="yams", text="The schema changed.")
        gateway.kill()
        tmux.keys(pane, "2")
        tmux.paste(pane, "-- Message from docs, a peer agent, relayed by")
        with closing(sqlite3.connect(gateway.data / "journal.sqlite3")) as db, db:
            db.execute("UPDATE mail SET letter = json_set(letter, '$.started', json('true'))")
        gateway.start()

        (ended,) = wait_for(lambda: gateway.events(type="mail.ended"))

        assert ended["outcome"] == "uncertain"
        assert "Message from" not in tmux.screen(pane)


def test_a_recording_that_was_only_stored_is_finished(tmux):
    start_practice_agents(tmux, "life_manager")
    gateway = Gateway(tmux)
    gateway.data.mkdir()
    audio = (RECORDINGS / "out-of-milk.flac").read_bytes()
    edit_journal(
        gateway,
        lambda ledger: ledger.accept("t", e.TurnAccepted(), TurnInternals(fingerprint=""), None, audio),
    )

    with gateway:
        assert "milk" in gateway.turn({"id": "t"}, outcome="answered")["reply"]


@pytest.mark.parametrize("fresh", [True, False])
def test_a_held_note_goes_on_if_it_is_fresh_and_is_asked_about_if_not(tmux, fresh):
    pane = start_practice_agents(tmux, "yams")["yams"]
    with Gateway(tmux, f"[turns]\nfresh_seconds = {600 if fresh else 0.01}") as gateway:
        turn = held_note(gateway, tmux, pane, "Wait for me.")
        gateway.stop()
        tmux.keys(pane, "2")
        gateway.start()

        if not fresh:
            assert "was not sent" in gateway.turn(turn, state="needs_input")["summary"]
            assert "Voice note" not in tmux.screen(pane)
            gateway.ask("Yes.")
        assert gateway.turn(turn, state="ended")["outcome"] == "answered"


def test_a_held_note_is_not_typed_into_another_pane_of_the_same_name(tmux):
    pane = start_practice_agents(tmux, "yams")["yams"]
    with Gateway(tmux) as gateway:
        turn = held_note(gateway, tmux, pane, "Only for the first yams.")
        gateway.stop()
        tmux.stop()
        assert start_practice_agents(tmux, "yams")["yams"] == pane

        assert gateway.start().turn(turn, state="ended")["outcome"] == "failed"
        assert "Voice note" not in tmux.screen(pane)


def test_the_first_start_makes_a_private_token_and_a_second_gateway_is_refused(tmux):
    gateway = Gateway(tmux, env={"MURMUX_TOKEN": ""})
    with gateway:
        token = (gateway.data / "token").read_text().strip()
        second = gateway.run("serve", "--port", 0, "--data-dir", gateway.data, "--tmux-socket", tmux.socket)
        gateway.stop()
        gateway.start()

        assert (second.returncode, "another gateway is using" in second.stderr) == (1, True)
        assert gateway.http.get("/api/agents", headers={"Authorization": f"Bearer {token}"}).is_success
        assert token not in gateway.log.read_text()
        assert not [
            path for path in [gateway.data, *gateway.data.iterdir()] if path.stat().st_mode & stat.S_IRWXO
        ]


def test_open_streams_are_ended_by_a_shutdown_instead_of_blocking_it(tmux):
    with (
        Gateway(tmux) as gateway,
        gateway.socket(profile="g2"),
        gateway.http.stream("GET", "/api/events") as stream,
    ):
        gateway.process.terminate()

        assert stream.read().startswith(b": connected")
        assert gateway.process.wait(60) == 0
    assert "timeout graceful shutdown" not in gateway.log.read_text()
