"""The commands against a scripted server that answers as a later release, or a stranger, would."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from gateway.cli import main, watch
from gateway.client.http import Connection

AT = "2026-01-02T03:04:05Z"
TURN = {"id": "n1", "state": "ended", "summary": "done", "created_at": AT, "state_since": AT, "new": [1]}
PHONE = {"id": "d1", "role": "device", "name": "phone", "created_at": AT, "new": [1]}


@pytest.fixture
def answered():
    """Runs a command whose every request gets this body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(server.body.encode())

        do_POST = do_GET

    def run(body, *args):
        server.body = body
        env = {"MURMUX_URL": f"http://127.0.0.1:{server.server_port}", "MURMUX_TOKEN": "secret"}
        return CliRunner().invoke(main, args, env=env)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield run
        server.shutdown()


def test_json_output_keeps_the_fields_of_a_later_release(answered):
    holders = json.dumps([PHONE | {"role": "agent"}, PHONE])

    assert json.loads(answered(json.dumps(TURN), "say", "--json", "hello").stdout) == TURN
    assert json.loads(answered(holders, "devices", "--json").stdout) == [PHONE]
    assert answered(holders, "devices").stdout.split()[3:5] == ["d1", "phone"]


@pytest.mark.parametrize(("body", "cause"), [("{}", "same release"), ("<html>", "is that a murmux gateway?")])
def test_a_reply_that_cannot_be_read_is_named(answered, body, cause):
    done = answered(body, "say", "hello")

    assert (done.exit_code, cause in done.stderr) == (1, True)


def test_watch_skips_an_event_of_a_later_release(answered, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    events = [{"type": "new", "seq": 1}, {"type": "alert", "seq": 2, "at": AT, "kind": "done", "text": "ok"}]
    stream = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
    monkeypatch.setattr(watch, "time", SimpleNamespace(sleep=interrupt))
    monkeypatch.setattr(Connection, "request", lambda *_: None)

    assert answered(stream, "watch").stdout.split()[1:] == ["ok"]
    assert [json.loads(line) for line in answered(stream, "watch", "--json").stdout.splitlines()] == events
