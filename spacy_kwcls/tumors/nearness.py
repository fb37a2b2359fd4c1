"""How near a mention of a site, a side or a grade is to one of its report's tumours.

A tumour's findings mark their clauses, specimens and neighbouring words with its number.
"""

import numpy as np

from ..compiled import inner
from .standing import PAST, SUPERSEDED
from .tables import GROSS, Row

Array = np.ndarray

_BESIDE = 3


@inner
def seats(finding: Row) -> bool:
    """Whether what stands around a finding speaks of its tumour."""
    aside = finding.covered | finding.header | GROSS[finding.section]
    return (finding.standing >= SUPERSEDED) & ~aside


@inner
def gather(
    found: Array, number: int, clauses: Array, parts: Array, words: Array, own: Array
) -> int:
    """Copy a tumour's findings to `own`, mark around them, and return how many they are."""
    count = 0
    for i in range(len(found)):
        finding, clause, part = found[i], clauses[found[i].clause], parts[found[i].part]
        if finding.tumor != number:
            continue
        own[count], count = finding, count + 1
        if (finding.standing == PAST) & ~finding.covered:
            clause.past = number
        if finding.seats:
            clause.own = part.own = number
            if not finding.metastatic:
                clause.primary = part.primary = number
            for j in range(max(finding.first - 1, 0), min(finding.end + _BESIDE + 1, len(words))):
                words[j].beside_name = number
    return count


@inner
def relate(
    mentions: Array,
    number: int,
    alone: bool,
    clauses: Array,
    parts: Array,
    words: Array,
    near: Array,
) -> int:
    """Copy the mentions to `near`, with their nearness, and return how many they are.

    Where a report has several tumours, each keeps to its own specimens and clauses.
    """
    count = 0
    for i in range(len(mentions)):
        near[count] = mentions[i]
        own, clause, part = near[count], clauses[mentions[i].clause], parts[mentions[i].part]
        own.own_clause, own.primary_clause = clause.own == number, clause.primary == number
        own.own_part = (own.part >= 0) & (part.own == number)
        own.primary_part = (own.part >= 0) & (part.primary == number)
        first, last = words[own.token], words[own.end - 1]
        touches = (first.beside_name == number) | (last.beside_name == number)
        own.adjacent = own.own_clause & touches
        count += alone | own.own_clause | own.own_part
    return count
