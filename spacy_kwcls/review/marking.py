"""A report's text in pieces, each with what the page marks it as."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ..clauses.claims import LESIONS
from ..reading.reader import Reader
from ..reading.scores import SCORE_KINDS
from ..reading.statuses import HEDGED, NOT_FOUND
from ..reading.units import Clause, read_clauses
from ..terms.records import BENIGN, MALIGNANT
from .forms import Coded

_MARKED_KINDS = {MALIGNANT, BENIGN, *LESIONS, *SCORE_KINDS}
_DIAGNOSES, _LONGEST_HEADING = ("diagnosis", "impression", "synoptic"), 80

Mark = tuple[int, int, str, str]


class Piece(NamedTuple):
    text: str
    classes: str
    note: str
    """Its assertion, if it is not plainly affirmed."""


def pieces_of(reader: Reader, text: str, coded: Coded) -> list[Piece]:
    """`text` has its markup blanked. One piece has the class `focus`, where the page opens."""
    (clauses,) = read_clauses(reader, [text], concepts_only=True)
    marks = [*_evidence(coded), *_assertions(clauses), *_headings(text, clauses)]
    diagnosis = next((own.start for own in clauses if own.section in _DIAGNOSES), 0)
    tumors = coded["record"]["tumors"] if coded["record"] else []
    starts = [start for start, _, kind, _ in marks if kind in ("flagged", "evidence")]
    focus = next(
        (t["start"] for t in tumors if t["start"] >= 0), starts[0] if starts else diagnosis
    )
    marks.append((focus, focus + 1, "focus", ""))
    edges: dict[int, list[tuple[int, Mark]]] = {0: [], len(text): []}
    for mark in marks:
        edges.setdefault(mark[0], []).append((1, mark))
        edges.setdefault(mark[1], []).append((-1, mark))
    pieces, active = [], set[Mark]()
    for start, end in pairwise(sorted(edges)):
        for step, mark in edges[start]:
            (active.add if step > 0 else active.discard)(mark)
        classes = " ".join(sorted({kind for _, _, kind, _ in active}))
        note = next((note for _, stop, _, note in active if note and stop == end), "")
        pieces.append(Piece(text[start:end], classes, note))
    return pieces


def _evidence(coded: Coded) -> Iterator[Mark]:
    for made in coded["decisions"].values():
        yield from ((own["start"], own["end"], "flagged", "") for own in made.get("clauses", ()))
        yield from ((own["start"], own["end"], "evidence", "") for own in made["evidence"])
    for tumor in coded["record"]["tumors"] if coded["record"] else ():
        if tumor["start"] >= 0:
            yield tumor["start"], tumor["end"], "evidence", ""


def _assertions(clauses: list[Clause]) -> Iterator[Mark]:
    for clause in clauses:
        for unit, (status, _) in zip(clause.units, clause.assertions, strict=True):
            if not (unit.concept and unit.concept.kind in _MARKED_KINDS):
                continue
            if status in NOT_FOUND:
                yield unit.start, unit.end, "denied", status
            elif status == "historical" or clause.section == "history":
                yield unit.start, unit.end, "past", "history"
            elif status in HEDGED:
                yield unit.start, unit.end, "hedged", status


def _headings(text: str, clauses: list[Clause]) -> Iterator[Mark]:
    """A scanned report has lost its line breaks, and gets one before each heading."""
    end, section = 0, ""
    for clause in clauses:
        gap = text[end : clause.start]
        if clause.section != section and len(gap) < _LONGEST_HEADING and any(map(str.isalpha, gap)):
            start = end + next(i for i, own in enumerate(gap) if own.isalpha())
            yield start, clause.start, "heading", ""
            if start and "\n" not in text[end:start]:
                yield start, start + 1, "break", ""
        end, section = clause.end, clause.section
