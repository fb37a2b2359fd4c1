"""A reading as Python objects: clauses, each a row of units with their assertions."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..terms.records import Concept
from .lexis import plain_word
from .phrases import NOTHING
from .reader import Mention, Reader, Reading, in_chunks
from .sections import SECTIONS
from .statuses import AFFIRMED, ASSERTIONS
from .tokens import MARK

_COLUMNS = ["start", "end", "clause", "continues", "name", "status", "cue_start", "cue_end"]


class Unit(NamedTuple):
    """A mention of a concept, or a word that is part of none."""

    start: int
    end: int
    words: tuple[str, ...]
    concept: Concept | None


class Assertion(NamedTuple):
    status: str
    cue: tuple[int, int] | None = None
    """Character offsets."""


_UNCUED = Assertion(ASSERTIONS[AFFIRMED])


class Clause(NamedTuple):
    start: int
    end: int
    units: list[Unit]
    assertions: list[Assertion]
    section: str
    part: int
    """A number for its specimen part, or -1."""


def clauses_of(reading: Reading, *, concepts_only: bool = False) -> list[list[Clause]]:
    """Each text's clauses, with offsets into it."""
    tokens = reading.tokens[reading.tokens["clause"] != NOTHING]
    firsts = np.flatnonzero(np.diff(tokens["clause"], prepend=NOTHING))
    lasts = np.append(firsts[1:], len(tokens))[: len(firsts)] - 1
    owners = np.searchsorted(reading.offsets, tokens["start"][firsts], "right") - 1
    by_text: list[list[Clause]] = [[] for _ in reading.offsets[1:]]
    by_number: dict[int, tuple[Clause, int]] = {}
    columns = tokens[firsts][["clause", "start", "section", "part"]].tolist()
    places = owners.tolist(), reading.offsets[owners].tolist(), tokens["end"][lasts].tolist()
    for (number, start, section, part), owner, offset, end in zip(columns, *places, strict=True):
        clause = Clause(start - offset, end - offset, [], [], SECTIONS[section], part)
        by_text[owner].append(clause)
        by_number[number] = clause, offset
    kept = tokens["shape"] != MARK
    if concepts_only:
        kept &= tokens["continues"] | (tokens["name"] != NOTHING)
    text, concepts = reading.text, reading.concepts
    for row in tokens[kept][_COLUMNS].tolist():
        start, end, number, continues, name, status, cue_start, cue_end = row
        (_, _, units, assertions, _, _), offset = by_number[number]
        word = plain_word(text[start:end])
        if continues and units:
            head = units[-1]
            units[-1] = Unit(head.start, end - offset, (*head.words, word), head.concept)
        else:
            concept = None if name == NOTHING else concepts[name]
            units.append(Unit(start - offset, end - offset, (word,), concept))
            cue = cue_start != NOTHING and (cue_start - offset, cue_end - offset)
            assertions.append(Assertion(ASSERTIONS[status], cue) if cue else _UNCUED)
    return by_text


def read_clauses(
    reader: Reader,
    texts: Sequence[str],
    mentions: Sequence[Sequence[Mention]] = (),
    *,
    concepts_only: bool = False,
) -> Iterator[list[Clause]]:
    """Each text's clauses. With `concepts_only`, a plain word is no unit."""
    for chunk in in_chunks(texts):
        reading = reader.read(texts[chunk], mentions[chunk])
        yield from clauses_of(reading, concepts_only=concepts_only)
