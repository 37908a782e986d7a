"""Starts and ends the demo's private tmux server."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gateway.base.errors import Unavailable

HERE = Path(__file__).parent
PROFILES = HERE / "profiles"
RECORDING = HERE / "rerun-the-tests.flac"
AGENTS = ("yams", "life_manager", "docs")
TMUX_SECONDS = 20


def practice_command(name: str) -> list[str]:
    return [sys.executable, "-I", "-S", str(HERE / "practice_agent.py"), name]


@contextmanager
def practice_fleet() -> Iterator[Path]:
    """The socket of a tmux server with a window for each practice agent, in a folder of its own."""
    if shutil.which("tmux") is None:
        raise Unavailable("no_tmux", "tmux is not installed: install it, or run `make demo`, which does")
    # The system's temporary folder can be too long for a socket's path on macOS.
    with tempfile.TemporaryDirectory(prefix="murmux-demo-", dir="/tmp") as folder:
        socket = Path(folder) / "tmux"
        try:
            for number, name in enumerate(AGENTS):
                place = (
                    ["new-window", "-d"]
                    if number
                    else ["new-session", "-d", "-s", "practice", "-x", "100", "-y", "40"]
                )
                if complaint := _tmux(socket, *place, "-n", name, *practice_command(name)):
                    raise Unavailable("no_tmux", f"tmux could not start the practice agents: {complaint}")
            yield socket
        finally:
            _tmux(socket, "kill-server")


def _tmux(socket: Path, *words: str) -> str:
    """tmux's complaint, if it failed."""
    command = ["tmux", "-u", "-f", os.devnull, "-S", str(socket), *words]
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=TMUX_SECONDS
    )
    return (done.stderr.strip() or f"exit status {done.returncode}") if done.returncode else ""
