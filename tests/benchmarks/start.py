"""From `murmux serve` to `ready`, with the models cached: python -m tests.benchmarks.start

There is no configuration file, so Whisper is `small` and memory is on, with nothing stored.
The baseline is a process that only imports faster-whisper and loads stock `small`.
"""

import os
import subprocess
import sys
import time
from statistics import median

from tests.support.gateway import Gateway
from tests.support.tmux import PATIENCE, TmuxServer

RUNS = 7
SETTLE_SECONDS = 3
STOCK = (sys.executable, "-c", "from tests.benchmarks.speech_baselines import stock; stock()")


def seconds_for(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def one_run(gateway):
    """Seconds for the baseline, the gateway and a client command; and megabytes."""
    stock = seconds_for(lambda: subprocess.run(STOCK, check=True, capture_output=True, timeout=10 * PATIENCE))
    try:
        ready = seconds_for(gateway.start)
        time.sleep(SETTLE_SECONDS)
        client = seconds_for(lambda: gateway.run("agents").check_returncode())
        resident = gateway.megabytes()
    finally:
        gateway.stop()
    return stock, ready, client, resident


def main():
    with TmuxServer() as tmux:
        gateway = Gateway(tmux, None, env={"PYTHONDONTWRITEBYTECODE": ""})
        # The first run fills the disk cache, and Python's own.
        runs = [one_run(gateway) for _ in range(RUNS + 1)][1:]
    *times, megabytes = zip(*runs, strict=True)
    print("| | Median | Longest | Against stock |\n|---|---|---|---|")
    rows = ("Loading stock faster-whisper", "`murmux serve` until ready", "`murmux agents`")
    for row, seconds in zip(rows, times, strict=True):
        usual = median(seconds)
        print(f"| {row} | {usual:.2f} s | {max(seconds):.2f} s | {usual / median(times[0]):.2f} |")
    print(f"\nResident memory with its child processes: {max(megabytes):.0f} MB.")
    print(f"{RUNS} runs; {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}.")


if __name__ == "__main__":
    main()
