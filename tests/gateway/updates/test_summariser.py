import asyncio
import json

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hud
from gateway.lens.wording import Wording
from gateway.settings.tables import SummarySettings
from gateway.updates.summariser import Summariser

URL = "http://127.0.0.1:9/v1"
REPLY = (
    "I looked through the folder and read each of the files in it. " * 6 + "3 tests fail. Shall I fix them?"
)


async def summarise():
    summariser = Summariser(SummarySettings(url=URL, model="small", key="invented", budget_seconds=0.5))
    try:
        return await summariser.summarise(REPLY, 120)
    finally:
        await summariser.close()


def completion(text):
    return httpx.Response(200, json={"choices": [{"message": {"content": text}}]})


async def slow(_request):
    await asyncio.sleep(30)
    return completion("Too late?")


async def test_a_models_summary_is_used_and_folded(respx_mock):
    route = respx_mock.post(f"{URL}/chat/completions").mock(completion("**3 tests fail** – fix them?"))

    assert await summarise() == "3 tests fail - fix them?"
    assert json.loads(route.calls.last.request.content)["messages"][-1]["content"] == REPLY
    assert route.calls.last.request.headers["Authorization"] == "Bearer invented"


@pytest.mark.parametrize(
    "fault",
    [
        slow,
        httpx.ConnectError("refused"),
        [httpx.Response(500)],
        [httpx.Response(200, json={"choices": []})],
        [httpx.Response(200, text="<html>")],
        [completion("7 tests fail. Fix them?")],
        [completion("3 tests fail.")],
        [completion("Fix them? " * 40)],
    ],
    ids=["slow", "down", "error", "no choice", "no json", "invented figure", "lost question", "too long"],
)
async def test_a_model_that_fails_or_strays_falls_back_to_the_extract(respx_mock, fault):
    respx_mock.post(f"{URL}/chat/completions").mock(side_effect=fault)

    assert await summarise() == hud.summarise(REPLY, 120)


@given(
    st.text(min_size=1, max_size=30),
    st.text(max_size=800),
    st.none() | st.text(max_size=200),
    st.integers(40, 400),
)
def test_a_done_line_is_always_drawable_and_within_the_cap(agent, reply, detail, limit):
    wording = Wording(limit)

    line = wording.done(agent, hud.summarise(reply, wording.done_room(agent, detail)), detail)

    assert len(line) <= limit and line.isascii() and line.isprintable()


def test_a_running_shell_is_mentioned_without_costing_the_question():
    wording, detail = Wording(120), "1 shell still running"

    line = wording.done("yams", hud.summarise(REPLY, wording.done_room("yams", detail)), detail)

    assert line.endswith("Shall I fix them? (1 shell still running)")
