"""The SQLite file, with one thread that writes and one that reads."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from memory.errors import MemoriesError

P = ParamSpec("P")
T = TypeVar("T")
Db = sqlite3.Connection

SCHEMA_VERSION = 1
_SCHEMA = f"""
BEGIN;
CREATE TABLE facts (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO facts VALUES ('store', lower(hex(randomblob(6))));
CREATE TABLE memories (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    scope TEXT NOT NULL,
    digest BLOB NOT NULL,
    revision INTEGER NOT NULL,
    pinned INTEGER NOT NULL,
    created REAL NOT NULL,
    embedded INTEGER NOT NULL DEFAULT 0,
    UNIQUE (scope, digest)
);
CREATE INDEX pinned ON memories (scope) WHERE pinned;
CREATE INDEX unembedded ON memories (key) WHERE NOT embedded;
CREATE TABLE revisions (
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    revision INTEGER NOT NULL,
    text TEXT NOT NULL,
    at REAL NOT NULL,
    source TEXT NOT NULL,
    turn TEXT,
    PRIMARY KEY (memory, revision)
);
CREATE TABLE labels (source TEXT PRIMARY KEY, label TEXT NOT NULL) WITHOUT ROWID;
CREATE VIEW latest AS
    SELECT key, id, scope, m.revision, text, pinned, created, at, source, turn, label, embedded
    FROM memories m JOIN revisions r ON r.memory = key AND r.revision = m.revision
    LEFT JOIN labels USING (source);
CREATE VIRTUAL TABLE words USING fts5 (
    terms, tokenize = "ascii tokenchars '-_./:'", detail = none, columnsize = 0
);
CREATE TABLE vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    scope TEXT NOT NULL,
    model TEXT NOT NULL,
    indexed INTEGER NOT NULL DEFAULT 0,
    vector BLOB NOT NULL
);
CREATE INDEX vectors_of_memory ON vectors (memory);
CREATE INDEX vectors_to_index ON vectors (indexed, scope);
CREATE TABLE discarded (id INTEGER PRIMARY KEY, scope TEXT NOT NULL);
CREATE TRIGGER discard AFTER DELETE ON vectors BEGIN INSERT INTO discarded VALUES (old.id, old.scope); END;
CREATE TABLE sizes (scope TEXT PRIMARY KEY, count INTEGER NOT NULL) WITHOUT ROWID;
CREATE TRIGGER grow AFTER INSERT ON memories BEGIN
    INSERT INTO sizes VALUES (new.scope, 1) ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER shrink AFTER DELETE ON memories BEGIN
    UPDATE sizes SET count = count - 1 WHERE scope = old.scope;
END;
CREATE TRIGGER move AFTER UPDATE OF scope ON memories BEGIN
    UPDATE sizes SET count = count - 1 WHERE scope = old.scope;
    INSERT INTO sizes VALUES (new.scope, 1) ON CONFLICT DO UPDATE SET count = count + 1;
END;
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""


class Database:
    """Runs plain functions of a connection off the event loop, each as one transaction."""

    def __init__(self, path: Path) -> None:
        self._writer = _Lane(path, "BEGIN IMMEDIATE")
        self._reader = _Lane(path, "BEGIN")

    async def open(self) -> None:
        await self._writer.open()
        await self._reader.open()

    async def close(self) -> None:
        await self._reader.close()
        await self._writer.close()

    async def read(self, work: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._reader.transact(lambda db: work(db, *args, **kwargs))

    async def write(self, work: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._writer.transact(lambda db: work(db, *args, **kwargs))

    async def scrub(self) -> None:
        """Leave no trace in the files of what was deleted, if anything was."""
        await self._writer.run(_scrub)


def fact(db: Db, name: str) -> object:
    return db.execute("SELECT (SELECT value FROM facts WHERE name = ?)", (name,)).fetchone()[0]


def set_fact(db: Db, name: str, value: object) -> None:
    db.execute("REPLACE INTO facts VALUES (?, ?)", (name, value))


def _scrub(db: Db) -> None:
    if not fact(db, "needs scrubbing"):
        return
    # FTS5 keeps deleted terms until segments merge; pages and the log keep copies of rows that moved.
    db.execute("INSERT INTO words (words) VALUES ('optimize')")
    db.execute("VACUUM")
    if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise sqlite3.OperationalError("another program is reading it, so deleted text is still in its log")
    set_fact(db, "needs scrubbing", False)


class _Lane:
    def __init__(self, path: Path, begin: str) -> None:
        self._path = path
        self._begin = begin
        self._thread = ThreadPoolExecutor(1, "memory")
        self._db: Db | None = None

    async def open(self) -> None:
        self._db = await self._in_thread(self._connect)

    async def close(self) -> None:
        db, self._db = self._db, None
        if db:
            await self._in_thread(db.close)
        self._thread.shutdown(wait=False)

    async def run(self, work: Callable[[Db], T]) -> T:
        if (db := self._db) is None:
            raise MemoriesError("the memory store is not open")
        return await self._in_thread(lambda: work(db))

    async def transact(self, work: Callable[[Db], T]) -> T:
        def transaction(db: Db) -> T:
            db.execute(self._begin)
            with db:
                return work(db)

        return await self.run(transaction)

    async def _in_thread(self, work: Callable[[], T]) -> T:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work)
        except (sqlite3.Error, OSError) as error:
            raise MemoriesError(
                f"cannot use {self._path} ({error}): check the disk, or move the file away to start afresh"
            ) from error

    def _connect(self) -> Db:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._path.touch(mode=0o600)
        db = sqlite3.connect(self._path, isolation_level=None, timeout=10)
        try:
            for pragma in (
                "journal_mode = WAL",
                "foreign_keys = ON",
                "secure_delete = ON",
                "temp_store = MEMORY",
            ):
                db.execute(f"PRAGMA {pragma}")
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > SCHEMA_VERSION:
                raise MemoriesError(f"a newer murmux wrote {self._path}: upgrade this one")
            if not version:
                db.executescript(_SCHEMA)
        except BaseException:
            db.close()
            raise
        return db
