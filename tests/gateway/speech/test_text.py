import pytest

from gateway.speech.text import echoes, hint, join, repeats, speakable, tidy, without_loop


@pytest.mark.parametrize(
    ("name", "spoken"),
    [
        ("yams", "Yams"),
        ("life_manager", "life manager"),
        ("api-gateway", "API gateway"),
        ("frontend2", "frontend 2"),
        ("myApp", "my app"),
        ("café", "Café"),
        ("小明", "小明"),
        ("<|endoftext|>", "Endoftext"),
        ("***", ""),
    ],
)
def test_names_are_written_as_they_are_said(name, spoken):
    assert speakable(name) == spoken


def test_the_hint_holds_each_name_once_with_the_vocabulary_and_the_wake_phrase():
    text = hint(["yams", "Yams", "life_manager", "*"], ["Redis"], "hey computer", "en")
    assert text.startswith("We use Redis. Hey computer. My coding agents are Yams, life manager.")
    assert hint([], [], "", "en") == ""


def test_other_languages_get_no_english_sentence():
    assert hint(["yams"], ["Redis"], "hey computer", "de") == "Redis, Yams."
    assert hint(["yams"], [], "hallo Rechner", "de") == "hallo Rechner, Yams."


@pytest.mark.parametrize(
    "text",
    ["Send it. Send it.", "Stop Stop", "Switch the frontend to switch the", "Run it now. Run it", "好的好的"],
)
def test_repetition_is_noticed(text):
    assert repeats(text)


@pytest.mark.parametrize("text", ["No.", "Tell yams to tell para to stop.", "Fix it and then push it", ""])
def test_ordinary_speech_is_not_repetition(text):
    assert not repeats(text)


def test_a_loop_is_cut_at_its_first_turn():
    assert without_loop("Tell yams to stop. " + "Now. " * 20 + "No") == "Tell yams to stop. Now"
    assert (
        without_loop("Set it to 1000000 and hahaha. " + "Now. " * 20) == "Set it to 1000000 and hahaha. Now"
    )


def test_reciting_the_hint_is_noticed_but_naming_an_agent_is_not():
    told = hint(["yams", "life_manager", "para"], [], "", "en")
    assert echoes("Yams, life manager, Para.", told)
    assert not echoes("Life manager, ask Para.", told)
    assert echoes("Ask them what to do.", told)
    assert not echoes("Stop my cool web app.", hint(["my-cool-web-app"], [], "", "en"))


def test_a_transcript_holds_no_control_characters_and_is_never_only_punctuation():
    assert tidy(" Run\x1b it\n now\ufffd ") == "Run it now"
    assert tidy(" ... ") == ""


@pytest.mark.parametrize(
    ("before", "after", "whole"),
    [
        ("Open the log.", "Then stop.", "Open the log. Then stop."),
        ("Do not push.", "until I say so.", "Do not push until I say so."),
        ("Do not push...", "...until I say so.", "Do not push until I say so."),
        ("Go, go.", "Go.", "Go, go. Go."),
        ("请打开日志。", "然后停止。", "请打开日志。然后停止。"),
        ("", "Yes.", "Yes."),
    ],
)
def test_phrases_are_joined(before, after, whole):
    assert join(before, after) == whole


@pytest.mark.parametrize(
    ("before", "after", "whole"),
    [
        (
            "then run the whole test sweet.",
            "Un the whole test suite now.",
            "then run the whole test suite now.",
        ),
        (
            "open the log and find the",
            "Log and find the first error.",
            "open the log and find the first error.",
        ),
        ("请运行所有的测是", "行所有的测试。", "请运行所有的测试。"),
        ("the cat sat on a mat today", "Dogs bark at every passing van in the rain", None),
    ],
)
def test_overlapping_phrases_share_their_words_once(before, after, whole):
    assert join(before, after, overlapping=True) == (whole or f"{before} {after}")
