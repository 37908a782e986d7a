"""Words that are sent twice, or late, because a link lost something."""

import time
from contextlib import ExitStack

import httpx2
import openai
import pytest

from gateway.channels.chat import TWIN_SECONDS
from gateway.lens.consent import REACTION
from tests.gateway.consent.clients import AddAgent, Halo, OpenAI, Talk, Terminal
from tests.gateway.consent.questions import Command, Forget
from tests.support.tmux import wait_for

pytestmark = [pytest.mark.agents, pytest.mark.whisper]


@pytest.fixture
def use(desk):
    with ExitStack() as stack:
        yield lambda client: client(desk, stack, None)


class Lossy(httpx2.HTTPTransport):
    """Each request arrives. `losses` responses do not, and `meanwhile` happens after each."""

    losses = 0

    def meanwhile(self):
        time.sleep(TWIN_SECONDS)

    def handle_request(self, request):
        response = super().handle_request(request)
        response.read()
        if not self.losses:
            return response
        self.losses -= 1
        self.meanwhile()
        raise httpx2.ReadError("the link dropped")


@pytest.fixture
def official(desk):
    """OpenAI's client with its own retries, as a function from words to the reply."""

    def say(words, **options):
        messages = [{"role": "user", "content": words}]
        return (
            client.chat.completions.create(model="murmux", messages=messages, **options)
            .choices[0]
            .message.content
        )

    say.link = Lossy()
    http = openai.DefaultHttpxClient(transport=say.link, trust_env=False)
    with openai.OpenAI(base_url=f"{desk.gateway.url}/v1", api_key=desk.token(), http_client=http) as client:
        yield say


def two_commands(desk):
    first, second = Command(desk), Command(desk)
    desk.model.script(first.step, second.step, "That is all.")
    return first, second


@pytest.mark.parametrize("kind", [Talk, Halo])
def test_a_yes_that_is_sent_again_is_still_for_the_prompt_that_was_shown(desk, use, kind):
    client, first, second = use(kind), Command(desk), Command(desk)
    first.put(client, second)
    client.look(first)

    with client.answering("yes"):
        client.wire.cut()
        second.replace(first, client)
        client.wire.up = True
        wait_for(lambda: client.wire.latest() and client.wire.drawn)
        time.sleep(2 * REACTION)

    assert desk.gateway.get("/api/turns")[0]["problem"]["code"] == "prompt_gone"
    assert not second.answered()


@pytest.mark.parametrize("losses", [1, 2])
def test_a_retried_yes_approves_one_command_and_brings_the_next(desk, official, losses):
    first, second = two_commands(desk)
    assert first.mark in official("Tell yams to go on")

    official.link.losses = losses
    reply = official("yes")

    second.prompt = desk.prompt()
    assert second.mark in reply and second.mark in second.prompt["detail"]
    assert not second.answered()
    time.sleep(TWIN_SECONDS)
    assert official("yes").endswith("That is all.")


def test_a_retried_note_is_typed_once_also_across_a_restart(desk, official):
    desk.model.script("Counted.", "Counted again.")
    official.link.losses = 2
    restarts = iter([lambda: None, lambda: (desk.gateway.stop(), desk.gateway.start())])
    official.link.meanwhile = lambda: next(restarts)()

    assert official("Tell yams to count the retries").endswith("Counted.")
    assert len(desk.model.heard("count the retries")) == 1


def test_an_idempotency_key_makes_one_note_however_late_it_is_sent_again(desk, official):
    def say(key):
        time.sleep(TWIN_SECONDS)
        return official("Tell yams to count the keys", extra_headers={"Idempotency-Key": key})

    desk.model.script("One.", "Two.")

    assert [say(key).split()[-1] for key in "aab"] == ["One.", "One.", "Two."]


def test_the_same_yes_again_from_a_client_that_says_nothing_is_asked_once_more(desk, use):
    app, (first, second) = use(AddAgent), two_commands(desk)
    assert first.mark in app.ask("Tell yams to go on")
    assert second.mark in app.ask("yes")
    second.prompt = desk.prompt()

    assert "read this first" in app.ask("yes")
    assert not second.answered()
    assert app.ask("yes").endswith("That is all.")


def test_a_reply_that_is_missing_from_the_history_was_not_seen(desk, use):
    chat, (first, second) = use(OpenAI), two_commands(desk)
    assert first.mark in chat.ask("Tell yams to go on")
    assert second.mark in chat.ask("yes")
    second.prompt = desk.prompt()
    del chat.history[-2:]

    assert "read this first" in chat.ask("go ahead")
    assert not second.answered()
    assert chat.ask("approve").endswith("That is all.")


def test_terminal_mode_shows_the_memory_that_it_asks_about_and_keeps_none_of_it(desk, use):
    terminal, question = use(Terminal), Forget(desk)
    question.put_before(None, terminal)
    assert f"{question.mark} is the staging host" in terminal.line

    assert terminal.ask("yes") == "Forgotten."
    assert question.mark not in str(terminal.messages(terminal.session("Any agent")))
