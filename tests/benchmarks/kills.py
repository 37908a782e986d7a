"""SIGKILL at every stage of a turn, many times: nothing typed twice, no draft lost, one true outcome.

python -m tests.benchmarks.kills [--kills 200] [--seed 0] [--lanes 2]

The gateway and tmux are real, with Whisper `tiny` and memory off. The agents are fakes that log what they
are sent, each with a draft. A kill follows one of a turn's events by a seeded delay. Two more notes are on
their way to other panes at that moment. The table counts each note by the stage that the journal held.
"""

import argparse
import os
import random
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

from tests.faults.rig import DRAFT, box, drafting, gateway_for_fakes, stored
from tests.support.gateway import RECORDINGS
from tests.support.tmux import TmuxServer, wait_for

SPOKEN = RECORDINGS.parent / "commands" / "cmd00-ljspeech.flac"
NAMES = ("yams", "para", "glasses")
STAGES = ("accepted", "transcribing", "routing", "queued", "delivering", "watching", "needs_input", "ended")
# The event that a kill follows, the longest delay in seconds, and what the agent is doing.
AIMS = (
    ("turn.accepted", 0.001, {}),
    ("turn.transcribing", 0.05, {}),
    ("turn.transcribed", 0, {}),
    ("turn.routed", 0.02, {"thinking": True}),
    *[("delivery.started", 0.12, {})] * 4,
    ("delivery.confirmed", 0.02, {"reply": None}),
    ("turn.waiting", 0.02, {"reply": None}),
)
FAULTS = ("Typed twice", "Draft lost", "No outcome, or two", "Untrue outcome")


def kill_once(gateway, fakes, number, rng):
    """The ids of the notes that were acknowledged, by agent."""
    event, delay, orders = AIMS[number % len(AIMS)]
    for name, fake in fakes.items():
        fake.order(reply=f"Reply {number} by {name}.", box=DRAFT)
    fakes["yams"].order(**orders)
    for name in fakes:
        gateway.agent(name, state="thinking" if name == "yams" and "thinking" in orders else "idle")
    ids = {name: f"{name}-{number}" for name in NAMES}
    with gateway.socket() as client:
        if "transcri" in event:
            gateway.speak(SPOKEN, 0, id=ids["yams"])
        for name in NAMES[1:]:
            gateway.send(name, f"Check build {number}.", wait=None, id=ids[name])
            time.sleep(rng.uniform(0, 0.03))
        if "transcri" not in event:
            client.send("text", text=f"Tell yams to check build {number}.", id=ids["yams"])
        if event == "turn.waiting":
            client.expect(type="delivery.confirmed", turn=ids["yams"])
            fakes["yams"].order(dialog="make clean")
            client.expect(type=event, turn=ids["yams"], awaiting="answer")
        elif event != "turn.transcribing":
            client.expect(type=event, turn=ids["yams"])
        time.sleep(rng.uniform(0, delay))
        gateway.kill()
    if orders:
        fakes["yams"].order(dialog=None, finish=f"Reply {number} by yams.", reply=f"Reply {number} by yams.")
    return ids


def faults_of(fake, turn, got, reply):
    try:
        wait_for(lambda: box(fake) == DRAFT, timeout=10)
    except AssertionError:
        yield "Draft lost"
    if len(got) > 1:
        yield "Typed twice"
    if turn["state"] != "ended":
        yield "No outcome, or two"
    elif turn["outcome"] == "answered":
        whole = len(got) == 1 and got[0].startswith("-- Voice") and got[0].endswith(f'"{turn["transcript"]}"')
        if not (whole and turn["reply"] == reply):
            yield "Untrue outcome"
    elif got and turn["outcome"] != "uncertain":
        yield "Untrue outcome"


def lane(numbers, seed):
    counts, stage_of = defaultdict(Counter), {}
    with TmuxServer() as tmux:
        fakes = {name: drafting(tmux, name) for name in NAMES}
        gateway = gateway_for_fakes(tmux)
        try:
            gateway.start()
            for number in numbers:
                before = {name: len(fake.logged("submitted")) for name, fake in fakes.items()}
                ids = kill_once(gateway, fakes, number, random.Random(f"{seed}/{number}"))
                stage_of = stored(gateway) | stage_of
                gateway.start(ready=False)
                for name, fake in fakes.items():
                    turn = gateway.get(f"/api/turns/{ids[name]}", wait=60)
                    if turn["state"] == "needs_input" and turn["prompt"]:
                        turn = gateway.turn(turn, state="ended")
                    got = fake.logged("submitted")[before[name] :]
                    faults = list(faults_of(fake, turn, got, f"Reply {number} by {name}."))
                    counts[stage_of[turn["id"]]].update(["Notes", turn["outcome"], *faults])
                    if faults:
                        print(f"kill {number}: {faults}: {turn}\n{got}\n{fake.screen()}", file=sys.stderr)
            for turn, endings in Counter(
                event["turn"] for event in gateway.events(type="turn.ended")
            ).items():
                counts[stage_of[turn]]["No outcome, or two"] += endings > 1
        finally:
            gateway.kill()
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--lanes", type=int, default=2, help="gateways side by side")
    options = parser.parse_args()
    began, share = time.monotonic(), -(-options.kills // options.lanes)
    shares = [range(options.kills)[at : at + share] for at in range(0, options.kills, share)]
    with ThreadPoolExecutor(options.lanes) as pool:
        lanes = list(pool.map(lambda numbers: lane(numbers, options.seed), shares))
    totals = {stage: sum((counts[stage] for counts in lanes), Counter()) for stage in STAGES}
    totals["all"] = sum(totals.values(), Counter())
    columns = ("Notes", "answered", "uncertain", "failed", *FAULTS)
    print(f"| Stage at the kill | {' | '.join(column.capitalize() for column in columns)} |")
    print("|---" * (len(columns) + 1) + "|")
    for stage, counts in totals.items():
        print(f"| {stage} | {' | '.join(str(counts[column]) for column in columns)} |")
    print(
        f"\n{options.kills} kills, seed {options.seed}, in {time.monotonic() - began:.0f} s;"
        f" {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}."
    )
    return int(any(totals["all"][fault] for fault in FAULTS))


if __name__ == "__main__":
    sys.exit(main())
