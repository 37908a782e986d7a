"""Who gets in: every route, foreign hosts and origins, guessers, and too many connections."""

import re
import typing
from contextlib import ExitStack

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from gateway.access.guessing import MAX_GUESSES, Guesses
from gateway.api.app import SUBJECTS
from gateway.protocol.frames import ClientFrame
from gateway.server import MAX_FRAME_BYTES
from tests.support.gateway import Gateway, SocketClient
from tests.support.tmux import wait_for

# Files with no secret in them, and the two routes that a client without a token needs.
OPEN = {
    ("GET", "/health"),
    ("POST", "/api/pair"),
    *(
        ("GET", path)
        for path in ("/", "/meta", "/phone/1", "/sw.js", "/manifest.webmanifest", "/authority.crt")
    ),
    *(("GET", path) for path in ("/g2", "/g2/1")),
}
NOT_FOR_DEVICES = ("/api/tokens", "/api/pairing", "/api/addresses", "/api/agents/1/capture", "/mcp")
ROUTES = sorted(
    (method, re.sub(r"\{.*?\}", "1", path))
    for subject in SUBJECTS
    for handler in subject.ROUTES
    for path in handler.paths
    for method in getattr(handler, "http_methods", () if path == "/ws" else ["POST"])
)


def statuses(gateway, token, routes):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    with httpx.Client(base_url=gateway.url, headers=headers) as client:
        return {(method, path): client.request(method, path).status_code for method, path in routes}


@pytest.mark.parametrize("token", [None, "wrong"])
def test_no_route_works_without_a_token_from_loopback(practice, token):
    guarded = [*(route for route in ROUTES if route not in OPEN), ("GET", "/schema/openapi.json")]

    assert len(guarded) > 30
    assert statuses(practice, token, guarded) == dict.fromkeys(guarded, 401)
    assert statuses(practice, token, [("GET", "/api/turns/health")]) == {("GET", "/api/turns/health"): 401}


def test_an_agents_token_reaches_nothing_but_its_tools(practice):
    token = practice.post("/api/tokens", agent="yams")["token"]
    others = [route for route in ROUTES if route not in OPEN and route[1] != "/mcp"]

    assert statuses(practice, token, others) == dict.fromkeys(others, 403)
    with practice.socket(token=token) as client:
        assert client.hello["code"] == "forbidden"


def test_a_devices_token_makes_no_tokens_and_uses_no_agents_tools(practice):
    token = practice.post("/api/tokens", device="phone")["token"]
    owners = [route for route in ROUTES if route[1].startswith(NOT_FOR_DEVICES)]

    assert statuses(practice, token, owners) == dict.fromkeys(owners, 403)


@pytest.mark.parametrize(
    "frame", [kind.__struct_config__.tag for kind in typing.get_args(ClientFrame)] + [b"\0\0"]
)
def test_no_frame_works_before_the_hello(practice, frame):
    turns = practice.get("/api/turns")
    with connect(practice.url.replace("http", "ws") + "/ws", proxy=None) as connection:
        client = SocketClient(connection)
        connection.send(frame) if isinstance(frame, bytes) else client.send(
            frame, text="Hello.", token=practice.token
        )

        assert client.receive()["code"] == "unauthorized"
        with pytest.raises(ConnectionClosed):
            client.receive()
    assert practice.get("/api/turns") == turns


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:1", 200),
        ("[::1]:8471", 200),
        ("desk.tail1234.ts.net", 200),
        ("rebound.example.com", 421),
        ("localhost.example.com", 421),
        ("[", 421),
    ],
)
def test_a_public_name_that_nobody_configured_is_refused(practice, host, status):
    assert practice.http.get("/api/agents", headers={"Host": host}).status_code == status


def test_the_owners_token_does_not_work_from_a_foreign_page(practice):
    foreign = {"Origin": "https://pages.example.com"}
    device = {"Authorization": f"Bearer {practice.post('/api/tokens', device='g2')['token']}"}

    assert practice.http.get("/api/agents", headers=foreign).json()["error"]["code"] == "foreign_origin"
    assert practice.http.get("/api/agents", headers=foreign | device).is_success
    own = practice.http.get("/api/agents", headers={"Origin": practice.url})
    assert (own.status_code, own.headers["cache-control"]) == (200, "no-store")
    with connect(
        practice.url.replace("http", "ws") + "/ws", proxy=None, origin=foreign["Origin"]
    ) as connection:
        (client := SocketClient(connection)).send("hello", token=practice.token)
        assert client.receive()["code"] == "foreign_origin"


def test_guessing_is_cut_off_for_a_minute_but_never_locks_out_a_long_token():
    guesses = Guesses()
    assert all(guesses.allows("stale", right=False, now=0) for _ in range(100))
    assert all(guesses.allows(f"guess{number}", right=False, now=1) for number in range(MAX_GUESSES - 1))

    assert not guesses.allows("one more", right=False, now=2)
    assert not guesses.allows("short", right=True, now=2)
    assert guesses.allows("a" * 43, right=True, now=2)
    assert guesses.allows("short", right=True, now=62)


def test_each_limit_is_a_clear_refusal_and_the_gateway_goes_on(tmux):
    config = """
        server = { max_connections = 4, allowed_hosts = ["Murmux.example.org"] }
        [speech]
        model = "tiny"
        max_bytes = 2000
    """
    with Gateway(tmux, config) as gateway:
        assert gateway.http.get("/health", headers={"Host": "murmux.example.org:443"}).is_success
        assert gateway.http.post("/api/voice/ask", files={"audio": bytes(2**21)}).status_code == 413
        with gateway.socket() as client, pytest.raises(ConnectionClosed):
            client.connection.send(bytes(MAX_FRAME_BYTES + 1))
            client.expect(type="never")
        with ExitStack() as stack:
            for _ in range(4):
                stack.enter_context(gateway.socket())
            assert gateway.http.get("/api/agents").json()["error"]["code"] == "too_many_connections"
            with pytest.raises(InvalidStatus, match="503"):
                stack.enter_context(gateway.socket())
        wait_for(lambda: gateway.http.get("/api/agents").is_success)

        token = gateway.post("/api/tokens", device="phone")["token"]
        route = [("GET", "/api/agents")]
        tried = [statuses(gateway, f"guess{number}", route)[route[0]] for number in range(MAX_GUESSES + 1)]
        assert tried == [401] * MAX_GUESSES + [429]
        assert statuses(gateway, token, route)[route[0]] == 200
