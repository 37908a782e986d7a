"""The memories worth scoring for a query. The index only suggests; the record has the last word."""

from collections.abc import Sequence
from dataclasses import dataclass

from memory import embeddings, record
from memory.database import Db
from memory.ranking import RankedMemory
from memory.vectors import Vectors
from memory.words import Hits


@dataclass(frozen=True)
class Meaning:
    model: str
    vectors: Vectors
    suggested: Sequence[int] | None
    """Vector ids from the index, or None if it did not answer."""


def gather(
    db: Db, query: str, scopes: Sequence[str], meaning: Meaning | None, count: int
) -> list[RankedMemory]:
    sizes = record.sizes(db)
    hits = Hits(db, query, scopes, sum(sizes.get(scope, 0) for scope in scopes))
    keys = {*hits.best(count), *hits.identified}
    similarities: dict[int, float] = {}
    if meaning:
        model, vectors, suggested = meaning.model, meaning.vectors, meaning.suggested
        keys.update(embeddings.owners(db, suggested or ()))
        keys.update(embeddings.scan(db, model, vectors, scopes, count, indexed_too=suggested is None))
        similarities = embeddings.similarities(db, model, vectors, keys)
    return [
        RankedMemory(
            memory=memory,
            similarity=similarities.get(key),
            coverage=hits.coverage(key),
            has_identifier=key in hits.identified,
        )
        for key, memory in record.by_key(db, keys, scopes).items()
    ]
