"""How often recall puts the right memory first, and how often it speaks when it should not.

python -m tests.benchmarks.recall [FILE.json ...]
"""

import asyncio
import sys
import tempfile
from pathlib import Path

from tests.support.memories import PATIENT, RECALL_SETS, WORDS_ONLY, running, score


async def main(paths):
    print("| Set | Recall by | Right one first | Unrelated that get a memory | Wrong memories given |")
    print("|---|---|---|---|---|")
    for name, settings in (("words and meaning", PATIENT), ("words alone", WORDS_ONLY)):
        with tempfile.TemporaryDirectory() as folder:
            async with running(Path(folder), settings) as memories:
                for path in paths:
                    s = await score(memories, path)
                    print(
                        f"| {path.stem} | {name} | {s.first}/{s.queries} "
                        f"| {len(s.injected)}/{s.unrelated} | {s.wrong} |"
                    )


if __name__ == "__main__":
    asyncio.run(main([Path(name) for name in sys.argv[1:]] or sorted(RECALL_SETS.glob("*.json"))))
