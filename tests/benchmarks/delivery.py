"""A note's way to a real agent's model and back, beside the shell-script playbook.

python -m tests.benchmarks.delivery [--notes N] [--agents claude codex gemini opencode]
"""

import argparse
import asyncio
import os
import re
import statistics
import sys
import time

from tests.support.agents import KINDS, start_agent
from tests.support.model import ScriptedModel, Step
from tests.support.relaying import Watching
from tests.support.tmux import TmuxServer

POLL = 12
THINKING = re.compile(r"· [↓↑] [0-9]")
TARGETS = (5, 20)


def note(number):
    return (
        "-- Voice note from Sam, relayed verbatim by the voice_interface agent"
        f' (interpret Whisper typos charitably): "Tell yams to rerun the tests, take {number}"'
    )


def playbook(real, text, reply):
    """Clear, type, Enter twice a second apart, once more if not thinking; then look every 12 s."""
    real.keys("C-u")
    real.keys("-l", "--", text)
    for _ in range(2):
        time.sleep(1)
        real.keys("Enter")
    if not THINKING.search(real.screen()):
        real.keys("Enter")
    for _ in range(5):
        time.sleep(POLL)
        if reply in real.screen():
            return
    raise AssertionError(f"the playbook got no answer:\n{real.screen()}")


async def timed(real, text, delay, carry):
    """Milliseconds from the call to the model's request, and from its last byte to the answer."""
    reply = f"All tests pass for {text.rpartition(', ')[2][:-1]}."
    real.model.script(Step(reply, delay=delay))
    start = time.monotonic()
    await carry(text, reply)
    end = time.monotonic()
    (request,) = real.model.heard(text)
    return (request.at - start) * 1000, (end - request.ended_at) * 1000


async def measure(kind, notes, baselines):
    with (
        TmuxServer() as tmux,
        ScriptedModel() as model,
        TmuxServer() as their_tmux,
        ScriptedModel() as theirs,
    ):
        real = start_agent(kind, tmux, model, "yams")
        other = start_agent(kind, their_tmux, theirs, "yams")
        async with Watching(tmux.socket) as relay:
            agent = await relay.agent("yams", blocked=None)

            async def murmux(text, reply):
                ending = await relay.ask(agent, text)
                assert ending.text == reply, ending

            async def script(text, reply):
                await asyncio.to_thread(playbook, other, text, reply)

            # An agent's first turn pays for its start-up.
            await timed(real, note("zero"), 0, murmux)
            async with Watching(their_tmux.socket) as warming:
                await warming.ask(await warming.agent("yams", blocked=None), note("zero"))

            async def ours():
                times = []
                for number in range(notes):
                    await asyncio.sleep(0.5)
                    times.append(await timed(real, note(number), 1 + 0.5 * number / notes, murmux))
                return times

            async def baseline():
                # Replies are spread evenly over the playbook's polling period.
                delays = [1 + POLL * (number + 0.5) / baselines for number in range(baselines)]
                return [
                    await timed(other, note(number), delay, script) for number, delay in enumerate(delays)
                ]

            return await asyncio.gather(ours(), baseline())


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--notes", type=int, default=15)
    parser.add_argument("--playbook-notes", type=int, default=3)
    options = parser.parse_args()
    print("| Agent | Stage | murmux p50 / max, ms | Playbook p50, ms | Times as fast | Target |")
    print("|---|---|---|---|---|---|")
    missed = False
    for kind in options.agents:
        ours, theirs = await measure(kind, options.notes, options.playbook_notes)
        for column, stage in enumerate(("note to model", "last byte to answer")):
            mine = [times[column] for times in ours]
            base = statistics.median(times[column] for times in theirs)
            ratio = base / statistics.median(mine)
            missed |= ratio < TARGETS[column]
            verdict = f"{TARGETS[column]}: {'met' if ratio >= TARGETS[column] else 'missed'}"
            figures = f"{statistics.median(mine):.0f} / {max(mine):.0f} | {base:.0f} | {ratio:.1f}"
            print(f"| {kind} | {stage} | {figures} | {verdict} |", flush=True)
    print(
        f"\n{options.notes} notes by murmux and {options.playbook_notes} by the playbook to each agent;",
        end=" ",
    )
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}.")
    return int(missed)


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
