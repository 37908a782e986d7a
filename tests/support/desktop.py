"""A private X desktop with a browser, a text editor and pages on loopback, for the real Cua driver."""

import asyncio
import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import psutil

from cua_client import Refused
from tests.support.tmux import PATIENCE, wait_for

WIDTH, HEIGHT = 1280, 800
QUIET_BROWSER = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking"
    " --disable-component-update --disable-sync"
)

FORM = """<!doctype html><meta charset="utf-8"><title>Sign up</title>
<style>body {{ margin: 40px }} input, select, button {{ display: block; margin: 20px 0 }}</style>
<h1>Join the list</h1><p>We write once a month.</p><p>Cookie: {cookie}</p>
<form method="post" action="/submit">
<input name="name" aria-label="Name"><input name="code" aria-label="Code" maxlength="3">
<input name="secret" aria-label="Password" type="password">
<select name="size" aria-label="Size"><option>Small<option>Large</select><button>Send</button></form>
<button onclick="count()">Count</button><button onclick="confirm(1) && count()">Ask</button>
<a href="/other" target="_blank">Elsewhere</a>
<script>
function count() {{
  const request = new XMLHttpRequest();
  request.open("POST", "/count", false);
  request.send(`${{event.screenX}},${{event.screenY}}`);
}}
</script>"""


def ref(reading, title):
    """The reference of the first element whose role and name start like this."""
    found = re.search(rf"^\[(\S+)\] {re.escape(title)}", reading, re.MULTILINE)
    assert found, f"no {title} in {reading}"
    return found[1]


class Site(ThreadingHTTPServer):
    """A form. `posts` has what was sent; a POST does not return while `released` is cleared."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Pages)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.posts = []
        self.gets = []
        self.released = threading.Event()
        self.released.set()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def clicks(self):
        """Where on the screen the Count button was clicked."""
        return [tuple(map(float, body.split(","))) for path, body in self.posts if path == "/count"]

    def handle_error(self, request, client_address):
        """Browsers hang up whenever they like."""

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()


class _Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.gets.append(self.path)
        if self.path == "/slow":
            self.server.released.wait(PATIENCE)
        if self.path == "/other":
            self._send("<title>Other</title><h1>Another tab</h1>")
        elif self.path.startswith("/login/"):
            self._send("<title>In</title>", f"who={self.path[7:]}; Max-Age=86400; Path=/")
        else:
            self._send(FORM.format(cookie=self.headers.get("Cookie", "none")))

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.posts.append((self.path, body))
        self.server.released.wait(PATIENCE)
        self._send("<title>Thanks</title><h1>You are on the list</h1>")

    def _send(self, page, cookie=None):
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Cache-Control", "no-store")
        if cookie:
            self.send_header("Set-Cookie", cookie)
        self.end_headers()
        self.wfile.write(page.encode())

    def log_message(self, *_):
        pass


class Display:
    """Xvfb, a session bus, the accessibility bus and a window manager. `env` leads a driver to it."""

    def __init__(self):
        # pytest's own folders are too long for a socket's path.
        self.folder = Path(tempfile.mkdtemp(prefix="mxd", dir="/tmp"))
        self._children = []
        self.env = {
            "HOME": str(self.folder),
            "XDG_RUNTIME_DIR": str(self.folder),
            "XDG_DATA_HOME": str(self.folder / "share"),
            "XDG_STATE_HOME": str(self.folder / "state"),
            "XDG_CONFIG_HOME": str(self.folder / "config"),
            "XDG_CACHE_HOME": str(self.folder / "cache"),
            "XDG_SESSION_TYPE": "x11",
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={self.folder}/bus",
            "LANG": "C.UTF-8",
            "GSETTINGS_BACKEND": "memory",
            "CHROME_EXTRA_FLAGS": QUIET_BROWSER,
        }
        if os.geteuid() == 0:
            self.env["CUA_DRIVER_BROWSER_NO_SANDBOX"] = "1"

    def __enter__(self):
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def _start(self):
        screen = ("-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-fbdir", self.folder)
        server = self.spawn("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", *screen, piped=True)
        self.env["DISPLAY"] = f":{int(server.stdout.readline())}"
        address = self.env["DBUS_SESSION_BUS_ADDRESS"]
        bus = self.spawn("dbus-daemon", "--session", f"--address={address}", "--print-address", piped=True)
        assert bus.stdout.readline()
        # Asking for the accessibility bus starts it.
        ask = (
            "--session",
            "--print-reply",
            "--dest=org.a11y.Bus",
            "/org/a11y/bus",
            "org.a11y.Bus.GetAddress",
        )
        assert self.spawn("dbus-send", *ask).wait(PATIENCE) == 0
        self.spawn("openbox", "--startup", f"touch {self.folder}/managed")
        wait_for((self.folder / "managed").exists, "the window manager")

    def __exit__(self, *_):
        for process in self.processes():
            with contextlib.suppress(psutil.Error):
                process.send_signal(signal.SIGTERM if process.name() == "Xvfb" else signal.SIGKILL)
        for child in self._children:
            child.wait(PATIENCE)
            if child.stdout:
                child.stdout.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def spawn(self, *argv, piped=False):
        child = subprocess.Popen(
            list(map(str, argv)),
            env={"PATH": os.environ["PATH"], **self.env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE if piped else subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self._children.append(child)
        return child

    @contextlib.contextmanager
    def editor(self, name="note.txt", text=""):
        path = self.folder / name
        path.write_text(text)
        child = self.spawn("mousepad", "--disable-server", path)
        try:
            yield path
        finally:
            child.kill()
            child.wait(PATIENCE)

    def processes(self, name=None):
        """Those that run on this desktop, whoever started them. Chromium overwrites its environment."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if name in (None, process.name()) and (
                    f"{self.folder}/" in " ".join(process.cmdline())
                    or process.environ().get("XDG_RUNTIME_DIR") == str(self.folder)
                ):
                    found.append(process)
        return found

    def pixels(self):
        """The framebuffer as rows of RGB. Unlike the driver's screenshots, it has the cursor."""
        raw = (self.folder / "Xvfb_screen0").read_bytes()[-WIDTH * HEIGHT * 4 :]
        return np.frombuffer(raw, np.uint8).reshape(HEIGHT, WIDTH, 4)[:, :, 2::-1]

    def spots(self, colour):
        """The (x, y) of every pixel that is close to `#RRGGBB`."""
        wanted = np.frombuffer(bytes.fromhex(colour[1:]), np.uint8).astype(int)
        return np.argwhere(np.abs(self.pixels() - wanted).max(axis=2) <= 12)[:, ::-1]

    def has_cursor(self, colour, x, y):
        """Whether that colour is at this point, and nowhere else."""
        spots = self.spots(colour)
        return len(spots) >= 20 and np.abs(np.median(spots, axis=0) - (x, y)).max() < 40

    def toml(self):
        """`env` as the gateway's configuration has it."""
        return "[desktop.driver.env]\n" + "".join(f"{key} = {json.dumps(v)}\n" for key, v in self.env.items())


async def eventually(read, words):
    """The first result of `await read()` that has these words. Pages load in their own time."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            result = await read()
        except Refused as error:
            result = error
        else:
            if words in str(result):
                return result
        assert time.monotonic() < deadline, f"no {words!r} in {result}"
        await asyncio.sleep(0.1)
