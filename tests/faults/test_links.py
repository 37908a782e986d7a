"""tmux restarts, an SSH link drops, a client stops reading, and a cancel meets a delivery."""

import json
import socket

import pytest
from websockets.client import ClientProtocol
from websockets.uri import parse_uri

from tests.faults.rig import DRAFT, after_pastes, box, drafting, ended, gateway_for_fakes, wait_for_box
from tests.support.gateway import TOKEN
from tests.support.mcp import Agent
from tests.support.sshd import Sshd
from tests.support.tmux import TmuxServer, wait_for


@pytest.fixture(scope="module")
def far():
    with TmuxServer() as tmux, Sshd(tmux.folder) as sshd:
        tmux.window("shell")
        tmux.sshd = sshd
        yield tmux


@pytest.fixture(scope="module")
def gateway(far):
    host = far.sshd.host(far.socket)
    fields = {key: getattr(host, key) for key in ("ssh", "port", "identity", "options", "socket")}
    config = "[hosts.far]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in fields.items())
    with TmuxServer() as tmux, gateway_for_fakes(tmux, config) as gateway:
        gateway.tmux = tmux
        yield gateway


def at_three_stages(gateway, tmux, prefix):
    """A note that is held, one that is half pasted and one that is being answered."""
    orders = {"held": {"thinking": True}, "typing": after_pastes(1, deaf=True), "watched": {"reply": None}}
    fakes = {stage: drafting(tmux, f"{prefix}-{stage}", **each) for stage, each in orders.items()}
    for stage in fakes:
        name = f"{prefix}-{stage}"
        gateway.agent(name, state="thinking" if stage == "held" else "idle")
        gateway.send(name, "Run the tests.", wait=None, id=name)
    wait_for(lambda: gateway.get(f"/api/turns/{prefix}-held")["summary"])
    wait_for(lambda: "Voice note" in box(fakes["typing"]), fakes["typing"].screen)
    gateway.turn({"id": f"{prefix}-watched"}, state="watching")
    return fakes


def test_a_restart_of_tmux_ends_every_turn_and_the_new_panes_get_nothing(gateway):
    old = at_three_stages(gateway, gateway.tmux, "near")

    gateway.tmux.stop()
    new = {stage: drafting(gateway.tmux, f"near-{stage}") for stage in old}
    turns = {stage: ended(gateway, f"near-{stage}") for stage in old}

    assert (turns["held"]["outcome"], "not sent" in turns["held"]["summary"]) == ("failed", True)
    assert turns["typing"]["outcome"] in ("failed", "uncertain")
    assert (turns["typing"]["draft"], "Your draft was" in turns["typing"]["summary"]) == (DRAFT, True)
    assert (turns["watched"]["outcome"], turns["watched"]["delivered"]) == ("failed", True)
    gateway.agent("near-held", state="idle")
    assert [fake.received for fake in new.values()] == ["", "", ""]
    assert gateway.send("near-held", "Are you back?")["outcome"] == "answered"


def test_mail_for_another_host_outlasts_a_restart(gateway, far):
    fake = drafting(far, "far-reader")
    gateway.agent("far-reader", state="idle", draft=DRAFT)
    Agent(gateway, "writer").call("message_agent", agent="far-reader", text="The schema changed.")

    gateway.kill()
    fake.order(box="")
    gateway.start()

    (end,) = wait_for(lambda: gateway.events(type="mail.ended"), fake.screen)
    assert end["outcome"] == "delivered"


def test_a_dropped_link_loses_no_note_and_no_draft(gateway, far):
    fakes = at_three_stages(gateway, far, "far")

    far.sshd.stop()
    gateway.agent("far-held", state="unknown")
    cut_off = ended(gateway, "far-typing")
    fakes["typing"].order(deaf=False)
    fakes["held"].order(finish="Earlier work.")
    fakes["watched"].order(finish="Done out of sight.")
    far.sshd.start()

    assert (cut_off["outcome"], cut_off["draft"]) == ("uncertain", DRAFT)
    assert ended(gateway, "far-held")["outcome"] == "answered"
    assert ended(gateway, "far-watched")["reply"] == "Done out of sight."
    for fake in fakes.values():
        wait_for_box(fake, DRAFT)
    assert [len(fake.logged("submitted")) for fake in fakes.values()] == [1, 0, 1]


def test_a_note_cancelled_behind_a_dialog_is_never_submitted(gateway):
    fake = drafting(gateway.tmux, "racing", **after_pastes(1, dialog="rm -r build"))
    gateway.agent("racing", state="idle")
    gateway.send("racing", "Delete it all.", wait=None, id="racing")
    gateway.agent("racing", state="waiting")

    cancelled = gateway.post("/api/turns/racing/cancel")
    fake.order(dialog=None)

    assert (cancelled["outcome"], "Your draft was" in cancelled["summary"]) == ("cancelled", True)
    wait_for_box(fake, DRAFT)
    assert (fake.logged("submitted"), fake.logged("answered")) == ([], [])
    assert gateway.send("racing", "Carry on.")["outcome"] == "answered"


def deaf_client(gateway):
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
    connection.settimeout(60)
    connection.connect((gateway.http.base_url.host, gateway.http.base_url.port))
    return connection


def test_clients_that_stop_reading_hold_up_nobody(gateway):
    with deaf_client(gateway) as stream, deaf_client(gateway) as lens:
        host = gateway.url.removeprefix("http://")
        stream.sendall(
            f"GET /api/events HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {TOKEN}\r\n\r\n".encode()
        )
        assert stream.recv(12) == b"HTTP/1.1 200"
        protocol = ClientProtocol(parse_uri(f"ws://{host}/ws"))
        protocol.send_request(protocol.connect())
        lens.sendall(b"".join(protocol.data_to_send()))
        protocol.receive_data(lens.recv(4096))
        protocol.send_text(json.dumps({"type": "hello", "token": TOKEN, "profile": "g2"}).encode())
        lens.sendall(b"".join(protocol.data_to_send()))
        drafting(gateway.tmux, "heard")
        gateway.agent("heard", state="idle")

        # Seven megabytes of events, which is more than the sockets between us can hold.
        for _ in range(60):
            refused = gateway.http.post("/api/agents/nobody/send", json={"text": "\U0001d11e" * 30_000})
            assert refused.status_code == 404
        with gateway.socket(profile="g2") as other:
            assert gateway.send("heard", "Still there?")["outcome"] == "answered"
            other.screen("heard: now done")

        # The stream lagged and lost nothing.
        seen = bytearray()
        while b"heard: now done" not in seen[-(2**17) :]:
            seen += stream.recv(2**16) or pytest.fail("the stream was closed")
        assert seen.count(b'"type":"turn.accepted"') == 61

        # The socket is still not reading.
        gateway.stop()
        assert "timeout graceful shutdown" not in gateway.log.read_text()
        gateway.start()
