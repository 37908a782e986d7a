"""Runs one program to its end, or to a time limit."""

import asyncio
import contextlib
from collections.abc import Sequence

from relay.errors import LinkLost

_DYING_SECONDS = 1


class _Output(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.printed = {1: bytearray(), 2: bytearray()}
        self.ended = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.printed[fd] += data

    def connection_lost(self, exc: Exception | None) -> None:
        self.ended.set()


async def run_program(
    argv: Sequence[str], stdin: bytes, env: dict[str, str], seconds: float
) -> tuple[int, bytes, str]:
    """Its status, its output and the last lines of its errors."""
    try:
        transport, output = await asyncio.get_running_loop().subprocess_exec(
            _Output, *argv, env=env, start_new_session=True
        )
    except OSError as error:
        raise LinkLost(f"cannot run {argv[0]} ({error.strerror}): install it") from error
    try:
        pipe = transport.get_pipe_transport(0)
        assert isinstance(pipe, asyncio.WriteTransport)
        pipe.write(stdin)
        pipe.write_eof()
        async with asyncio.timeout(seconds):
            await output.ended.wait()
    except TimeoutError:
        raise LinkLost(f"{argv[0]} did not answer within {seconds:g} s") from None
    finally:
        # Killing it is not enough: tmux and ssh hand their pipes to a server, which may hold them open.
        transport.close()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_DYING_SECONDS):
                await output.ended.wait()
    lines = output.printed[2].decode(errors="replace").strip().splitlines()
    return transport.get_returncode() or 0, bytes(output.printed[1]), "\n".join(lines[-20:])
