"""Spoken answers, weighed against what else they may have been."""

import numpy as np
import pytest

from gateway.routing import Context, Kind, OpenPrompt, route
from gateway.settings.speech import RemoteSettings
from gateway.speech import whisper
from gateway.speech.audio import RATE
from gateway.speech.phrases import Phrase
from gateway.speech.scores import Alternative, scores
from gateway.speech.service import Transcript
from gateway.turns.weighing import is_sure, weigh
from tests.support.sound import FLEET, NOISES, in_noise, load, noise, play, silence, wav

ALWAYS = "Always allow"
OPTIONS = ("Yes", ALWAYS, "No")
PROMPT = Context(tuple(FLEET), prompt=OpenPrompt("yams", OPTIONS), wake_phrase="hey computer")
CLOSING_QUESTION = Context(tuple(FLEET), asker="yams")
YES, NO = load("commands/Yes-john.flac"), load("commands/No-john.flac")
SERVER = RemoteSettings(url="http://gpu.test/v1")


async def uploaded(speech, samples):
    return await speech.transcribe(wav(samples))


async def streamed(speech, samples):
    await speech.load()
    recording = speech.listen(RATE)
    await play(recording, np.concatenate([samples, silence(0.4)]))
    return await recording.finish()


@pytest.fixture
def told(speech_with, respx_mock, monkeypatch):
    """Weighs a recording for which the remote server gives that text, true or not."""

    async def weighed(samples, text, options=OPTIONS, context=PROMPT):
        respx_mock.post(f"{SERVER.url}/audio/transcriptions").respond(json={"text": text})
        heard = await uploaded(speech, samples)
        assert heard.text == text
        return await weigh(speech, heard, options, context)

    # Or else a word this short may be a noise, which is not sent.
    monkeypatch.setattr("gateway.speech.phrases.CERTAIN", 0.5)
    speech = speech_with(remote=SERVER, model="tiny")
    return weighed


def place(*readings):
    return [Alternative(*reading) for reading in readings]


@pytest.mark.parametrize(
    ("text", "places", "sure"),
    [
        ("Yes.", [place(("Yes.", 0.6))], True),
        ("Yes.", [place(("Yes.", 0.3), ("Yeah.", 0.3))], False),
        ("Yes.", [place(("Yes.", 0.4), ("yes.", 0.1), ("Yeah.", 0.4))], True),
        ("Yeah.", [place(("Yeah.", 0.5), ("Yes.", 0.3))], False),
        ("Yeah.", [place(("Yeah.", 0.6), ("Yes.", 0.3))], True),
        ("Yes.", [place(("Yes.", 0.85), ("No.", 0.1))], False),
        ("Yes.", [], False),
        ("One.", [place(("One.", 0.5), ("1.", 0.4))], True),
        ("Two.", [place(("Two.", 0.5), ("Yes.", 0.4))], False),
        ("Go ahead.", [place(("Go ahead.", 0.95)), place(("Go ahead.", 0.4), ("Go.", 0.4))], False),
        ("Tell yams yes.", [place(("Tell yams yes.", 0.85), ("Tell yams no.", 0.1))], False),
        ("Delete it.", [place(("Delete it.", 0.58), ("Cancel it.", 0.4))], False),
        ("Publish.", [place(("Publish.", 0.95))], True),
        ("Publish.", [place(("Publish.", 0.7))], False),
        ("Go on.", [place(("Go on.", 0.95), ("No on.", 0.01))], True),
        ("Go on.", [place(("Go on.", 0.7), ("No on.", 0.25))], False),
        ("Now.", [place(("Now.", 0.99))], False),
        ("I am going to show you how.", [place(("I am going to show you how.", 0.3))], False),
    ],
)
def test_words_are_sure_by_the_chance_of_all_that_would_do_the_same(text, places, sure):
    assert is_sure(text, places, PROMPT) is sure


def test_a_rival_token_replaces_its_word_and_punctuation_is_no_rival():
    pieces = [" Appro", "ve", " it", ".", " appro", " No", ","]
    chances = [{0: 0.5, 4: 0.3, 5: 0.2}, {1: 1}, {2: 0.6, 6: 0.4}, {3: 0.5, 6: 0.5}]
    logits = [np.log([row.get(token, 1e-9) for token in range(len(pieces))]) for row in chances]

    found = scores([0, 1, 2, 3], logits, lambda tokens: "".join(pieces[token] for token in tokens))

    assert [{text: round(chance, 2) for text, chance in readings} for readings in found] == [
        {"Approve it.": 0.5, "approve it.": 0.3, "No it.": 0.2},
        {"Approve it.": 1},
        {"Approve it.": 0.6, "Approve, it.": 0.4},
    ]


@pytest.mark.whisper
async def test_clear_answers_commands_and_notes_are_sure(speech_with):
    speech = speech_with()
    for name, kind, choice in [
        ("commands/Yes-john", Kind.ANSWER, ("yes",)),
        ("speech/go-ahead", Kind.ANSWER, ("yes",)),
        ("speech/hey-computer-yes", Kind.ANSWER, ("yes",)),
        ("speech/approve-without-reading", Kind.ANSWER, ("yes",)),
        ("speech/option-two", Kind.ANSWER, (ALWAYS,)),
        ("speech/no-use-a-temp-folder", Kind.ANSWER, ("no",)),
        ("speech/next", Kind.LOCAL, ()),
        ("commands/cmd00-ljspeech", Kind.SEND, ()),
    ]:
        heard = await uploaded(speech, load(f"{name}.flac"))
        intent = route(heard.text, PROMPT)
        assert (intent.kind, intent.choice) == (kind, choice), heard.text
        assert heard.sure and await weigh(speech, heard, OPTIONS, PROMPT) == heard, name


@pytest.mark.whisper
@pytest.mark.parametrize("hear", [uploaded, streamed])
async def test_a_no_in_loud_noise_is_a_refusal_or_is_not_acted_on(speech_with, hear):
    speech, misheard = speech_with(model="tiny"), 0
    for seed in range(16):
        background = noise(("pink", "rustle", "white", "hum")[seed % 4], seed=seed)
        voice = load(f"commands/No-{('john', 'ljspeech')[seed // 8]}.flac")
        heard = await hear(speech, in_noise(voice, background, snr=-2, seed=seed))
        misheard += bool(heard.text) and route(heard.text, PROMPT).choice != ("no",)
        for options, context in ((OPTIONS, PROMPT), ((), CLOSING_QUESTION)):
            weighed = await weigh(speech, heard, options, context)
            intent = route(weighed.text, PROMPT)
            assert not (weighed.text and weighed.sure) or (intent.choice, intent.text) == (("no",), None)
    assert misheard


class SureOfItself:
    """Whisper cannot be made to mishear a word on demand."""

    def __init__(self, text):
        self.text = text

    async def score(self, phrase, text, *, hinted=True):
        return [place((self.text, 0.95))]


@pytest.mark.parametrize(
    ("text", "snr", "sure"),
    [
        ("Yeah.", 0, False),
        ("Yeah, yeah.", 0, False),
        ("Always.", 0, False),
        ("Yes.", 0, True),
        ("No.", 0, True),
        ("Stop.", 0, True),
        ("Yeah.", 12, True),
        ("Always.", 12, True),
    ],
)
async def test_of_single_words_as_loud_as_the_noise_only_yes_approves(text, snr, sure):
    phrase = Phrase(in_noise(YES, noise("white"), snr), None, False)
    weighed = await weigh(
        SureOfItself(text), Transcript(text=text, seconds=2, timings={}, phrase=phrase), OPTIONS, PROMPT
    )
    assert (weighed.text, weighed.sure) == (text, sure)


@pytest.mark.whisper
async def test_a_no_is_a_no_whatever_approval_or_sentence_was_written_for_it(told):
    approvals = ["Yes.", "Yeah.", "Sure.", "Go ahead.", "Always.", "One.", "Option two.", "Tell yams yes."]
    others = ["Approve without reading.", "Send it.", "Delete it.", "I am going to take a picture of it."]
    for text in (*approvals, *others, "No, I will be right back."):
        weighed = await told(NO, text)
        assert (weighed.text, weighed.sure) == ("No.", True), text
    assert (await told(NO, "Yeah.", (), CLOSING_QUESTION)).text == "No."
    assert not (await told(load("speech/next.flac"), "Yes.")).sure


@pytest.mark.whisper
async def test_a_server_s_true_words_are_borne_out_and_its_long_notes_are_trusted(told):
    for samples, text in [
        (YES, "Yes."),
        (load("speech/go-ahead.flac"), "Go ahead."),
        (load("commands/cmd26-ljspeech.flac"), "Ask API gateway why the OAuth token expires early."),
    ]:
        weighed = await told(samples, text)
        assert (weighed.text, weighed.sure) == (text, True)


async def test_without_a_local_model_a_server_s_yes_is_unsure_and_its_no_stands(speech_with, respx_mock):
    speech = speech_with(remote=SERVER, model="no such model")
    for text, sure in (("Yes.", False), ("No.", True)):
        respx_mock.post(f"{SERVER.url}/audio/transcriptions").respond(json={"text": text})
        assert (await weigh(speech, await uploaded(speech, YES), OPTIONS, PROMPT)).sure is sure


@pytest.mark.whisper
@pytest.mark.parametrize("hear", [uploaded, streamed])
async def test_a_word_that_the_detector_missed_answers_only_an_open_question(speech_with, monkeypatch, hear):
    monkeypatch.setattr("gateway.speech.phrases.FIRST_PROOF", 1000)
    speech = speech_with(model="tiny")
    more = np.concatenate([YES, load("commands/Never_mind-john.flac")])
    for samples, text in ((YES, "Yes."), (NO, "No."), (load("speech/next.flac"), ""), (more, "")):
        heard = await hear(speech, samples)
        assert (await weigh(speech, heard, None, Context(tuple(FLEET)))).text == ""
        assert (await weigh(speech, heard, OPTIONS, PROMPT)).text == text


@pytest.mark.whisper
@pytest.mark.parametrize("model", ["tiny", "small"])
async def test_noise_answers_nothing(speech_with, model):
    speech = speech_with(model=model)
    for kind in NOISES:
        assert (await weigh(speech, await uploaded(speech, noise(kind, 2)), OPTIONS, PROMPT)).text == ""


@pytest.mark.whisper
@pytest.mark.parametrize("hear", [uploaded, streamed])
async def test_weighing_a_clear_yes_makes_whisper_do_nothing_again(speech_with, monkeypatch, hear):
    speech = speech_with(model="tiny", device="cpu")
    heard = await hear(speech, load("speech/go-ahead.flac"))
    monkeypatch.delattr(whisper.Whisper, "_encode")
    monkeypatch.delattr(whisper.Whisper, "_decode")
    assert (await weigh(speech, heard, OPTIONS, PROMPT)).sure
