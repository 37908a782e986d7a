"""Tokens, bad input, retries and the event stream, over HTTP."""

import io
import json
import wave
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.gateway import RECORDINGS, Gateway, start_practice_agents

CONTRACT = {
    "/health": "get",
    "/api/transcribe": "post",
    "/api/voice/ask": "post",
    "/api/agents": "get",
    "/api/agents/{name}/send": "post",
    "/api/agents/{name}/answer": "post",
    "/api/turns/{id}": "get",
    "/api/turns/{id}/cancel": "post",
    "/api/answer": "get",
    "/api/events": "get",
    "/api/tokens": "post",
}


def silence(seconds):
    with io.BytesIO() as file:
        with wave.open(file, "wb") as out:
            out.setparams((1, 2, 16_000, 0, "NONE", ""))
            out.writeframes(bytes(32_000 * seconds))
        return file.getvalue()


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


def operations(gateway):
    paths = gateway.get("/schema/openapi.json")["paths"]
    return [(method, path, spec) for path, methods in paths.items() for method, spec in methods.items()]


def test_the_schema_has_the_contracts_routes_and_both_forms_of_asking(practice):
    found = {(path, method): spec for method, path, spec in operations(practice)}

    assert set(CONTRACT.items()) <= found.keys()
    assert found["/api/voice/ask", "post"]["requestBody"]["content"].keys() >= {
        "application/json",
        "multipart/form-data",
    }


def test_the_schema_has_our_error_body_on_every_route_and_the_events_and_frames(practice):
    schemas = practice.get("/schema/openapi.json")["components"]["schemas"]
    errors = {path: str(spec["responses"]["default"]) for _, path, spec in operations(practice)}

    assert [path for path, error in errors.items() if "ErrorBody" not in error] == ["/api/voice/plain"]
    assert not any("400" in spec["responses"] for *_, spec in operations(practice))
    for union, tag in [("Event", "turn.ended"), ("ClientFrame", "start"), ("ServerFrame", "screen")]:
        assert tag in schemas[union]["discriminator"]["mapping"]
    # A route's type of the same name would take a frame's place among the components.
    for union in ("Event", "ClientFrame", "ServerFrame"):
        for tag, reference in schemas[union]["discriminator"]["mapping"].items():
            assert schemas[reference.rpartition("/")[2]]["properties"]["type"] == {"enum": [tag]}


def test_a_token_reaches_only_its_own_routes_until_it_is_revoked(practice):
    agent, device = practice.post("/api/tokens", agent="yams"), practice.post("/api/tokens", device="phone")

    def status(issued, path):
        return practice.http.get(path, headers={"Authorization": f"Bearer {issued['token']}"}).status_code

    assert [status(agent, "/api/agents"), status(device, "/api/agents"), status(device, "/api/tokens")] == [
        403,
        200,
        403,
    ]
    assert not any(device["token"].encode() in file.read_bytes() for file in practice.data.glob("journal*"))
    with practice.socket(token=device["token"]) as client:
        practice.http.delete(f"/api/tokens/{device['id']}")
        client.expect(type="error", code="unauthorized")
    assert status(device, "/api/agents") == 401


@pytest.mark.parametrize(
    ("request_", "status", "words"),
    [
        ({"json": {"text": "  \n"}}, 400, "empty"),
        ({"json": {"text": "[glasses chat from G2]"}}, 400, "empty"),
        ({"json": {"text": "Tell yams \x1b[201~ ls"}}, 400, "control character"),
        ({"json": {"text": "a" * 32_001}}, 413, "32,000"),
        ({"json": {"text": 7}}, 400, "$.text"),
        ({"json": {"text": "hello", "id": "../x"}}, 400, "$.id"),
        ({"json": {}}, 400, "`text`"),
        ({"content": b"{"}, 400, "JSON"),
        ({"content": b'{"text": "\\ud800"}'}, 400, "JSON"),
        ({"content": b" " * (2**20 + 1)}, 413, "limit"),
        ({"content": b"x", "headers": {"Content-Type": "multipart/form-data"}}, 400, "boundary"),
        ({"files": {"audio": b""}}, 400, "empty"),
        ({"files": {"audio": b"not a recording" * 100}}, 400, "decod"),
        ({"files": {"sound": b"RIFF"}}, 400, "`audio`"),
    ],
)
def test_bad_input_is_refused_with_its_cause_and_makes_no_turn(practice, request_, status, words):
    before = practice.get("/api/turns")

    response = practice.http.post("/api/voice/ask", **request_)

    assert response.status_code == status
    assert words in response.json()["error"]["message"]
    assert practice.get("/api/turns") == before


def test_other_errors_have_the_same_shape(practice):
    http = practice.http

    assert refusal(http.get("/api/nothing")) == (404, "not_found")
    assert refusal(http.get("/api/turns/nothing")) == (404, "unknown_turn")
    assert refusal(http.put("/api/agents")) == (405, "method_not_allowed")
    assert refusal(http.get("/api/turns", params={"limit": 0})) == (400, "bad_request")
    assert refusal(http.get("/api/events", headers={"Last-Event-ID": "soon"})) == (400, "bad_request")
    assert refusal(http.post("/api/agents/yams/answer", json={"prompt_id": "old", "choice": "yes"})) == (
        409,
        "prompt_gone",
    )


def test_silence_ends_as_no_speech_and_is_not_routed(practice):
    turn = practice.speak(silence(3))

    assert (turn["outcome"], turn["transcript"], turn["agent"]) == ("no_speech", "", None)
    assert practice.http.post("/api/transcribe", files={"audio": silence(1)}).json()["text"] == ""


def test_audio_is_taken_whatever_its_part_is_called(practice):
    unnamed = {"audio": (None, (RECORDINGS / "out-of-milk.flac").read_bytes(), "text/plain")}

    assert "milk" in practice.http.post("/api/transcribe", files=unnamed).json()["text"]


def test_a_note_for_an_unknown_agent_is_refused_and_kept(practice):
    response = practice.http.post("/api/agents/yam/send", json={"text": "Deploy it.", "id": "stray"})

    assert refusal(response) == (404, "unknown_agent")
    assert "yams" in response.json()["error"]["message"]
    kept = practice.get("/api/turns/stray")
    assert (kept["outcome"], kept["transcript"], kept["delivered"]) == ("failed", "Deploy it.", False)


def test_one_id_sent_five_times_at_once_is_typed_once_and_other_content_conflicts(practice):
    with ThreadPoolExecutor(5) as pool:
        turns = list(pool.map(lambda _: practice.send("docs", "Count me once.", id="twin"), range(5)))

    assert turns == [turns[0]] * 5
    assert practice.tmux.screen(practice.panes["docs"]).count("Voice note") == 1
    for path, text in [
        ("/api/agents/docs/send", "Other words."),
        ("/api/agents/yams/send", "Count me once."),
    ]:
        assert refusal(practice.http.post(path, json={"text": text, "id": "twin"})) == (409, "id_reused")


def test_the_stream_resumes_after_the_last_event_id_and_goes_on_live(practice):
    practice.ask("Help.", id="before")
    first, *rest = practice.events(turn="before")
    received = []

    with practice.http.stream("GET", "/api/events", headers={"Last-Event-ID": str(first["seq"])}) as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        practice.ask("Mic test.", id="after")
        for line in stream.iter_lines():
            received += [json.loads(line[5:])] if line.startswith("data:") else []
            if received and (received[-1].get("turn"), received[-1]["type"]) == ("after", "turn.ended"):
                break

    assert received[: len(rest)] == rest
    assert [event["seq"] for event in received] == list(range(first["seq"] + 1, received[-1]["seq"] + 1))


def test_turns_are_listed_newest_first_a_page_at_a_time(practice):
    for number in range(3):
        practice.ask("Help.", id=f"page{number}")

    assert [turn["id"] for turn in practice.get("/api/turns", limit=2)] == ["page2", "page1"]
    assert practice.get("/api/turns", limit=1, before="page1")[0]["id"] == "page0"


def test_without_tmux_and_then_without_life_manager_the_note_is_kept_with_the_cause(tmux):
    with Gateway(tmux) as gateway:
        assert "tmux is not running" in str(gateway.get("/health")["problems"])
        assert httpx.get(f"{gateway.url}/health").json()["problems"] == {}
        assert refusal(gateway.http.post("/api/agents/yams/send", json={"text": "Hello."})) == (
            503,
            "no_tmux",
        )
        no_tmux = gateway.ask("We're out of milk.")

        start_practice_agents(tmux, "yams")
        gateway.agent("yams")
        no_default = gateway.ask("We're out of eggs.")

        assert "tmux is not running" in no_tmux["summary"]
        assert "window named life_manager" in no_default["summary"]
        assert [(turn["transcript"], turn["outcome"]) for turn in gateway.get("/api/turns")] == [
            ("We're out of eggs.", "failed"),
            ("We're out of milk.", "failed"),
            ("Hello.", "failed"),
        ]
        assert "make demo" in gateway.log.read_text()
