import numpy as np
from rich.console import Console

from gateway.client.talk.gate import Gate
from gateway.client.talk.talker import ESCAPE, LEAD_BYTES, Talker
from gateway.client.talk.terminal import picture
from gateway.speech.audio import RATE, to_pcm
from tests.support.sound import load, noise, silence

SOUND = b"\x01\x02" * 320


def kinds(frames):
    return ["sound" if isinstance(frame, bytes) else frame["type"] for frame in frames]


def test_nothing_is_sent_before_the_key_but_the_moment_before_it():
    talker = Talker(hands_free=False)
    assert [frame for _ in range(100) for frame in talker.sound(SOUND)] == []
    start, lead = talker.key(" ")
    assert (start["mode"], len(lead)) == ("hold", LEAD_BYTES)
    assert kinds(talker.sound(SOUND) + talker.key("\n") + talker.sound(SOUND)) == ["sound", "stop"]


def screen(card, view=1):
    return {"type": "screen", "lines": [card], "page": 1, "pages": 1, "card": card, "view": view}


def test_a_screen_is_reported_once_and_only_on_its_own_connection():
    talker = Talker(hands_free=False)
    talker.frame(screen("ls", view=4))
    assert (talker.drawn(), talker.drawn()) == ([{"type": "drawn", "view": 4}], [])
    talker.frame(screen("rm", view=5))
    talker.connected()
    assert talker.drawn() == []


def test_a_note_is_sent_again_with_its_id_its_age_and_its_card_until_it_is_stored():
    talker = Talker(hands_free=False, clock=iter([10, 12, 15, 20]).__next__)
    talker.frame(screen("ls"))
    start, _ = talker.key(" ")
    talker.sound(SOUND)
    talker.frame(screen("rm"))
    assert start["saw_card"] == "ls"
    assert talker.connected() == [start | {"age": 2}, SOUND]
    talker.key(" ")
    assert talker.connected() == [start | {"age": 5}, SOUND, {"type": "stop"}]
    talker.frame({"type": "stored", "turn": start["id"]})
    assert talker.connected() == []


def test_a_discarded_or_refused_note_is_not_sent_again():
    talker = Talker(hands_free=False)
    talker.key(" ")
    assert kinds(talker.key(ESCAPE)) == ["abort"]
    start, _ = talker.key(" ")
    talker.frame({"type": "error", "code": "audio_too_long", "message": "too long", "turn": start["id"]})
    assert (talker.sending, talker.remark, talker.connected()) == (False, "Error: too long", [])


def test_hands_free_goes_on_listening_after_speech_that_was_too_long():
    frames = Talker(hands_free=True).frame(
        {"type": "error", "code": "audio_too_long", "message": "", "turn": "x"}
    )
    assert kinds(frames) == ["start", "sound"]


def test_the_gate_passes_the_whole_of_the_speech_and_nothing_of_a_quiet_room():
    gate, speech = Gate(), load("speech/out-of-milk.flac")
    assert gate.push(to_pcm(silence(5))) == b""
    room = noise("pink", 20, dbfs=-70)
    sent = gate.push(to_pcm(np.concatenate([speech, room])))
    assert to_pcm(speech) in sent
    assert sent.endswith(bytes(2 * RATE * 5))
    assert gate.push(to_pcm(room)) == b""


def test_an_agents_text_cannot_drive_the_terminal():
    talker, console = Talker(hands_free=False), Console()
    talker.frame({"type": "screen", "lines": ["[red]a\x1b[2J"], "page": 1, "pages": 2})
    talker.frame({"type": "a type from the future"})
    with console.capture() as captured:
        console.print(picture(talker))
    assert "[red]a\\x1b[2J" in captured.get()
    assert "1/2" in captured.get()
