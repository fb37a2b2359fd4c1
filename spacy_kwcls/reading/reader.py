"""A report as clauses of linked and asserted units."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..terms.concepts import OTHER, Concept
from ..terms.linking import Linker, Unit
from ..terms.records import MALIGNANT, NEOPLASM
from .assertion import FAMILY, NOT_FOUND, Asserter, Assertion
from .splitting import split_clauses

FOCAL_KINDS = ("mass", "lesion", "nodes", NEOPLASM)


class Mention(NamedTuple):
    """A span that another model found, and its identifier if that model gave one."""

    start: int
    end: int
    id: str = ""


class Clause(NamedTuple):
    start: int
    end: int
    units: list[Unit]
    assertions: list[Assertion]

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


@dataclass
class ClauseReader:
    linker: Linker
    asserter: Asserter

    def __call__(self, text: str, mentions: Sequence[Mention] = ()) -> list[Clause]:
        units = _with_mentions(self.linker.units(text), mentions)
        starts = [unit.start for unit in units]
        clauses, taken = [], 0
        lead_in = None
        for start, end, section, heading, listed in split_clauses(text):
            first, taken = max(bisect_left(starts, start), taken), bisect_left(starts, end)
            own = units[first:taken]
            *assertions, last = self.asserter(text, own, start, end)
            if lead_in and listed:
                assertions = [found if found.cue else lead_in for found in assertions]
            else:
                # As in "No evidence of:" above a list.
                lead_in = last if text[end - 1] == ":" and last.cue else None
            own_history = any(unit.words == ("personal",) for unit in own)
            if section.startswith(("family", "fh")) and not own_history:
                assertions = [Assertion(FAMILY, heading)] * len(own)
            clauses.append(Clause(start, end, own, assertions))
        return clauses


def _with_mentions(units: list[Unit], mentions: Sequence[Mention]) -> list[Unit]:
    """Merge the units under each mention into one, of the gravest kind among them."""
    if not mentions:
        return units
    merged, position = [], 0
    for mention in sorted(mentions):
        while position < len(units) and units[position].end <= mention.start:
            merged.append(units[position])
            position += 1
        first = position
        while position < len(units) and units[position].start < mention.end:
            position += 1
        if inner := units[first:position]:
            concepts = [unit.concept for unit in inner if unit.concept]
            gravest = max(reversed(concepts), key=lambda c: c.kind == MALIGNANT, default=None)
            own = gravest or Concept("", OTHER)
            words = tuple(word for unit in inner for word in unit.words)
            concept = own._replace(id=mention.id or own.id)
            merged.append(Unit(inner[0].start, inner[-1].end, words, concept))
    return merged + units[position:]
