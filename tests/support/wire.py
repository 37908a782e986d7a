"""A TCP relay in front of a gateway, which sees the screens that pass and can be cut."""

import contextlib
import itertools
import json
import operator
import re
import socket
import struct
import threading

from tests.support.gateway import text_of
from tests.support.tmux import wait_for

_SCREEN = re.compile(r'\{"type":"screen"')


class Wire:
    def __init__(self, gateway):
        self._target = ("127.0.0.1", int(gateway.url.rpartition(":")[2]))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.up = True
        # The gateway's frames are dropped, so that only injected ones arrive.
        self.muted = False
        # The view that the client last said it had drawn.
        self.drawn = None
        self._ends = []
        self._client = None
        self._received = bytearray()
        self._sent = bytearray()
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                if not self.up:
                    near.close()
                    continue
                far = socket.create_connection(self._target)
                self._ends += [near, far]
                for ends in ((near, far, False), (far, near, True)):
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, sink, down):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                if down and data.startswith(b"HTTP/1.1 101"):
                    self._client, self._received, self._sent = sink, bytearray(), bytearray()
                    self.drawn = None
                # Before it is passed on: after that, the handshake's own request could pass for frames.
                if source is self._client:
                    self._overhear(data)
                if not (self.muted and sink is self._client):
                    sink.sendall(data)
                if sink is self._client:
                    self._received += data
            sink.shutdown(socket.SHUT_WR)

    def _overhear(self, data):
        sent = self._sent
        sent += data
        while len(sent) >= 6:
            extra = {126: 2, 127: 8}.get(sent[1] & 127, 0)
            size = int.from_bytes(sent[2 : 2 + extra]) if extra else sent[1] & 127
            start = 6 + extra
            if len(sent) < start + size:
                return
            if sent[0] == 0x81:
                mask = itertools.cycle(sent[start - 4 : start])
                frame = json.loads(bytes(map(operator.xor, sent[start : start + size], mask)))
                self.drawn = frame.get("view", self.drawn)
            del sent[: start + size]

    def latest(self):
        """The newest screen on the newest socket. A server's frames are not masked."""
        text = self._received.decode("latin-1")
        starts = [match.start() for match in _SCREEN.finditer(text)]
        with contextlib.suppress(IndexError, ValueError):
            return json.JSONDecoder().raw_decode(text, starts[-1])[0]
        return None

    def showing(self, words="", status=""):
        """The newest screen, once it has these words and the client has drawn it."""

        def found():
            screen = self.latest()
            wanted = screen and words in text_of(screen) and status in screen["status"]
            return wanted and screen["view"] == self.drawn and screen

        return wait_for(found, lambda: f"{words!r} and {status!r} in {self.latest()}")

    def inject(self, frame):
        data = json.dumps(frame).encode().ljust(126)
        self._client.sendall(struct.pack("!BBH", 0x81, 126, len(data)) + data)

    def cut(self):
        """Nothing gets through until `up` is set again."""
        self.up = False
        self._client, self._received = None, bytearray()
        while self._ends:
            with contextlib.suppress(OSError), self._ends.pop() as end:
                end.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.cut()
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
