"""A clause as the list of terms that the SVM weighs."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from ..reading.statuses import HEDGED, NOT_FOUND
from ..reading.units import Clause
from ..terms.records import MALIGNANT, NEOPLASM
from .claims import LESIONS

NEGATION = "NEG_"
# A word counts by its first letters, so that "metastasis" and "metastatic" are one term.
PREFIX_LENGTH = 6
# A concept's kind counts this many times, so that the SVM leans on it before any one word.
KIND_COUNT = 3


class Term(NamedTuple):
    name: str
    unit: int
    """Which of the clause's units gave it."""


def paper_terms(clause: Clause, allowed: Container[str] | None = None) -> Iterator[Term]:
    """Each concept, and each `allowed` word that links to none; prefixed where negated."""
    for i, (unit, assertion) in enumerate(zip(clause.units, clause.assertions, strict=True)):
        prefix = NEGATION * (assertion.status in NOT_FOUND)
        if unit.concept and unit.concept.id:
            yield Term(prefix + unit.concept.id, i)
        else:
            yield from (Term(prefix + w, i) for w in unit.words if allowed is None or w in allowed)


def rich_terms(clause: Clause, allowed: Container[str] | None = None) -> Iterator[Term]:
    """Word beginnings, concepts, kinds of concept and hedges, each once however often it occurs."""
    plain: dict[str, int] = {}
    kinds: dict[str, int] = {}
    for i, (unit, assertion) in enumerate(zip(clause.units, clause.assertions, strict=True)):
        prefix = NEGATION * (assertion.status in NOT_FOUND)
        for word in unit.words:
            if not word.isdigit() and (allowed is None or word in allowed):
                plain.setdefault(prefix + word[:PREFIX_LENGTH], i)
        if unit.concept:
            kinds.setdefault(f"{prefix}#{unit.concept.kind}", i)
            if unit.concept.id:
                plain.setdefault(prefix + unit.concept.id, i)
            if unit.concept.kind in LESIONS and not prefix:
                kinds.setdefault("#focal", i)
        if assertion.status in HEDGED:
            kinds.setdefault("#hedge", i)
    yield from map(Term._make, plain.items())
    yield from map(Term._make, [*kinds.items()] * KIND_COUNT)


def without_neoplasms(clause: Clause) -> Clause:
    """A caption less the names that gave it its weak label, so that its other words must tell."""
    kept = [
        i
        for i, unit in enumerate(clause.units)
        if not (unit.concept and unit.concept.kind in (MALIGNANT, NEOPLASM))
    ]
    return clause._replace(
        units=[clause.units[i] for i in kept], assertions=[clause.assertions[i] for i in kept]
    )


TERM_SETS = {"paper": paper_terms, "rich": rich_terms}
