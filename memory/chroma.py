"""The Chroma index, which holds ids and vectors and no text. Only the index's own process imports this."""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

import chromadb
from chromadb.api import ClientAPI
from chromadb.config import Settings
from filelock import FileLock

from memory.vectors import unpack
from memory.worker import serve

LOCK_SECONDS = 30


class Index:
    """A collection for each model and scope, because a filter costs tens of times a plain query."""

    def open(
        self, url: str, store: str, model: str, expected: dict[str, Sequence[int]], afresh: bool
    ) -> list[str]:
        """The scopes whose collections did not hold what the record expects, and are now empty."""
        self._client = _server(url) if url else self._embedded(afresh)
        self._prefix, self._model = f"murmux-{store}-", model
        self._collections: dict[str, chromadb.Collection] = {}
        scopes = {self._name(scope): scope for scope in expected}
        for collection in self._client.list_collections():
            if not collection.name.startswith(self._prefix):
                continue
            scope = scopes.get(collection.name)
            if scope and not afresh and expected[scope][0] <= collection.count() <= expected[scope][1]:
                self._collections[scope] = collection
                # Loads it now rather than during a recall, and shows whether its files are sound.
                if (
                    sample := collection.get(limit=1, include=["embeddings"])["embeddings"]
                ) is not None and len(sample):
                    collection.query(query_embeddings=sample, n_results=1, include=[])
            else:
                self._client.delete_collection(collection.name)
        return [scope for scope in expected if scope not in self._collections]

    def change(self, added: list[tuple[int, str, bytes]], removed: list[tuple[int, str]]) -> None:
        for scope in {row[1] for row in added}:
            if scope not in self._collections:
                self._collections[scope] = self._client.get_or_create_collection(
                    self._name(scope), configuration={"hnsw": {"space": "cosine"}}, embedding_function=None
                )
            rows = [row for row in added if row[1] == scope]
            self._collections[scope].upsert([str(row[0]) for row in rows], unpack([row[2] for row in rows]))
        for scope in {row[1] for row in removed} & self._collections.keys():
            self._collections[scope].delete([str(row[0]) for row in removed if row[1] == scope])

    def nearest(self, vectors: list[bytes], scopes: list[str], count: int) -> list[int]:
        return [
            int(found)
            for scope in scopes
            if (collection := self._collections.get(scope)) is not None
            for row in collection.query(query_embeddings=unpack(vectors), n_results=count, include=[])["ids"]
            for found in row
        ]

    def _name(self, scope: str) -> str:
        return self._prefix + hashlib.sha256(f"{self._model}\n{scope}".encode()).hexdigest()[:16]

    def _embedded(self, afresh: bool) -> ClientAPI:
        # Chroma lets a second process in, and the two then corrupt its files.
        self._lock = FileLock("index.lock")
        self._lock.acquire(timeout=LOCK_SECONDS)
        folder = Path("index").absolute()
        if afresh:
            shutil.rmtree(folder, ignore_errors=True)
        return chromadb.PersistentClient(folder, Settings(anonymized_telemetry=False))


def _server(url: str) -> ClientAPI:
    parts = urlsplit(url)
    secure = parts.scheme == "https"
    port = parts.port or (443 if secure else 80)
    return chromadb.HttpClient(
        parts.hostname or "", port, secure, settings=Settings(anonymized_telemetry=False)
    )


if __name__ == "__main__":
    index = Index()
    serve(index.open, index.change, index.nearest)
