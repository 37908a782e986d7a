"""Starts the agents that are not running yet, each in a window of its own."""

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

import libtmux
from libtmux.exc import LibTmuxException
from msgspec import Struct

from relay.errors import LaunchFailed
from relay.names import spoken
from relay.processes import PS, ProcessTable
from relay.settings import RelaySettings

SESSION = "murmux"


class LaunchSpec(Struct, frozen=True, kw_only=True):
    name: str
    # A line for the user's shell.
    command: str
    directory: str | Path | None = None


class Launched(Struct, frozen=True, kw_only=True):
    name: str
    # False if it was running already.
    started: bool
    # The window, as `tmux attach -t` takes it.
    target: str

    def __str__(self) -> str:
        return f"{self.name}: {'started' if self.started else 'already running'} in {self.target}"


def launch(settings: RelaySettings, specs: Sequence[LaunchSpec]) -> list[Launched]:
    """Start each spec unless a window of its name runs a program. Blocks; nothing is ever typed."""
    if shutil.which("tmux") is None:
        raise LaunchFailed("tmux was not found: install it")
    folders = [Path(spec.directory or Path.home()).expanduser() for spec in specs]
    for spec, folder in zip(specs, folders, strict=True):
        if not folder.is_dir():
            raise LaunchFailed(f"{spec.name}: {folder} is not a folder: create it, or change `directory`")
    server = libtmux.Server(socket_path=Path(settings.socket).expanduser() if settings.socket else None)
    try:
        running = _running(server, settings.command_seconds)
        launched = []
        for spec, folder in zip(specs, folders, strict=True):
            known = running.get(spoken(spec.name))
            running[spoken(spec.name)] = target = known or _start(server, spec, folder)
            launched.append(Launched(name=spec.name, started=known is None, target=target))
    except (LibTmuxException, OSError, subprocess.SubprocessError) as error:
        raise LaunchFailed(f"tmux could not start the agents: {error}") from error
    return launched


def _running(server: libtmux.Server, timeout: float) -> dict[str, str]:
    """The windows in which something other than a shell runs, by spoken name."""
    # libtmux would wait for ever on a server that hangs.
    socket = ["-S", str(server.socket_path)] if server.socket_path else []
    if subprocess.run(["tmux", *socket, "has-session"], capture_output=True, timeout=timeout).returncode:
        return {}
    listing = subprocess.run(PS.split(), capture_output=True, timeout=timeout, check=True).stdout
    table = ProcessTable(listing.decode(errors="replace"))
    return {
        spoken(pane.window_name or ""): f"{pane.session_name}:{pane.window_index}"
        for pane in server.panes
        if table.runs_a_program(int(pane.pane_pid or 0))
    }


def _start(server: libtmux.Server, spec: LaunchSpec, folder: Path) -> str:
    # The shell that follows keeps an agent's last words, or the reason it did not start, on screen.
    command = f'{spec.command}\nexec "$SHELL"'
    # tmux expands formats in both.
    name, directory = spec.name.replace("#", "##"), str(folder).replace("#", "##")
    session = server.sessions.get(session_name=SESSION, default=None) if server.is_alive() else None
    if session:
        window = session.new_window(name, start_directory=directory, window_shell=command, attach=False)
    else:
        session = server.new_session(
            SESSION, window_name=name, start_directory=directory, window_command=command, x=120, y=50
        )
        window = session.active_window
    window.cmd("set-option", "-w", "allow-rename", "off")
    return f"{SESSION}:{window.window_index}"
