"""One tmux control-mode client: commands in, replies and notifications out."""

import asyncio
import contextlib
import re
import secrets
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from relay.errors import LinkLost, TmuxRefused

MAX_LINE = 8 << 20
_UNSAFE = re.compile(r"[^A-Za-z0-9 .,:_\-\u0080-\U0010ffff]")


def quote(word: str) -> str:
    r"""A word as tmux's parser must see it to leave it as it is.

    >>> print(quote("don't; $HOME\n"))
    "don\047t\073 \044HOME\012"
    """
    return '"' + _UNSAFE.sub(lambda match: f"\\{ord(match[0]):03o}", word) + '"'


def command_line(*commands: Sequence[str]) -> str:
    return " ; ".join(" ".join([name, *map(quote, words)]) for name, *words in commands)


@dataclass
class _Request:
    # A line answers with any number of blocks, so a marker is printed after it.
    marker: bytes
    done: asyncio.Future[list[str]]
    lines: list[bytes] = field(default_factory=list)
    error: bytes | None = None


class Control(asyncio.SubprocessProtocol):
    """`on_output` gets the id of a pane that printed; `on_notice` the words of any other notification."""

    def __init__(self, on_output: Callable[[str], None], on_notice: Callable[[list[str]], None]) -> None:
        self._on_output = on_output
        self._on_notice = on_notice
        self._transport: asyncio.SubprocessTransport | None = None
        self._requests: deque[_Request] = deque()
        self._rest = b""
        self._stderr = b""
        self._block: list[bytes] = []
        self._stamp: bytes | None = None
        self.session: str | None = None
        self.closed = False
        self.exited = asyncio.Event()

    @property
    def is_free(self) -> bool:
        return not self._requests

    async def start(self, argv: Sequence[str], env: dict[str, str]) -> None:
        # In a session of its own, so that Ctrl-C in the gateway's terminal cannot cut a delivery short.
        self._transport, _ = await asyncio.get_running_loop().subprocess_exec(
            lambda: self, *argv, env=env, start_new_session=True
        )

    async def run(self, line: str, timeout: float) -> list[str]:
        """The lines that the commands printed. After LinkLost they may or may not have run."""
        if self.closed or self._transport is None:
            raise LinkLost("the link to tmux is down")
        marker = secrets.token_hex(8)
        request = _Request(marker.encode(), asyncio.get_running_loop().create_future())
        self._requests.append(request)
        stdin = self._transport.get_pipe_transport(0)
        assert isinstance(stdin, asyncio.WriteTransport)
        stdin.write(f"{line}\ndisplay-message -p {marker}\n".encode())
        try:
            async with asyncio.timeout(timeout):
                return await request.done
        except TimeoutError:
            self.close(f"tmux did not answer within {timeout:g} s")
            raise LinkLost(f"tmux did not answer within {timeout:g} s") from None

    def close(self, reason: str = "the link to tmux was closed") -> None:
        if self.closed:
            return
        self.closed = True
        if self._transport:
            with contextlib.suppress(ProcessLookupError):
                self._transport.close()
        while self._requests:
            if not (done := self._requests.popleft().done).done():
                done.set_exception(LinkLost(reason))
        self._on_notice(["%exit"])

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self._stderr = (self._stderr + data)[-2000:]
            return
        *lines, self._rest = (self._rest + data).split(b"\n")
        if len(self._rest) > MAX_LINE:
            self.close("tmux sent a line that is too long")
        for line in lines:
            if self._stamp is not None:
                self._in_block(line)
            elif line.startswith(b"%output "):
                self._on_output(line[8 : line.find(b" ", 8)].decode(errors="replace"))
            elif line.startswith(b"%begin "):
                self._stamp, self._block = line[7:], []
            elif line.startswith(b"%"):
                self._notice(line.decode(errors="replace").split(" "))

    def process_exited(self) -> None:
        self.exited.set()
        # tmux passes our pipes to its server, which may hold them open. The delay is for a last error.
        asyncio.get_running_loop().call_later(0.02, self._ended)

    def _ended(self) -> None:
        said = self._stderr.decode(errors="replace").strip().splitlines()
        self.close(said[-1] if said else "the link to tmux was lost")

    def _notice(self, words: list[str]) -> None:
        if words[0] == "%session-changed" and len(words) > 1:
            self.session = words[1]
        if words[0] == "%exit":
            self._ended()
        else:
            self._on_notice(words)

    def _in_block(self, line: bytes) -> None:
        word, _, stamp = line.partition(b" ")
        if stamp != self._stamp or word not in (b"%end", b"%error"):
            self._block.append(line)
            return
        self._stamp = None
        # Blocks that end in 0 come from attaching, or from the user's hooks.
        if stamp.endswith(b" 0") or not self._requests:
            return
        request = self._requests[0]
        if word == b"%error":
            request.error = b" ".join(self._block)
        elif self._block != [request.marker]:
            request.lines += self._block
        elif not self._requests.popleft().done.done():
            if request.error is None:
                request.done.set_result([line.decode(errors="replace") for line in request.lines])
            else:
                request.done.set_exception(TmuxRefused(request.error.decode(errors="replace")))
