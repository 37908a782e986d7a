"""Routing accuracy on labelled utterances: `python -m tests.benchmarks.routing [--misses] [FILE ...]`.

Each line has `text`, `accept` (pairs of intent and agent, the best first) and optionally `agents`.
"""

import argparse
import json
import statistics
import time
from dataclasses import dataclass, field
from pathlib import Path

from gateway.routing import Context, route

SETS = sorted((Path(__file__).parents[1] / "data" / "routing").glob("*.jsonl"))
FLEET = ("yams", "life_manager", "api-gateway", "frontend2", "glasses", "para", "data_pipeline", "docs")


@dataclass
class Score:
    total: int = 0
    best: int = 0
    unacceptable: list = field(default_factory=list)
    second_best: list = field(default_factory=list)
    # A note or an interrupt for an agent that was not meant. The default agent is counted apart.
    wrong_agent: int = 0
    wrongly_default: int = 0
    seconds: list = field(default_factory=list)


def score(path):
    result = Score()
    for line in path.read_text(encoding="utf-8-sig").splitlines():
        case = json.loads(line)
        context = Context(tuple(case.get("agents", FLEET)))
        started = time.perf_counter()
        intent = route(case["text"], context)
        result.seconds.append(time.perf_counter() - started)
        # The labels do not say which agent a local command is for.
        got = [intent.kind.value, None if intent.kind == "local" else intent.agent]
        miss = f"{case['text']!r}: {got} ({intent.reason}), wanted {case['accept'][0]}"
        result.total += 1
        if got == case["accept"][0]:
            result.best += 1
        elif got in case["accept"]:
            result.second_best.append(miss)
        else:
            result.unacceptable.append(miss)
            if got[0] in ("send", "interrupt") and got[1] not in [agent for _, agent in case["accept"]]:
                result.wrongly_default += got == ["send", context.default]
                result.wrong_agent += got != ["send", context.default]
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=SETS)
    parser.add_argument("--misses", action="store_true", help="list what was not the best answer")
    arguments = parser.parse_args()
    scores = {path.stem: score(path) for path in arguments.files}
    print("| Set | Utterances | Acceptable | Best | To a wrong agent | Wrongly to the default | Median ms |")
    print("|---|---|---|---|---|---|---|")
    for name, result in scores.items():
        acceptable = 1 - len(result.unacceptable) / result.total
        print(
            f"| {name} | {result.total} | {acceptable:.1%} | {result.best / result.total:.1%} "
            f"| {result.wrong_agent} | {result.wrongly_default} "
            f"| {statistics.median(result.seconds) * 1000:.1f} |"
        )
    if arguments.misses:
        for result in scores.values():
            print(*(f"wrong   {miss}" for miss in result.unacceptable), sep="\n")
            print(*(f"second  {miss}" for miss in result.second_best), sep="\n")


if __name__ == "__main__":
    main()
