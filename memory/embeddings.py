"""The record's own copy of every vector, and the list of what the index has yet to hear."""

import json
from collections.abc import Iterable, Sequence

import numpy as np

from memory.database import Db, fact, set_fact
from memory.values import Memory
from memory.vectors import Vectors, pack, unpack

SAME_MODEL = 0.98
MAX_SCANNED = 1000
_IN_LIST = "IN (SELECT value FROM json_each(?))"


def adopt(db: Db, model: str, probe: Vectors) -> str:
    """Discard any other model's vectors, and return this store's name for its collections.

    `probe` is the vector of a fixed sentence, which tells when new weights have taken an old name.
    """
    known = fact(db, "probe")
    before = unpack([known]) if isinstance(known, bytes) and fact(db, "model") == model else None
    if before is None or before.shape != probe.shape or before[0] @ probe[0] < SAME_MODEL:
        db.execute("DELETE FROM vectors")
        db.execute("DELETE FROM discarded")
        db.execute("UPDATE memories SET embedded = 0")
        set_fact(db, "model", model)
        set_fact(db, "probe", pack(probe)[0])
    return str(fact(db, "store"))


def unembedded(db: Db, after: int, limit: int) -> list[int]:
    query = "SELECT key FROM memories WHERE NOT embedded AND key > ? ORDER BY key LIMIT ?"
    return [key for (key,) in db.execute(query, (after, limit))]


def put(db: Db, model: str, embedded: Iterable[tuple[Memory, Vectors]]) -> None:
    """A memory that was corrected or deleted while the model worked is left as it is."""
    for memory, vectors in embedded:
        claim = (
            "UPDATE memories SET embedded = 1 WHERE id = ? AND revision = ? AND NOT embedded"
            " RETURNING key, scope"
        )
        for key, scope in db.execute(claim, (memory.id, memory.revision)).fetchall():
            rows = [(key, scope, model, vector) for vector in pack(vectors)]
            db.executemany("INSERT INTO vectors (memory, scope, model, vector) VALUES (?, ?, ?, ?)", rows)


def unindexed(db: Db, limit: int) -> list[tuple[int, str, bytes]]:
    return db.execute("SELECT id, scope, vector FROM vectors WHERE indexed = 0 LIMIT ?", (limit,)).fetchall()


def discarded(db: Db, limit: int) -> list[tuple[int, str]]:
    return db.execute("SELECT id, scope FROM discarded LIMIT ?", (limit,)).fetchall()


def settle(db: Db, added: Sequence[int], removed: Sequence[int]) -> None:
    db.execute(f"UPDATE vectors SET indexed = 1 WHERE id {_IN_LIST}", (json.dumps(added),))
    db.execute(f"DELETE FROM discarded WHERE id {_IN_LIST}", (json.dumps(removed),))


def expected(db: Db) -> dict[str, tuple[int, int]]:
    """For each scope, the fewest and the most vectors that a sound index can hold."""
    rows = db.execute(
        "SELECT scope, sum(indexed), count(*)"
        " FROM (SELECT scope, indexed FROM vectors UNION ALL SELECT scope, 0 FROM discarded) GROUP BY scope"
    )
    return {scope: (fewest, most) for scope, fewest, most in rows}


def unindex(db: Db, scopes: Sequence[str]) -> None:
    db.execute(
        f"UPDATE vectors SET indexed = 0 WHERE indexed = 1 AND scope {_IN_LIST}", (json.dumps(scopes),)
    )


def remaining(db: Db, model: str) -> int:
    query = (
        "SELECT (SELECT count(*) FROM memories WHERE NOT embedded)"
        " + (SELECT count(DISTINCT memory) FROM vectors WHERE indexed = 0)"
    )
    return int(
        db.execute(query if fact(db, "model") == model else "SELECT count(*) FROM memories").fetchone()[0]
    )


def owners(db: Db, vector_ids: Sequence[int]) -> list[int]:
    return [
        key
        for (key,) in db.execute(f"SELECT memory FROM vectors WHERE id {_IN_LIST}", (json.dumps(vector_ids),))
    ]


def scan(
    db: Db, model: str, query: Vectors, scopes: Sequence[str], count: int, *, indexed_too: bool
) -> list[int]:
    """The nearest among the newest vectors, which stands in for the index while that is behind or away."""
    rows = [
        row
        for scope in scopes
        for indexed in range(1 + indexed_too)
        for row in db.execute(
            "SELECT memory, vector FROM vectors WHERE indexed = ? AND scope = ? AND model = ?"
            " ORDER BY id DESC LIMIT ?",
            (indexed, scope, model, MAX_SCANNED),
        )
    ]
    return list(_nearest(rows, query))[:count]


def similarities(db: Db, model: str, query: Vectors, keys: Iterable[int]) -> dict[int, float]:
    select = f"SELECT memory, vector FROM vectors WHERE model = ? AND memory {_IN_LIST}"
    return _nearest(db.execute(select, (model, json.dumps(list(keys)))).fetchall(), query)


def _nearest(rows: Sequence[tuple[int, bytes]], query: Vectors) -> dict[int, float]:
    """Best first. A long memory is as near as its nearest piece."""
    found: dict[int, float] = {}
    if rows:
        # Not `@`: for a product this small, waking the BLAS threads costs more than they save.
        cosines = np.einsum("md,qd->mq", unpack([vector for _, vector in rows]), query).max(axis=1)
        for at in np.argsort(-cosines).tolist():
            found.setdefault(rows[at][0], float(cosines[at]))
    return found
