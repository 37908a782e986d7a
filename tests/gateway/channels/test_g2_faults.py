"""The G2 app on the real SDK in Chromium, with a fake Even app for what the simulator cannot do."""

import json
from functools import partial

import pytest

from gateway.speech.audio import to_pcm
from tests.support.browser import browser
from tests.support.sound import load
from tests.support.tmux import wait_for

pytestmark = [pytest.mark.agents, pytest.mark.whisper]

EVEN_APP = """
window.even = { body: "", status: "", stalled: false, kept: {} };
const draw = ({ containerName, content }) => (even[containerName] = content);
window.flutter_inappwebview = {
  async callHandler(_, message) {
    const { method, data } = JSON.parse(message);
    if (method === "createStartUpPageContainer") return 0;
    if (method === "getLocalStorage") return "";
    if (method === "setLocalStorage") even.kept[data.key] = data.value;
    if (even.stalled && method !== "audioControl") return false;
    if (method === "textContainerUpgrade") draw(data);
    if (method === "rebuildPageContainer") data.textObject.forEach(draw);
    return true;
  },
};
even.report = (type, jsonData) =>
  _listenEvenAppMessage({ type: "listen_even_app_data", method: "evenHubEvent", data: { type, jsonData } });

// Lets a test run the five-minute limit at once.
const plainTimeout = setTimeout;
window.setTimeout = (work, ms) => {
  if (ms >= 300000) even.runOut = work;
  return plainTimeout(work, ms);
};
"""
TAP, HOLD, RELEASE = {"eventSource": 1}, {"eventType": 9}, {"eventType": 10}


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    with browser(tmp_path_factory.mktemp("browser")) as running:
        yield running


@pytest.fixture
def app(desk, chromium):
    """Paired by typing, as a packed copy is."""
    with chromium.page() as page:
        page.add_init_script(EVEN_APP)
        page.goto(f"{desk.gateway.url}/g2")
        for code, state in (
            ("WRONG", "code is wrong"),
            (desk.gateway.post("/api/pairing")["code"], "Connected"),
        ):
            page.get_by_label("type its code").fill(code.lower())
            page.get_by_role("button", name="Pair").click()
            page.get_by_text(state).wait_for()
        assert page.evaluate("Object.keys(even.kept).length") == 1
        yield page


def see(app, words):
    app.wait_for_function("words => even.body.replaceAll('\\n', ' ').includes(words)", arg=words)


def touch(app, gesture):
    app.evaluate("gesture => even.report('sysEvent', gesture)", gesture)


def hold_and_say(app, recording):
    """In one call, since the gateway gives up on a microphone whose first audio is slow to come."""
    app.evaluate(
        """([hold, pcm]) => {
          even.report("sysEvent", hold);
          even.report("audioEvent", { audioPcm: JSON.parse(pcm) });
        }""",
        [HOLD, json.dumps(list(to_pcm(load(recording))))],
    )


def test_a_yes_while_the_radio_is_stalled_on_an_older_prompt_approves_nothing(desk, app):
    (first, made_first), (second, made_second) = desk.command(), desk.command()
    old = desk.ask(first, second)
    see(app, made_first.name)
    app.evaluate("even.stalled = true")
    desk.approve_elsewhere(old)
    new = desk.prompt(other_than=old)

    hold_and_say(app, "commands/Yes-john.flac")
    touch(app, RELEASE)
    turns = partial(desk.gateway.get, "/api/turns")

    refusal = wait_for(lambda: turns()[0]["problem"], turns)
    assert refusal["code"] in ("prompt_gone", "prompt_unseen")
    app.evaluate("even.stalled = false")
    see(app, made_second.name)
    assert (desk.prompt(), made_second.exists()) == (new, False)


def test_a_recording_whose_release_was_lost_is_sent_only_on_request(desk, app):
    latest = desk.gateway.get("/api/turns", limit=1)
    hold_and_say(app, "speech/out-of-milk.flac")
    app.evaluate("even.runOut()")
    see(app, "five minutes")
    assert desk.gateway.get("/api/turns", limit=1) == latest

    touch(app, TAP)

    see(app, "life_manager: now done")
    see(app, "milk")
