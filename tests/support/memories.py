"""A running memory store, and scoring it on labelled queries."""

import asyncio
import contextlib
import json
import time
from dataclasses import dataclass, field
from pathlib import Path

from memory import Memories, MemorySettings

RECALL_SETS = Path(__file__).parents[1] / "data" / "recall"
# On a loaded machine the usual wait would now and then leave a query without its vector.
PATIENT = MemorySettings(wait_ms=30_000)
WORDS_ONLY = MemorySettings(model="")


@contextlib.asynccontextmanager
async def running(folder, settings=PATIENT):
    memories = Memories(settings, folder)
    await memories.open()
    task = asyncio.create_task(memories.run())
    try:
        yield memories
    finally:
        task.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await task
        await memories.close()


async def status_when(memories, condition, seconds=100):
    deadline = time.monotonic() + seconds
    while not condition(status := await memories.status()):
        assert time.monotonic() < deadline, f"still waiting, with {status}"
        await asyncio.sleep(0.05)
    return status


async def caught_up(memories, seconds=100):
    return await status_when(memories, lambda s: s.ready and not s.remaining and not s.error, seconds)


def as_lines(texts, scope="shared"):
    return "".join(json.dumps({"text": text, "scope": scope}) + "\n" for text in texts).encode()


@dataclass
class Score:
    queries: int
    unrelated: int
    missed: list = field(default_factory=list)
    injected: list = field(default_factory=list)
    wrong: int = 0

    @property
    def first(self):
        return self.queries - len(self.missed)


async def score(memories, path):
    """Loads the file's memories into a scope of their own, and asks its queries."""
    cases, scope = json.loads(path.read_text("utf-8-sig")), path.stem
    texts = {memory["id"]: memory["text"] for memory in cases["memories"]}
    await memories.import_lines(as_lines(texts.values(), scope))
    await caught_up(memories)
    result = Score(len(cases["queries"]), len(cases["unrelated"]))
    for query in cases["queries"]:
        found = [match.text for match in (await memories.recall(query["text"], scope)).matches]
        result.wrong += sum(text != texts[query["answer"]] for text in found)
        if found[:1] != [texts[query["answer"]]]:
            result.missed.append(query["text"])
    for query in cases["unrelated"]:
        if (await memories.recall(query["text"], scope)).matches:
            result.injected.append(query["text"])
    return result
