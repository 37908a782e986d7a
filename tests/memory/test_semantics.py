"""With the real model and the real Chroma."""

import asyncio
import importlib.util
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import numpy as np
import psutil
import pytest
from msgspec.structs import replace

from memory import MemorySettings, embeddings, fetch_model
from memory.vectors import unit, unpack
from tests.support.memories import PATIENT, RECALL_SETS, as_lines, caught_up, running, score, status_when

pytestmark = pytest.mark.embedder

REFERENCE = Path(__file__).parents[2] / ".tools" / "reference"
FACTS = ["I am allergic to peanuts and shellfish.", "The staging gateway listens on port 8443."]
PARAPHRASE = "我对什么食物过敏？"


async def recalled(memories, query):
    return [match.text for match in (await memories.recall(query, "yams")).matches]


async def in_chroma(memories):
    """How many vectors the index itself finds, without the record's help."""
    return len((await memories._semantics.meaning(["anything"], ["shared"], 50)).suggested)


async def test_labelled_queries_find_their_memories(tmp_path):
    async with running(tmp_path) as memories:
        for name, fewest, most in (
            ("tuned-on-40-memories", 35, 1),
            ("tuned-on-44-memories", 39, 3),
            ("held-out", 24, 3),
        ):
            result = await score(memories, RECALL_SETS / f"{name}.json")
            assert result.first >= fewest, result
            assert len(result.injected) <= most, result
        await memories.save(fact := "Staging is on port 8443", "yams")
        for note in ("Probe staging.", "Build v2.1, deploy it to staging and check that it responds."):
            assert await recalled(memories, note) == [fact]
        assert await recalled(memories, "Is anything on port 5432?") == []


async def test_the_end_of_a_long_memory_is_found(tmp_path):
    async with running(tmp_path, replace(PATIENT, budget_chars=5000)) as memories:
        long = "The build copies its files, then links them and writes a report. " * 30 + FACTS[0] * 6
        await memories.import_lines(as_lines([long, FACTS[1]]))
        await caught_up(memories)
        assert await recalled(memories, PARAPHRASE) == [long]


async def test_an_empty_store_loads_the_model_only_once_something_is_saved(tmp_path):
    def workers():
        return [child for child in psutil.Process().children() if "memory.encoders" in child.cmdline()]

    await fetch_model(PATIENT.model)
    async with running(tmp_path) as memories:
        assert await recalled(memories, PARAPHRASE) == []
        await asyncio.sleep(0.5)
        assert not workers()

        await memories.save(FACTS[0], "shared")

        async with asyncio.timeout(100):
            while await recalled(memories, PARAPHRASE) != FACTS[:1]:
                await asyncio.sleep(0.1)
        assert workers()


async def test_a_blocked_model_holds_nothing_up_and_a_dead_one_is_replaced(tmp_path):
    async with running(tmp_path, MemorySettings()) as memories:
        await caught_up(memories)
        process = memories._semantics.model.process
        process.send_signal(signal.SIGSTOP)
        # It never answers, so any limit tells waiting for it from not waiting.
        async with asyncio.timeout(30):
            for fact in FACTS:
                await memories.save(fact, "shared")
            recalls = await asyncio.gather(*(memories.recall("staging port", "yams") for _ in range(200)))
            assert await recalled(memories, PARAPHRASE) == []
        assert {(r.semantic, *(match.text for match in r.matches)) for r in recalls} == {(False, FACTS[1])}
        assert (await memories.status()).remaining == 2
        process.kill()
        assert "model" in (await status_when(memories, lambda status: status.error)).error
        assert (await caught_up(memories)).indexed == 2


async def test_a_vector_of_an_old_revision_is_not_written(memories):
    old = await memories.save("old", "shared")
    await memories.update(old.id, text="new")
    await memories._database.write(embeddings.put, "model", [(old, unit([[1, 0]]))])
    assert await memories._database.read(embeddings.unindexed, 9) == []
    assert await memories._database.read(embeddings.unembedded, 0, 9) == [1]


async def test_a_destroyed_index_is_rebuilt_from_the_record(tmp_path):
    async with running(tmp_path) as memories:
        await memories.import_lines(as_lines([*FACTS, "Soon gone"]))
        await caught_up(memories)
        await memories.delete((await memories.page())[0].id)
        assert not any(b"peanuts" in p.read_bytes() for p in (tmp_path / "index").rglob("*") if p.is_file())
        for destroy in (shutil.rmtree, lambda folder: (folder / "chroma.sqlite3").write_bytes(b"junk" * 999)):
            worker = memories._semantics.index
            worker.process.kill()
            await worker.process.wait()
            destroy(tmp_path / "index")
            assert await recalled(memories, PARAPHRASE) == FACTS[:1]
            await status_when(memories, lambda status: status.error)
            await caught_up(memories)
            assert await in_chroma(memories) == 2
    shutil.rmtree(tmp_path / "index")
    async with running(tmp_path) as memories:
        await status_when(memories, lambda status: status.ready)
        await caught_up(memories)
        assert await in_chroma(memories) == 2
        memories.rebuild()
        assert not (await memories.status()).ready
        await status_when(memories, lambda status: status.ready)
        await caught_up(memories)
        assert await in_chroma(memories) == 2


async def test_a_chroma_server_that_starts_late(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    async with running(tmp_path / "store", replace(PATIENT, chroma_url=url)) as memories:
        await memories.import_lines(as_lines(FACTS))
        assert url in (await status_when(memories, lambda status: status.error)).error
        assert await recalled(memories, PARAPHRASE) == FACTS[:1]
        command = [
            Path(sys.executable).with_name("chroma"),
            "run",
            "--host",
            "127.0.0.1",
            "--port",
            str(port),
        ]
        environment = os.environ | {"ANONYMIZED_TELEMETRY": "False"}
        with subprocess.Popen(
            [*command, "--path", tmp_path / "server"], env=environment, cwd=tmp_path
        ) as server:
            try:
                await caught_up(memories)
                assert await in_chroma(memories) == 2
                collections = f"{url}/api/v2/tenants/default_tenant/databases/default_database/collections"
                (collection,) = httpx.get(collections).json()
                assert httpx.get(f"{collections}/{collection['id']}/count").json() == 2
                assert not (tmp_path / "store" / "index").exists()
            finally:
                server.kill()


async def test_another_model_needs_the_extra_and_words_work_meanwhile(tmp_path):
    assert importlib.util.find_spec("torch") is None
    async with running(tmp_path, MemorySettings(model="sentence-transformers/all-MiniLM-L6-v2")) as memories:
        await memories.save(FACTS[1], "shared")
        status = await status_when(memories, lambda status: status.error)
        assert ".[sentence-transformers]" in status.error
        assert (status.ready, status.remaining) == (False, 1)
        assert await recalled(memories, "8443") == FACTS[1:]


async def test_the_library_agrees_with_the_converted_model_and_a_change_of_model_starts_afresh(
    tmp_path, monkeypatch
):
    texts = [*FACTS, PARAPHRASE, "Redis 缓存的 TTL 设成 300 秒。", "v3-finetune", "A long one. " * 80]
    async with running(tmp_path) as memories:
        await memories.import_lines(as_lines(FACTS))
        await caught_up(memories)
        converted = unpack(await memories._semantics.model.call("encode", texts))

    packages = next(REFERENCE.glob("lib/python*/site-packages"), None)
    assert packages, "the sentence-transformers library is not in .tools/reference: run `make setup`"
    monkeypatch.setenv("PYTHONPATH", str(packages))
    # Without its owner's name it is another model to us, and the same weights to the library.
    other = replace(PATIENT, model=PATIENT.model.partition("/")[2])
    async with running(tmp_path, other) as memories:
        assert (await memories.status()).remaining == 2
        await caught_up(memories, 150)
        reference = unpack(await memories._semantics.model.call("encode", texts))
        models = await memories._database.read(lambda db: db.execute("SELECT model FROM vectors").fetchall())
        assert models == [(other.model,)] * 2
        assert await in_chroma(memories) == 2
        assert await recalled(memories, PARAPHRASE) == FACTS[:1]
    assert np.einsum("nd,nd->n", converted, reference).min() > 0.99


async def test_new_weights_under_an_old_name_discard_the_old_vectors(memories):
    saved, write = await memories.save("text", "shared"), memories._database.write
    await write(embeddings.adopt, "folder", unit([[1, 0]]))
    await write(embeddings.put, "folder", [(saved, unit([[1, 1]]))])
    for probe, vectors_left in (([1, 0.01], 1), ([0, 1], 0)):
        await write(embeddings.adopt, "folder", unit([probe]))
        assert len(await memories._database.read(embeddings.unindexed, 9)) == vectors_left
