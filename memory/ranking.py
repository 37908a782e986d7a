"""Which candidates a query gets, and in what order. Pure.

Candidates come from the full-text index and from the nearest vectors. The evidence for one is its cosine,
plus a share for the query's words that it holds, plus a bonus for an identifier. Evidence decides whether it
is given; a source's label or an exact phrase only changes the order.
"""

import re
from collections.abc import Iterable, Sequence
from statistics import fmean

from msgspec import Struct
from msgspec.structs import asdict

from memory.terms import identifiers, indexed_terms, is_dense, query_terms, subject_terms
from memory.values import Match, Memory

COVERAGE_WEIGHT = 0.4
ENOUGH_COVERAGE = 0.5
SUBJECT_COVERAGE = 0.85
IDENTIFIER_BONUS = 0.5
PHRASE_BONUS = 0.15
LABEL_BONUS = 0.05
WINDOW = 0.15
"""How far below the best a memory may score and still come along."""
SAME_SCRIPT_BIAS = 0.07
"""Any two Chinese sentences look this much more alike to the model than their meanings are."""
STANDOUT_DISCOUNT = 0.07
STANDOUT_LEAD = 0.10
RUNNERS_UP = 4
TYPICAL_RUNNER_UP = 0.25
NEIGHBOUR_SCORE = 0.55
SHORT_CHARS = 200

_ABOUT_THE_SPEAKER = re.compile(r"\b(?:i|my|mine|we|our)\b|(?<![给帮诉])我|咱", re.IGNORECASE)


class RankedMemory(Struct, frozen=True, kw_only=True):
    memory: Memory
    similarity: float | None
    """None while the query or the memory has no vector."""
    coverage: float
    """The share of the query's terms that it has, rare terms counting for more."""
    has_identifier: bool


class _Scored(Struct, frozen=True):
    candidate: RankedMemory
    names_subject: bool
    evidence: float
    score: float


def rank(query: str, candidates: Iterable[RankedMemory]) -> list[Match]:
    """Every candidate, best first."""
    return [_match(scored) for scored in _score(query, candidates)]


def relevant(
    query: str, candidates: Iterable[RankedMemory], *, gate: float, limit: int, budget: int
) -> list[Match]:
    """The few that deserve an agent's attention; often none."""
    named = identifiers(query)
    ranked = _score(query, candidates)
    # Only a memory can answer a question about its speaker, so such a question gets the benefit of the doubt.
    lenient = not named and _ABOUT_THE_SPEAKER.search(query) is not None
    admitted = (
        scored
        for scored in ranked
        if len(scored.candidate.memory.text) <= budget
        and (_convinces(scored, gate) or (lenient and _stands_out(scored, ranked, gate)))
        and (scored.names_subject or not _about_another(scored.candidate, named))
    )
    close: list[Match] = []
    for scored in admitted:
        # Each identifier of a note deserves its memory, however well another one scored.
        if not close or scored.score >= close[0].score - WINDOW or scored.candidate.has_identifier:
            close.append(_match(scored))
    return fitting(close, budget)[:limit]


def neighbours(text: str, candidates: Iterable[RankedMemory]) -> list[Match]:
    """Those that say nearly the same, or the opposite: the model cannot tell which."""
    return [
        _match(scored)
        for scored in _score(text, candidates)
        if scored.evidence >= NEIGHBOUR_SCORE or scored.candidate.coverage >= ENOUGH_COVERAGE * 0.8
    ]


def fitting(matches: Iterable[Match], budget: int) -> list[Match]:
    """One that does not fit is passed over, so that shorter ones after it still do."""
    kept = []
    for match in matches:
        if len(match.text) <= budget:
            kept.append(match)
            budget -= len(match.text)
    return kept


def _score(query: str, candidates: Iterable[RankedMemory]) -> list[_Scored]:
    terms, dense = indexed_terms(query), is_dense(query)
    scored = []
    for candidate in candidates:
        memory = candidate.memory
        # "Deploy to staging" shares little with "Staging is on port 8443", but is about the same thing.
        names_subject = bool(candidate.coverage) and set() < subject_terms(memory.text) <= terms
        shared = max(candidate.coverage, _mentioned(candidate, terms), SUBJECT_COVERAGE * names_subject)
        evidence = COVERAGE_WEIGHT * shared
        evidence += IDENTIFIER_BONUS * candidate.has_identifier
        if candidate.similarity is not None:
            evidence += candidate.similarity - SAME_SCRIPT_BIAS * (dense and is_dense(memory.text))
        label = query_terms(memory.source.label or "")
        bonus = LABEL_BONUS * bool(label and terms >= set(label))
        bonus += PHRASE_BONUS * (candidate.coverage == 1 and query.casefold() in memory.text.casefold())
        scored.append(_Scored(candidate, names_subject, evidence, evidence + bonus))
    return sorted(scored, key=lambda item: (-item.score, -item.candidate.memory.updated))


def _mentioned(candidate: RankedMemory, terms: set[str]) -> float:
    """The share of a short memory's own words that the query has: a long note covers little else."""
    text = candidate.memory.text
    if not candidate.coverage or len(text) > SHORT_CHARS:
        return 0.0
    own = set(query_terms(text)) - identifiers(text)
    return len(own & terms) / max(len(own), 2)


def _convinces(scored: _Scored, gate: float) -> bool:
    candidate = scored.candidate
    if candidate.has_identifier or scored.names_subject:
        return True
    if candidate.similarity is None:
        return candidate.coverage >= ENOUGH_COVERAGE
    return scored.evidence >= gate or candidate.coverage > ENOUGH_COVERAGE


def _stands_out(scored: _Scored, ranked: Sequence[_Scored], gate: float) -> bool:
    """A paraphrase scores little, but alone; a vague query scores as little against many memories."""
    shortfall = gate - scored.evidence
    if scored.candidate.similarity is None or shortfall > STANDOUT_DISCOUNT:
        return False
    others = sorted((other.evidence for other in ranked if other is not scored), reverse=True)[:RUNNERS_UP]
    others += [TYPICAL_RUNNER_UP] * (RUNNERS_UP - len(others))
    # The weaker it is, the further it must lead: int8 scores differ by 0.015 from one CPU to another.
    return scored.evidence > others[0] and scored.evidence >= fmean(others) + STANDOUT_LEAD + shortfall


def _about_another(candidate: RankedMemory, named: set[str]) -> bool:
    """To the model, "port 5432" is much the same as "port 8443"."""
    if not named or candidate.has_identifier or candidate.coverage >= ENOUGH_COVERAGE + 0.05:
        return False
    return bool(identifiers(candidate.memory.text)) or (
        not candidate.coverage and (candidate.similarity or 0) < NEIGHBOUR_SCORE
    )


def _match(scored: _Scored) -> Match:
    return Match(**asdict(scored.candidate.memory), score=round(scored.score, 3))
