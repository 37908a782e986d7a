"""Many turns through one gateway: whether latency and memory stay level.

python -m tests.benchmarks.load [--turns 10000] [--panes 100] [--devices 20]

The gateway, tmux, Whisper `small` and the memory model are real. The agents are fakes that answer at once.
Every device holds a WebSocket with G2 screens and hears every event. They speak in rotation, to the panes in
rotation, with a few turns always under way. One turn in 500 is spoken; the others come as text.
A fixed piece of work is timed throughout, and latency is judged against it, since a machine's speed drifts.
"""

import argparse
import asyncio
import contextlib
import json
import os
import random
import statistics
import sys
import time

import psutil
from websockets.asyncio.client import connect

from gateway.speech.audio import to_pcm
from tests.faults.rig import PROFILE
from tests.support import sound
from tests.support.fakes import Fake
from tests.support.gateway import TOKEN, Gateway
from tests.support.tmux import TmuxServer, wait_for

COLOURS = ("amber", "black", "coral", "green", "indigo", "lilac", "maroon", "purple", "silver", "yellow")
ANIMALS = ("badger", "camel", "dolphin", "falcon", "hamster", "lizard", "monkey", "otter", "penguin", "tiger")
CHORES = ("rerun the tests", "explain the failing migration", "update the changelog", "check the Redis cache")
ENDINGS = ('{"type":"turn.ended"', '{"type":"error"')
SPOKEN_EVERY = 500
MAX_MEGABYTES = 1300
# The last turns may take this many times the first ones' latency and memory.
LEVEL = (1.25, 1.05)


class Device:
    def __init__(self, connection):
        self.connection = connection
        self.waiting = {}

    async def listen(self):
        async for text in self.connection:
            # Twenty devices share this process, which must leave the cores to the gateway.
            if self.waiting and (text.startswith(ENDINGS) or '"awaiting":"agent"' in text):
                frame = json.loads(text)
                if ended := self.waiting.pop(frame.get("turn"), None):
                    ended.set_result(frame)

    async def say(self, turn, words):
        """Milliseconds until the turn's end is back, and its outcome."""
        ended = self.waiting[turn] = asyncio.get_running_loop().create_future()
        began = time.perf_counter()
        if isinstance(words, str):
            await self.connection.send(json.dumps({"type": "text", "id": turn, "text": words}))
        else:
            for frame in (json.dumps({"type": "start", "id": turn, "rate": 16000}), words, '{"type":"stop"}'):
                await self.connection.send(frame)
        frame = await asyncio.wait_for(ended, 120)
        outcome = "answered" if frame.get("outcome") == "answered" else str(frame)
        return 1000 * (time.perf_counter() - began), outcome


def yardstick():
    """Milliseconds of CPU for a fixed piece of work."""
    began = time.thread_time()
    sorted(json.dumps({"number": number}) for number in range(1000))
    return 1000 * (time.thread_time() - began)


async def drive(gateway, names, options):
    process, rng = psutil.Process(gateway.process.pid), random.Random(0)
    spoken = to_pcm(sound.load("speech/out-of-milk.flac"))
    async with contextlib.AsyncExitStack() as stack:
        devices = []
        for number in range(options.devices):
            url = gateway.url.replace("http", "ws") + "/ws"
            connection = await stack.enter_async_context(connect(url, proxy=None, ping_interval=None))
            hello = {"type": "hello", "token": TOKEN, "profile": "g2", "device": f"device-{number}"}
            await connection.send(json.dumps(hello))
            devices.append(Device(connection))
            stack.callback(asyncio.create_task(devices[-1].listen()).cancel)
        _, outcome = await devices[0].say("warm-up", spoken)
        assert outcome == "answered", outcome
        room = asyncio.Semaphore(options.at_once)
        turns, samples = [], {}
        for number in range(options.turns):
            await room.acquire()
            words = f"Tell {names[number % len(names)]} to {rng.choice(CHORES)}, take {number}."
            words = spoken if number % SPOKEN_EVERY == SPOKEN_EVERY // 2 else words
            turns.append(asyncio.create_task(devices[number % len(devices)].say(f"load-{number}", words)))
            turns[-1].add_done_callback(lambda _: room.release())
            if number % 50 == 49:
                cpu = sum(process.cpu_times()[:2])
                samples[number] = (gateway.megabytes(), cpu, time.perf_counter(), yardstick())
        return await asyncio.gather(*turns), samples


def row(span, results, samples):
    times = [results[number][0] for number in span]
    taken = [sample for number, sample in samples.items() if number in span]
    (_, cpu, began, _), (_, cpu_end, end, _) = taken[0], taken[-1]
    count = 50 * (len(taken) - 1)
    median, resident = statistics.median(times), max(sample[0] for sample in taken)
    latency = f"{median:.0f} | {statistics.quantiles(times, n=20)[-1]:.0f}"
    pace = f"{count / (end - began):.1f} | {1000 * (cpu_end - cpu) / count:.1f}"
    relative = median / statistics.mean(sample[3] for sample in taken)
    print(f"| {span.start + 1:,} to {span.stop:,} | {latency} | {relative:.0f} | {pace} | {resident:.0f} |")
    return relative, resident


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--turns", type=int, default=10_000, help="at least 200")
    parser.add_argument("--panes", type=int, default=100, choices=range(1, 101), metavar="1..100")
    parser.add_argument("--devices", type=int, default=20)
    parser.add_argument("--at-once", type=int, default=6, help="turns under way")
    options = parser.parse_args()
    names = ["life_manager", *(f"{colour} {animal}" for colour in COLOURS for animal in ANIMALS)][
        : options.panes
    ]
    with TmuxServer() as tmux:
        for name in names:
            Fake(tmux, name.replace(" ", "-"), template="exec {}", wait=False, height=30)
        gateway = Gateway(tmux, '[speech]\nmodel = "small"\n[memory]\n')
        (gateway.folder / "murmux" / "profiles" / "fake.toml").write_text(PROFILE.replace("= 60", "= 700"))
        with contextlib.ExitStack() as stack:
            stack.callback(gateway.stop)
            gateway.start()
            labelled = sound.DATA / "recall" / "tuned-on-40-memories.json"
            for memory in json.loads(labelled.read_text())["memories"]:
                gateway.post("/api/memories", text=memory["text"], scope="shared")
            wait_for(lambda: gateway.get("/api/memories/status")["ready"], "the memory model", 600)
            wait_for(lambda: [a["state"] for a in gateway.get("/api/agents")] == ["idle"] * len(names))
            results, samples = asyncio.run(drive(gateway, names, options))
    size = min(1000, options.turns // 2)
    print("| Turns | To answer, p50 ms | p95 | p50 in yardsticks | Turns a second | CPU ms a turn | MB |")
    print("|---|---|---|---|---|---|---|")
    spans = (range(start, start + size) for start in range(0, options.turns - size + 1, size))
    first, *_, last = (row(span, results, samples) for span in spans)
    peak = max(sample[0] for sample in samples.values())
    lost = [outcome for _, outcome in results if outcome != "answered"]
    level = all(late <= early * slack for early, late, slack in zip(first, last, LEVEL, strict=True))
    print(
        f"\n{options.turns:,} turns, {len(lost)} not answered{f', such as {lost[0]}' if lost else ''};"
        f" {options.panes} panes, {options.devices} devices. Level: {'yes' if level else 'no'}."
        f" Peak {peak:.0f} MB, against {MAX_MEGABYTES}."
        f" {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}."
    )
    return int(bool(lost) or not level or peak > MAX_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
