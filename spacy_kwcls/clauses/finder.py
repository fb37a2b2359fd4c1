"""From a report to its scored clauses and its decision, by the built-in rules alone."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..batches import batched
from ..classifier.decisions import MAX_SPANS, Decision, Decisions, Details, decision, evidence_span
from ..classifier.task import Task
from ..io.outputs import Files
from ..io.saved import as_json
from ..reading.reader import Mention, Reader
from ..reading.units import Clause, Unit, read_clauses
from ..terms.records import Concept
from .casefinding import DISEASES, Verdict, disease_of, judge, probability_of

CLAUSE_FIELDS = {"start": int, "end": int, "text": str, "score": float} | dict.fromkeys(
    ("section", "concept", "assertion"), str
)


class Scored(NamedTuple):
    clause: Clause
    verdict: Verdict
    score: float
    """The probability that it reveals cancer."""


class CaseFinder:
    """Scores each clause for the `positive` class of its task. `ClauseModel` adds an SVM."""

    threshold = 0.5
    concepts_only = True

    def __init__(self, reader: Reader, task: Task | None = None, positive: str = "cancer") -> None:
        self.reader, self.positive = reader, positive
        self.task = task or Task("label", ["cancer", "non-cancer"], [0, 0], [[], []])
        self.negative = next(label for label in self.task.labels if label != positive)

    def read_all(
        self, texts: Iterable[str], entities: Sequence[Sequence[Mention]] = ()
    ) -> Iterator[list[Clause]]:
        """Each text's clauses. `entities` has the mentions that are known of each."""
        known = iter(entities)
        for batch in batched(texts, 256):
            mentions = [self.mentions(text, next(known, ())) for text in batch]
            yield from read_clauses(self.reader, batch, mentions, concepts_only=self.concepts_only)

    def mentions(self, text: str, entities: Sequence[Mention]) -> Sequence[Mention]:
        return entities

    def score(self, text: str, clauses: Sequence[Clause]) -> list[Scored]:
        verdicts = zip(clauses, judge(text, clauses), strict=True)
        return [
            Scored(clause, own, self.probability(clause, own, len(clauses) == 1))
            for clause, own in verdicts
        ]

    def probability(self, clause: Clause, verdict: Verdict, alone: bool) -> float:
        """`alone` says that the clause is all of its text."""
        return probability_of(verdict.odds)

    def label(self, probability: float) -> str:
        return self.positive if probability >= self.threshold else self.negative

    def credit(self, deciding: Sequence[Scored], flagged: bool) -> list[tuple[float, Unit]]:
        """The units that speak for the decision, each with its weight, the heaviest first."""
        claimed = (own for own in deciding if own.verdict.claim.unit >= 0)
        credited = [(own.score, own.clause.units[own.verdict.claim.unit]) for own in claimed]
        return sorted(credited, key=lambda pair: -pair[0])

    def decide(self, text: str, scored: Sequence[Scored], details: Details) -> Decisions:
        """A report is as likely cancer as its most cancer-like clause."""
        best, threshold = max((own.score for own in scored), default=0.0), self.threshold
        made = decision(self.label(best), best if best >= threshold else 1 - best)
        made["score"] = best
        made["disease"] = disease_of((c, v.claim, score >= threshold) for c, v, score in scored)
        if details.columns:
            made["clauses"] = [_describe(text, own) for own in scored if own.score >= threshold]
        if details.evidence:
            deciding = [own for own in scored if own.score >= min(best, threshold)]
            credit = self.credit(deciding, best >= threshold)
            total = sum(weight for weight, _ in credit)
            made["evidence"] = [
                evidence_span(text, u.start, u.end, w / total) for w, u in credit[:MAX_SPANS]
            ]
        return Decisions({self.task.name: made})

    def to_files(self) -> tuple[dict[str, Any], Files]:
        tables = {"concepts.json": self.reader.names, "cues.json": self.reader.cues}
        return {}, {name: as_json(table) for name, table in tables.items()}


def saved_tables(files: Mapping[str, bytes]) -> tuple[dict[str, Concept], list[list[str]]]:
    """The names and the cues."""
    names = {key: Concept(*entry) for key, entry in json.loads(files["concepts.json"]).items()}
    return names, json.loads(files["cues.json"])


def for_case(earlier: Decision | None, made: Decision, report: str) -> Decision:
    """A patient's decision, with one more report: that of the highest score, with all clauses."""
    made = made.copy()
    made["clauses"] = [clause | {"report": report} for clause in made["clauses"]]
    made["evidence"] = [span | {"report": report} for span in made["evidence"]]
    if earlier is None:
        return made
    joint = max(earlier, made, key=lambda own: own["score"]).copy()
    joint["disease"] = max(earlier["disease"], made["disease"], key=DISEASES.index)
    joint["clauses"] = earlier["clauses"]
    joint["clauses"] += made["clauses"]
    return joint


def _describe(text: str, scored: Scored) -> dict[str, Any]:
    (start, end, units, assertions, section, _), index = scored.clause, scored.verdict.claim.unit
    concept, assertion = "", ""
    if index >= 0:
        concept, assertion = text[units[index].start : units[index].end], assertions[index].status
    values = start, end, text[start:end], scored.score, section, concept, assertion
    return dict(zip(CLAUSE_FIELDS, values, strict=True))
