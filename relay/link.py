"""The control-mode clients of one host. tmux reports output only for the session that a client is in."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence

from relay.control import Control, command_line
from relay.errors import LinkLost, TmuxRefused
from relay.machine import Machine

# Agents in further sessions are watched by the poll alone.
MAX_CLIENTS = 32


class HostLink:
    def __init__(
        self, machine: Machine, on_output: Callable[[str], None], on_change: Callable[[], None]
    ) -> None:
        self._machine = machine
        self._on_output = on_output
        self._on_change = on_change
        self._clients: list[Control] = []
        # Held while a window is stretched, since panes may share one.
        self.resizing = asyncio.Lock()

    @property
    def sessions(self) -> set[str | None]:
        return {client.session for client in self._clients if not client.closed}

    async def run(self, *commands: Sequence[str], session: str | None = None) -> list[str]:
        """Run commands in one go, through the client in `session` if there is one."""
        clients = [client for client in self._clients if not client.closed]
        if not clients:
            raise LinkLost("the link to tmux is down")
        client = next((client for client in clients if client.session == session), clients[0])
        return await client.run(command_line(*commands), self._machine.timeout)

    async def connect(self) -> None:
        if self.sessions:
            return
        sessions = (await self._machine.tmux("list-sessions", "-F", "#{session_id}")).split()
        if session := next((word for word in sessions if word.startswith("$")), None):
            await self._attach(session)
        else:
            raise LinkLost("tmux has no sessions: start your agents")

    async def cover(self, sessions: Sequence[str]) -> None:
        """Have one client in each of `sessions`, and no other but the last."""
        wanted = list(dict.fromkeys(sessions))[:MAX_CLIENTS]
        for session in wanted:
            if session not in self.sessions:
                with contextlib.suppress(LinkLost, TmuxRefused):
                    await self._attach(session)
        kept: dict[str | None, Control] = {}
        for client in self._clients:
            if client.session in wanted and not client.closed:
                kept.setdefault(client.session, client)
        for client in self._clients:
            if kept and client.is_free and client not in kept.values():
                client.close()
        self._clients = [client for client in self._clients if not client.closed]

    def close(self) -> None:
        for client in self._clients:
            client.close()
        self._clients = []

    async def aclose(self) -> None:
        clients = self._clients
        self.close()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(1):
                for client in clients:
                    await client.exited.wait()

    async def _attach(self, session: str) -> None:
        client = Control(self._on_output, self._notice)
        # -E leaves the session's environment alone; ignore-size leaves its windows' sizes.
        argv = self._machine.tmux_argv("-C", "attach-session", "-E", "-f", "ignore-size", "-t", session)
        try:
            await client.start(argv, self._machine.env)
            await client.run("display-message -p attached", self._machine.timeout)
        except BaseException as error:
            client.close()
            if isinstance(error, OSError):
                raise LinkLost(f"cannot run {argv[0]}: {error.strerror}") from error
            raise
        client.session = client.session or session
        self._clients.append(client)

    def _notice(self, words: list[str]) -> None:
        if words[0] == "%pane-mode-changed" and len(words) > 1:
            self._on_output(words[1])
        elif not words[0].startswith(("%paste-buffer", "%client-")):
            self._on_change()
