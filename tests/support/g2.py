"""Even Realities' G2 simulator, with a display and a microphone of its own."""

import contextlib
import io
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import httpx
import numpy as np
from PIL import Image

import hud
from tests.support.tmux import PATIENCE, wait_for

TOOLS = Path(__file__).parents[2] / ".tools" / "g2"
G2 = hud.PROFILES["g2"]
LINE = 27
PADDING = 4
STATUS_TOP = 9 * LINE + 9


class Simulator:
    def __init__(self, url):
        self._url = url
        # pytest's own folders are too long for a socket's path.
        self.folder = Path(tempfile.mkdtemp(prefix="g2", dir="/tmp"))
        self._processes = []
        self._http = httpx.Client(timeout=PATIENCE, trust_env=False)
        self._env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "XDG_RUNTIME_DIR": str(self.folder),
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            "NO_AT_BRIDGE": "1",
            "WEBKIT_DISABLE_COMPOSITING_MODE": "1",
        }

    def __enter__(self):
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def _start(self):
        programs = list(TOOLS.glob("node_modules/@evenrealities/sim-*/bin/evenhub-simulator"))
        assert programs, "the G2 simulator is not installed: run `make test-tools`"
        (self.folder / ".asoundrc").write_text("pcm.!default { type pulse }\n")
        sink = "module-null-sink sink_name=mic rate=16000 channels=1 norewinds=1"
        quiet = ("-n", "--daemonize=no", "--exit-idle-time=-1", "--disable-shm=true")
        self._spawn("pulseaudio", *quiet, "-L", "module-native-protocol-unix", "-L", sink)
        display = self.folder / "display"
        with display.open("w") as out:
            self._spawn("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x800x24", out=out)
        self._env["DISPLAY"] = ":" + wait_for(display.read_text, self.log).strip()
        wait_for(lambda: self._run("pactl", "set-default-source", "mic.monitor").returncode == 0, self.log)
        with socket.create_server(("127.0.0.1", 0)) as spare:
            port = spare.getsockname()[1]
        self._http.base_url = f"http://127.0.0.1:{port}"
        self._spawn(programs[0], self._url, "--automation-port", port)
        wait_for(self._answers, self.log)

    def _answers(self):
        with contextlib.suppress(httpx.TransportError):
            return self._http.get("/api/screenshot/glasses").is_success

    def _spawn(self, *command, out=None):
        with (self.folder / "log").open("a") as log:
            process = subprocess.Popen(
                list(map(str, command)),
                env=self._env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=out or log,
                stderr=log,
                start_new_session=True,
            )
        self._processes.append(process)

    def _run(self, *command, input=None):
        return subprocess.run(command, env=self._env, input=input, capture_output=True, timeout=PATIENCE)

    def __exit__(self, *_):
        self._http.close()
        for process in reversed(self._processes):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(5)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        shutil.rmtree(self.folder, ignore_errors=True)

    def log(self):
        return (self.folder / "log").read_text(errors="replace")[-3000:]

    def console(self):
        return [entry["message"] for entry in self._http.get("/api/console").json()["entries"]]

    def touch(self, action):
        self._http.post("/api/input", json={"action": action}).raise_for_status()

    def microphone_is_open(self):
        return bool(self._run("pactl", "list", "short", "source-outputs").stdout.strip())

    def say(self, pcm):
        """Returns when it has been played, with some silence around it."""
        raw = ("--raw", "--format=s16le", "--rate=16000", "--channels=1")
        self._run("paplay", "-d", "mic", *raw, input=bytes(9600) + pcm + bytes(16_000)).check_returncode()

    def picture(self, of="glasses"):
        return Image.open(io.BytesIO(self._http.get(f"/api/screenshot/{of}").content))

    def faults(self, screen):
        """How the lit pixels differ from the lines, each in its own row and no wider than measured."""
        lit = np.array(self.picture().getchannel("A")) > 0
        rows = [(PADDING + LINE * n, line) for n, line in enumerate([*screen["lines"], *[""] * 9][:9])]
        faults = ["more than nine lines"] * (len(screen["lines"]) > 9)
        for top, line in [*rows, (STATUS_TOP + PADDING, screen["status"])]:
            columns = np.flatnonzero(lit[top + 2 : top + LINE].any(axis=0))
            drawn = columns[-1] + 1 - PADDING if len(columns) else 0
            expected = G2.measure(line.rstrip())
            # The measure is an upper bound: kerning takes up to a fifth off it.
            if not (0.7 * expected - 6 <= drawn <= min(expected + 1, G2.width)) or bool(drawn) != bool(
                expected
            ):
                faults.append(f"{line!r} takes {drawn} pixels, not {expected}")
        return faults

    def wait_for_screen(self, screen):
        wait_for(lambda: not self.faults(screen), lambda: f"{self.faults(screen)} {self.console()[-5:]}")
        return screen
