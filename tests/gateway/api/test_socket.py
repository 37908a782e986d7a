"""`/ws` with real Whisper and practice agents."""

import time

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed

from gateway.demo.fleet import RECORDING
from gateway.speech.audio import decode
from tests.support.gateway import RECORDINGS, Gateway, start_practice_agents, text_of
from tests.support.tmux import TmuxServer

pytestmark = pytest.mark.whisper


def pcm(path, rate=16_000):
    samples = decode(path.read_bytes(), max_seconds=600, max_bytes=2**24)
    resampled = np.interp(np.arange(0, len(samples), 16_000 / rate), np.arange(len(samples)), samples)
    return (resampled * 32_767).astype("<i2").tobytes()


def quiet(seconds):
    return bytes(round(16_000 * seconds) * 2)


@pytest.fixture(scope="module")
def gateway():
    with TmuxServer() as tmux:
        start_practice_agents(tmux, "yams", "life_manager")
        with Gateway(tmux, "[speech]\nmax_seconds = 30\n") as running:
            running.agent("yams", state="idle"), running.agent("life_manager", state="idle")
            yield running


@pytest.mark.parametrize("rate", [16_000, 44_100])
def test_a_streamed_note_is_heard_while_it_is_spoken_stored_and_answered_on_the_screen(gateway, rate):
    with gateway.socket(profile="g2") as client:
        client.send("start", id=f"streamed{rate}", rate=rate)
        client.stream(pcm(RECORDING, rate) + quiet(1.5), size=1001)
        assert "yams" in client.expect(type="partial")["text"].lower()
        client.send("stop")

        client.expect(type="stored", turn=f"streamed{rate}")
        assert gateway.http.get(f"/api/turns/streamed{rate}").is_success
        assert "the tests" in client.expect(type="turn.transcribed")["text"]
        screen = client.screen("now done")

    assert text_of(screen) == "yams: now done. it said: All 42 practice tests pass. Want me to commit this?"


def test_a_recording_sent_again_after_a_lost_acknowledgement_runs_once(gateway):
    for _ in range(2):
        with gateway.socket() as client:
            client.send("start", id="again")
            client.stream(pcm(RECORDINGS / "out-of-milk.flac"))
            client.send("stop")
            client.expect(type="stored", turn="again")
        gateway.turn({"id": "again"}, outcome="answered")

    assert len(gateway.events(turn="again", type="delivery.started")) == 1


@pytest.mark.parametrize("leave", ["abort", "hang up"])
def test_half_a_note_is_never_acted_on(gateway, leave):
    with gateway.socket() as client:
        client.send("start", id="half")
        client.stream(pcm(RECORDING))
        if leave == "abort":
            client.send("abort")
            client.send("stop")
            client.expect(type="error", code="not_recording")

    gateway.ask("Help.")
    assert gateway.http.get("/api/turns/half").status_code == 404


def test_hands_free_acts_only_on_speech_that_opens_with_a_name_or_the_wake_phrase(gateway):
    spoken = [RECORDINGS / "out-of-milk.flac", RECORDINGS / "wake-phrase.flac", RECORDING]
    with gateway.socket() as client:
        client.send("start", id="free", mode="hands_free")
        for path in spoken:
            client.stream(quiet(1) + pcm(path) + quiet(1.5))

        assert "milk" in client.expect(type="ignored")["text"]
        assert client.expect(type="turn.ended", turn="free-2")["agent"] == "life_manager"
        assert client.expect(type="turn.ended", turn="free-3")["agent"] == "yams"
    assert gateway.http.get("/api/turns/free-1").status_code == 404


def test_a_recording_with_no_audio_gets_an_error_unasked_and_the_next_one_works(gateway):
    with gateway.socket() as client:
        client.send("start", id="mute")
        assert "microphone" in client.expect(type="error", code="no_audio", turn="mute")["message"]

        client.send("start", id="silent")
        client.stream(quiet(1))
        client.send("stop")
        assert client.expect(type="turn.ended", turn="silent")["outcome"] == "no_speech"


def test_bad_frames_get_one_error_each_and_the_connection_goes_on(gateway):
    with gateway.socket() as client:
        client.connection.send("{")
        client.send("dance")
        client.stream(quiet(1))
        client.send("start", rate=1)
        client.send("start")
        client.stream(quiet(40), size=64_000)
        client.send("text", text="Mic test.")
        client.expect(type="stored")

    codes = [frame["code"] for frame in client.frames if frame["type"] == "error"]
    assert codes == ["bad_frame", "bad_frame", "not_recording", "bad_audio", "audio_too_long"]


@pytest.mark.parametrize(
    ("hello", "code"),
    [
        ({"token": "wrong"}, "unauthorized"),
        ({"token": None}, "unauthorized"),
        ({"profile": "g9"}, "unknown_profile"),
    ],
)
def test_a_bad_hello_is_told_why_and_gets_nothing_else(gateway, hello, code):
    with gateway.socket(after=0, **hello) as client:
        assert client.hello["code"] == code
        with pytest.raises(ConnectionClosed):
            client.receive()


def test_a_client_resumes_just_after_its_sequence_number(gateway):
    gateway.ask("Help.", id="missed")
    first, second, *_ = gateway.events(turn="missed")

    with gateway.socket(after=first["seq"]) as client:
        assert client.receive() == second


def test_no_screen_is_sent_when_nothing_changed(gateway):
    with gateway.socket(profile="g1", device="walker") as client:
        client.screen("Ready")
        client.forget()
        client.send("page", move="next")
        gateway.ask("Help.", device="another", id="elsewhere")
        client.expect(type="turn.ended", turn="elsewhere")
        time.sleep(0.5)
        client.send("text", text="Mic test.")
        client.screen("microphone works")

    assert len([frame for frame in client.frames if frame["type"] == "screen"]) == 1
