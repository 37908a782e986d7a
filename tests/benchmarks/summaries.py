"""Facts kept by summaries, beside truncation: `python -m tests.benchmarks.summaries [--misses] [FILE ...]`.

Each line has `text` and `must`: a list of facts, each a list of phrases of which any one will do.
"""

import argparse
import json
import statistics
import time
from pathlib import Path

from hud import plain, summarise

SETS = sorted((Path(__file__).parents[1] / "data" / "replies").glob("*.jsonl"))
LIMIT = 300
# The baselines get the reply without its markup, so that they waste no characters on it.
METHODS = {
    "summarise": lambda text: summarise(text, LIMIT),
    f"first {LIMIT}": lambda text: " ".join(plain(text).split())[:LIMIT],
    f"last {LIMIT}": lambda text: " ".join(plain(text).split())[-LIMIT:],
}


def load(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8-sig").splitlines()]


def lost_facts(case, summary):
    return [fact for fact in case["must"] if not any(phrase.lower() in summary.lower() for phrase in fact)]


def share_kept(cases, method):
    lost = sum(len(lost_facts(case, method(case["text"]))) for case in cases)
    return 1 - lost / sum(len(case["must"]) for case in cases)


def median_ms(cases):
    times = []
    for case in cases:
        started = time.perf_counter()
        summarise(case["text"], LIMIT)
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=SETS)
    parser.add_argument("--misses", action="store_true", help="show the summaries that lost a fact")
    arguments = parser.parse_args()
    sets = {path.stem: load(path) for path in arguments.files}
    print(f"| Set | Replies | Facts | {' | '.join(METHODS)} | Median ms |")
    print("|---" * (len(METHODS) + 4) + "|")
    for name, cases in sets.items():
        shares = " | ".join(f"{share_kept(cases, method):.1%}" for method in METHODS.values())
        facts = sum(len(case["must"]) for case in cases)
        print(f"| {name} | {len(cases)} | {facts} | {shares} | {median_ms(cases):.1f} |")
    for case in (case for cases in sets.values() for case in cases if arguments.misses):
        summary = summarise(case["text"], LIMIT)
        if lost := lost_facts(case, summary):
            print(f"\n{case.get('id', '')}: {summary}\n  lost: {lost}")


if __name__ == "__main__":
    main()
