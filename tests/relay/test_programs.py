"""Running a program to its end, or to a time limit."""

import asyncio
import os
import signal

import psutil
import pytest

from relay.errors import LinkLost
from relay.programs import run_program
from tests.support.tmux import until


async def test_input_goes_in_and_the_status_and_both_outputs_come_back():
    large = b"x" * (1 << 20)
    ended = await run_program(["sh", "-c", "cat; echo sorry >&2; exit 3"], large, dict(os.environ), 10)
    assert ended == (3, large, "sorry")


async def test_a_program_may_leave_its_input_unread():
    assert await run_program(["true"], b"x" * (1 << 20), dict(os.environ), 10) == (0, b"", "")


async def test_a_missing_program_is_named():
    with pytest.raises(LinkLost, match="cannot run no-such-program"):
        await run_program(["no-such-program"], b"", dict(os.environ), 10)


async def test_a_tmux_that_hangs_leaves_no_pipe_or_process_behind(tmux):
    """The client hands its pipes to the server, which holds them open after the client has died."""
    tmux.window("yams", "sleep", "600")
    server, me = int(tmux.run("display-message", "-p", "#{pid}")), psutil.Process()
    files, children = me.num_fds(), me.children()
    os.kill(server, signal.SIGSTOP)
    try:
        with pytest.raises(LinkLost, match=r"tmux did not answer within 0\.3 s"):
            await run_program(tmux.argv("list-panes"), b"", dict(os.environ), 0.3)
        cancelled = asyncio.create_task(run_program(tmux.argv("list-panes"), b"", dict(os.environ), 60))
        await until(lambda: me.children() != children)
        await asyncio.sleep(0.3)
        cancelled.cancel()
        await asyncio.wait([cancelled])
        assert (me.num_fds(), me.children()) == (files, children)
    finally:
        os.kill(server, signal.SIGCONT)
