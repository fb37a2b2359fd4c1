"""A reading as Python objects: clauses, each a row of units with their assertions."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ..terms.records import MALIGNANT, NEOPLASM, Concept
from .lexis import plain_word
from .phrases import NOTHING
from .reader import Mention, Reader, Reading, in_chunks
from .sections import SECTIONS
from .statuses import ASSERTIONS, NOT_FOUND
from .tokens import MARK

FOCAL_KINDS = ("mass", "lesion", "nodes", NEOPLASM)
_COLUMNS = [
    "start",
    "end",
    "clause",
    "shape",
    "continues",
    "name",
    "status",
    "cue_start",
    "cue_end",
]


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


class Clause(NamedTuple):
    start: int
    end: int
    units: list[Unit]
    assertions: list[Assertion]
    section: str
    part: int
    """A number for its specimen part, or -1."""

    def finds_malignancy(self) -> bool:
        """Whether it states or raises a malignancy."""
        return bool(self.indices((MALIGNANT,), found=True))

    def denies_malignancy(self) -> bool:
        """Whether it names a malignancy only to deny it.

        "A mass, with no metastases" denies the spread alone, and leaves the mass in question.
        """
        denied = self.indices((MALIGNANT,), found=False)
        if not denied or self.finds_malignancy():
            return False
        only_spread = all(
            any(word.startswith("met") for word in self.units[i].words) for i in denied
        )
        return not (only_spread and self.indices(FOCAL_KINDS, found=True))

    def indices(self, kinds: Sequence[str], *, found: bool) -> list[int]:
        """The units that are concepts of these kinds, and either findings or not."""
        return [
            i
            for i, (unit, assertion) in enumerate(zip(self.units, self.assertions, strict=True))
            if unit.concept
            and unit.concept.kind in kinds
            and (assertion.status in NOT_FOUND) != found
        ]


def clauses_of(reading: Reading, index: int) -> list[Clause]:
    """Those of one of the texts, with offsets into it."""
    tokens = reading.tokens[reading.bounds[index] : reading.bounds[index + 1]]
    tokens, offset = tokens[tokens["clause"] != NOTHING], int(reading.offsets[index])
    clauses = []
    for _, group in groupby(tokens[[*_COLUMNS, "section", "part"]].tolist(), lambda row: row[2]):
        rows = list(group)
        units: list[Unit] = []
        assertions = []
        for start, end, _, shape, continues, name, status, cue_start, cue_end, _, _ in rows:
            if shape == MARK:
                continue
            word = plain_word(reading.text[start:end])
            if continues and units:
                units[-1] = units[-1]._replace(end=end - offset, words=(*units[-1].words, word))
            else:
                concept = None if name == NOTHING else reading.concepts[name]
                units.append(Unit(start - offset, end - offset, (word,), concept))
                cue = None if cue_start == NOTHING else (cue_start - offset, cue_end - offset)
                assertions.append(Assertion(ASSERTIONS[status], cue))
        (start, *_, section, part), end = rows[0], rows[-1][1]
        clauses.append(
            Clause(start - offset, end - offset, units, assertions, SECTIONS[section], part)
        )
    return clauses


def read_clauses(
    reader: Reader, texts: Sequence[str], mentions: Sequence[Sequence[Mention]] = ()
) -> Iterator[list[Clause]]:
    """Each text's clauses."""
    for chunk in in_chunks(texts):
        reading = reader.read(texts[chunk], mentions[chunk])
        yield from (clauses_of(reading, i) for i in range(chunk.stop - chunk.start))
