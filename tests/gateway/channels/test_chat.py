"""OpenAI chat, from the official client and from a script of what the Even app is reported to send."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import httpx
import openai
import pytest

from gateway.channels.chat import TWIN_SECONDS
from gateway.settings.tables import Settings
from tests.support.gateway import Gateway, start_practice_agents
from tests.support.model import Step
from tests.support.tmux import PATIENCE, wait_for

pytestmark = pytest.mark.agents


def hey_even(gateway, token, words, path="/"):
    headers = {"Authorization": f"Bearer {token}", "x-openclaw-agent-id": "main"}
    body = {"model": "openclaw", "messages": [{"role": "user", "content": words}]}
    response = gateway.http.post(path, json=body, headers=headers)
    assert response.status_code == 200, response.text
    return response.json()


def twice(*arguments):
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: hey_even(*arguments), range(2))
    assert first == second
    return shown(first)


def shown(completion):
    return completion["choices"][0]["message"]["content"]


def official(desk, token=None):
    return openai.OpenAI(
        base_url=f"{desk.gateway.url}/v1",
        api_key=token or desk.token(),
        max_retries=0,
        timeout=2 * PATIENCE,
        http_client=openai.DefaultHttpxClient(trust_env=False),
    )


def test_twin_posts_type_once_and_the_same_words_later_type_again(desk):
    token, words = desk.token(), "Tell yams to count the twins"
    desk.model.script("There are two.", "Still two.")

    assert twice(desk.gateway, token, words) == "yams: now done. it said: There are two."
    assert len(desk.model.heard(words)) == 1
    time.sleep(TWIN_SECONDS)

    assert shown(hey_even(desk.gateway, token, words, "/v1/chat/completions")).endswith("Still two.")
    assert len(desk.model.heard(words)) == 2


def test_a_long_command_is_approved_only_after_its_last_page_and_the_outcome_follows(desk):
    token, (step, made) = desk.token(), desk.command(words=40)
    desk.model.script(step, "Made it.")

    def say(words):
        time.sleep(TWIN_SECONDS)
        return shown(hey_even(desk.gateway, token, words))

    assert "waiting for your input" in say("Tell yams to make the file")
    pages = [say("yes")]
    assert 'say "more" to its end first' in pages[0]
    while "No" not in pages[-1]:
        pages.append(say("more"))
    assert made.name in " ".join(pages)
    assert all(len(page) <= 350 for page in pages)
    assert not made.exists()

    assert say("yes") == 'yams: answered "Yes"\nyams: now done. it said: Made it.'
    assert made.exists()


@pytest.mark.parametrize("missed", ["hung up", "hung up on the stream", "spoke again"])
def test_a_prompt_in_a_reply_that_may_never_have_been_seen_is_not_approved(desk, missed):
    token, (step, made), words = desk.token(), desk.command(), "Tell yams to make the file"
    step.gate = desk.model.gate()
    desk.model.script(step)
    body = json.dumps({"messages": [{"role": "user", "content": words}], "stream": "stream" in missed})
    with closing(HTTPConnection(desk.gateway.url.removeprefix("http://"), timeout=PATIENCE)) as first:
        first.request("POST", "/", body, {"Authorization": f"Bearer {token}"})
        wait_for(lambda: desk.model.heard(words))
        if missed == "spoke again":
            hey_even(desk.gateway, token, "What is docs doing?")
            step.gate.set()
            assert made.name in first.getresponse().read().decode()
    step.gate.set()
    wait_for(lambda: any(turn["prompt"] for turn in desk.gateway.get("/api/turns", agent="yams")))

    assert "read this first" in shown(hey_even(desk.gateway, token, "yes"))
    assert not made.exists()


def test_a_held_note_shows_the_prompt_at_once_and_its_backticks_stay_visible(desk):
    desk.ask(Step(shell="touch `echo ticked`"))

    text = shown(hey_even(desk.gateway, desk.token(), "Tell yams to update the docs too"))

    assert text.startswith("yams: note held. waiting for your input")
    assert "touch 'echo ticked'" in text


def test_the_official_client_gets_the_same_answer_whole_and_streamed(desk):
    history = [{"role": "system", "content": "Be brief"}, {"role": "user", "content": "Tell yams hello"}]
    asked = {"role": "user", "content": [{"type": "text", "text": "Tell docs to fix the index"}]}
    request = {"model": "murmux", "messages": [*history, {"role": "assistant", "content": None}, asked]}
    with official(desk) as one, official(desk) as other:
        assert [model.id for model in one.models.list()] == ["murmux"]
        whole = one.chat.completions.create(**request)
        chunks = list(other.chat.completions.create(**request, stream=True))

    assert whole.object == "chat.completion"
    assert whole.choices[0].message.content.startswith("docs: now done. it said: Noted")
    assert (
        "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == whole.choices[0].message.content
    )
    assert [chunk.choices[0].finish_reason for chunk in chunks] == [None, None, "stop"]
    assert not desk.model.heard("Tell yams hello")


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    "messages",
    [
        [],
        [{"role": "system", "content": "hello"}],
        [{"role": "user", "content": "  "}],
        [{"role": "user", "content": "stop\x03"}],
        [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,"}}]}],
        "hello",
    ],
)
def test_what_cannot_be_relayed_is_refused_in_openais_shape(desk, messages, stream):
    response = desk.gateway.http.post("/", json={"messages": messages, "stream": stream})

    assert response.status_code == 400
    assert response.json()["error"]["type"] == "invalid_request_error"
    assert response.json()["error"]["message"]


def test_add_agent_prints_an_address_and_a_token_that_work(desk):
    printed = desk.gateway.run("g2", "add-agent", "--url", desk.gateway.url).stdout
    entry = dict(line.split() for line in printed.splitlines() if line.startswith("    "))

    assert "docs: idle" in shown(hey_even(desk.gateway, entry["Token"], "What is docs doing?", entry["URL"]))


def test_a_wrong_token_is_refused(desk):
    with official(desk, "wrong") as client, pytest.raises(openai.AuthenticationError):
        client.chat.completions.create(model="murmux", messages=[{"role": "user", "content": "hello"}])
    assert httpx.post(desk.gateway.url, json={}, trust_env=False).status_code == 401


def test_a_slow_agent_gets_still_working_in_time_and_terminal_mode_is_off(tmux):
    assert Settings().glasses.chat_seconds < 25
    start_practice_agents(tmux, "yams")
    # The practice agent spends 1.6 s on its tests.
    with Gateway(tmux, "[glasses]\nchat_seconds = 1\n") as gateway:
        gateway.agent("yams", state="idle")

        text = shown(hey_even(gateway, gateway.token, "Tell yams to run the tests"))

        assert "still working" in text.lower()
        wait_for(lambda: gateway.get("/api/turns")[0]["outcome"] == "answered")
        wait_for(lambda: "42" in shown(hey_even(gateway, gateway.token, "What is yams doing?")))
        assert gateway.http.get("/api/sessions").status_code == 404
        assert "Terminal Mode is off" in gateway.run("g2", "terminal", "--url", "https://box.example").stderr
