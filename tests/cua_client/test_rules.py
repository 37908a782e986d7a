"""The parts that need no driver."""

import msgspec
import pytest

from cua_client import ActionUncertain, Conduct, Cursor, Refused
from cua_client.readback import verdict
from cua_client.replies import Reply, refusal
from cua_client.views import Element, Window, choose_window

SAID = [{"type": "text", "text": "because"}]
REFUSED = {"status": "refused", "refusal": {"code": "x", "message": "because"}}


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ({"isError": True, "structuredContent": REFUSED}, "x"),
        ({"isError": False, "structuredContent": REFUSED}, "x"),
        ({"structuredContent": {"effect": "refused", "error": {"code": "x", "hint": "because"}}}, "x"),
        ({"isError": True, "structuredContent": {"code": "x"}, "content": SAID}, "x"),
        ({"isError": True, "content": SAID}, "driver_refused"),
    ],
)
def test_every_shape_of_refusal_is_a_failure_with_its_reason(reply, code):
    error = refusal(msgspec.convert(reply, Reply))
    assert (error.code, str(error)) == (code, "because")


def test_an_unverifiable_action_is_no_refusal():
    assert refusal(Reply(data={"effect": "unverifiable", "hint": "look"})) is None


def test_the_ladder_lasts_through_a_hand_off_and_ends_with_the_turn():
    conduct = Conduct()
    conduct.check_action()
    conduct.check_action(native=True, force=True)
    with pytest.raises(Refused, match="browser_navigate"):
        conduct.check_action(native=True)
    conduct.note_browser_call(succeeded=False)
    with pytest.raises(Refused, match=r"cannot do this.*force=true"):
        conduct.check_action(native=True)

    conduct.note_browser_call(succeeded=True)
    conduct.hand_off()
    with pytest.raises(Refused, match="paused"):
        conduct.check_look()
    conduct.take_back()
    with pytest.raises(Refused, match="observe again"):
        conduct.check_action(native=True, force=True)
    conduct.note_look()
    conduct.check_action(native=True)

    conduct.begin_turn()
    with pytest.raises(Refused, match="browser_navigate"):
        conduct.check_action(native=True)


def test_labels_are_short_ascii_distinct_and_pick_their_colour():
    names = ["yams", "文档", "测试", "a" * 40, "a" * 41, "api-2"]
    labels = [Cursor(name, "blue").label for name in names]
    assert labels[0] == "yams-9"
    assert len(set(labels)) == len(names)
    assert all(label.isascii() and len(label) <= 28 and label.endswith("-9") for label in labels)


def field(value):
    return [Element(ref="r", role="text", value=value)]


@pytest.mark.parametrize(
    ("text", "fields", "replace", "words"),
    [
        ("b\n  c", field("a b c"), False, "read them back"),
        ("", field(""), True, "read them back"),
        ("abc", field("•••"), False, "hides"),
        ("abc", [], False, "cannot be read back"),
        ("x" * 2000, field("x" * 1000), True, "too long"),
    ],
)
def test_reading_back_claims_only_what_it_saw(text, fields, replace, words):
    assert words in verdict(text, fields, replace=replace)


@pytest.mark.parametrize(
    ("text", "value", "replace"),
    [
        ("你好世界", "你好", False),
        ("b", "ab", True),
        ("abc", "", False),
        ("abc", "••", False),
        ("y", "x" * 1000, True),
    ],
)
def test_text_that_did_not_arrive_whole_is_a_failure(text, value, replace):
    with pytest.raises(ActionUncertain, match="not typed again"):
        verdict(text, field(value), replace=replace)


def test_a_window_is_never_guessed():
    windows = [
        Window(pid=1, id=n, app="Editor", title=title) for n, title in enumerate(["a.txt", "b.txt"], 7)
    ]
    assert [choose_window(windows, words).id for words in (None, "B.TXT", "8")] == [7, 8, 8]
    for words in ("editor", "mail"):
        with pytest.raises(Refused, match="Give the id"):
            choose_window(windows, words)
