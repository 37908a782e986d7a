"""The keyboard and the picture."""

import asyncio
import os
import sys
import termios
import tty
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import click
from rich.console import Console, Group
from rich.live import Live
from rich.panel import Panel
from rich.text import Text

from gateway.cli.options import harmless
from gateway.microphone.talker import ESCAPE, QUIETEST, Talker

END_OF_INPUT = "\x04"
METER_WIDTH = 30
REMARK_CHARACTERS = 240
_ARROWS = {"[C": "n", "[B": "n", "[D": "p", "[A": "p"}


@contextmanager
def keyboard(press: Callable[[str], None]) -> Iterator[None]:
    """Call `press` for each key, without waiting for Enter."""
    loop, stdin = asyncio.get_running_loop(), sys.stdin.fileno()

    def read() -> None:
        typed = ""
        with suppress(OSError):
            typed = os.read(stdin, 64).decode(errors="ignore")
        if not typed:
            loop.remove_reader(stdin)
        if typed.startswith(ESCAPE) and len(typed) > 1:
            typed = _ARROWS.get(typed[1:], "?")
        for key in typed.replace("\r\n", "\n") or END_OF_INPUT:
            press(key)

    with ExitStack() as stack:
        if os.isatty(stdin):
            stack.callback(termios.tcsetattr, stdin, termios.TCSADRAIN, termios.tcgetattr(stdin))
            tty.setcbreak(stdin)
        try:
            loop.add_reader(stdin, read)
        except OSError:  # /dev/null and files cannot be watched.
            press(END_OF_INPUT)
        stack.callback(loop.remove_reader, stdin)
        yield


@contextmanager
def display(talker: Talker) -> Iterator[Callable[[], None]]:
    """Gives a function to call after each change. Into a pipe, it prints changes line by line."""
    console = Console()
    if console.is_terminal:
        with Live(console=console, get_renderable=lambda: picture(talker), refresh_per_second=12):
            yield lambda: None
        return
    shown = ["", ""]

    def print_changes() -> None:
        for index, text in enumerate((talker.remark, "\n".join(talker.lines))):
            if text and text != shown[index]:
                click.echo(harmless(text))
            shown[index] = text

    yield print_changes


def picture(talker: Talker) -> Group:
    page, pages = talker.page
    hud = Text(harmless("\n".join(talker.lines)))
    lit = round(METER_WIDTH * min(1, 1 - talker.level / QUIETEST))
    resting = "listening" if talker.hands_free else "ready"
    meter = Text.assemble(
        (f"{'recording' if talker.sending else resting:<10}", "bold red" if talker.sending else "dim"),
        "[",
        ("#" * lit, "green"),
        " " * (METER_WIDTH - lit) + "]",
        ("  no signal: is the microphone muted?" if talker.muted else "", "yellow"),
    )
    talk = "say an agent's name or the wake phrase" if talker.hands_free else "space: start, stop"
    return Group(
        Panel(hud, title="murmux", subtitle=f"{page}/{pages}" if pages > 1 else None, width=84),
        meter,
        Text(harmless(talker.remark[-REMARK_CHARACTERS:])),
        Text(f"{talk}   esc: discard   n, p: page   q: quit", "dim"),
    )
