"""How firmly a report states each finding, once its amendments are taken in."""

import numpy as np

from ..compiled import inner, kernel
from ..reading.statuses import HISTORICAL, NEGATED, UNCERTAIN, UNLIKELY, WITHDRAWN
from . import qualifiers as q
from .tables import ADDED, GROSS, HISTORY, IRRELEVANT, VERDICT, Row, sections

Array = np.ndarray

# One that is `ASIDE` is affirmed, but not where the diagnosis is given.
DENIED, PAST, SUPERSEDED, ASIDE, HEDGED, STATED = range(6)

_AMENDMENT = sections("amendment")
_HEADING_ZONE = 40


@kernel
def weigh_findings(
    tokens: Array,
    texts: Array,
    clauses: Array,
    qualifiers: Array,
    found: Array,
    counting: Array,
    marks: Array,
) -> None:
    """`counting` says for each cue whether a diagnosis that it hedges still counts."""
    for t in range(len(texts) - 1):
        text, end = texts[t], texts[t + 1]
        own = found[text.finding : end.finding]
        cytology = _is_cytology(tokens, qualifiers[text.qualifier : end.qualifier], text)
        for i in range(len(own)):
            counts = own[i].status == UNCERTAIN and counting[own[i].cue] and not cytology
            _weigh(own[i], text, counts)
        worded = restated = False
        for c in range(text.clause, end.clause):
            clause = clauses[c]
            worded |= clause.with_change & ADDED[clause.section]
            text.amended |= _AMENDMENT[clause.section]
            restated |= clause.with_concept & _AMENDMENT[clause.section]
        worded |= _changes_diagnosis(own, marks, t)
        _amend(own, text, clauses, worded)
        _doubt(own, text, clauses, marks, t, restated)


@inner
def _is_cytology(tokens: Array, qualifiers: Array, text: Row) -> bool:
    for i in range(len(qualifiers)):
        first = tokens[qualifiers[i].first]
        opening = qualifiers[i].first < text.token + _HEADING_ZONE
        titled = (first.header | GROSS[first.section] | opening) & ~HISTORY[first.section]
        if titled & q.is_a(qualifiers[i], q.CYTOLOGY):
            return True
    return False


@inner
def _weigh(own: Row, text: Row, hedge_counts: bool) -> None:
    own.hedge = (own.status == UNCERTAIN) | (own.status == UNLIKELY)
    # Text above the first heading may be a diagnosis that has none, or a letterhead.
    central = VERDICT[own.section] | ~text.has_verdict | (own.section == 0) & ~own.vague
    irrelevant = IRRELEVANT[own.section] & (own.vague | ~own.invasive)
    if (own.status >= NEGATED) | own.institution | irrelevant:
        own.standing = DENIED
    elif (own.status == HISTORICAL) | HISTORY[own.section] | own.test:
        own.standing = PAST
    elif GROSS[own.section] | own.header | ~central:
        own.standing = ASIDE
    else:
        own.standing = HEDGED if own.hedge and not hedge_counts else STATED
    own.named = (own.standing >= HEDGED) & ~own.vague & ~own.covered


@inner
def _changes_diagnosis(found: Array, marks: Array, t: int) -> bool:
    """Whether one is withdrawn, or an addendum names another kind of tumour and no new specimen."""
    earlier = other = same = False
    for i in range(len(found)):
        own = found[i]
        if own.status == WITHDRAWN:
            return True
        if own.named and not ADDED[own.section]:
            earlier, marks[own.group].earlier, marks[own.histology].earlier = True, t, t
    for i in range(len(found)):
        own = found[i]
        if own.named & own.grave & ADDED[own.section]:
            # A rival of the same group counts too, as lobular is of ductal.
            rival = (own.size > 1) & ~own.metastatic & (own.behavior == 3)
            new = (marks[own.group].earlier != t) | rival & (marks[own.histology].earlier != t)
            new &= ~own.partial & (own.part < 0) & (own.standing == STATED)
            other, same = other | new, same | ~new
    return earlier and other and not same


@inner
def _is_denial(own: Row, clauses: Array) -> bool:
    elsewhere = own.margin | own.metastatic | clauses[own.clause].with_node
    return (own.standing == DENIED) & own.grave & ~elsewhere


@inner
def _amend(found: Array, text: Row, clauses: Array, worded: bool) -> None:
    """A diagnosis in an amendment replaces the others, and so does its withdrawal."""
    replaced, text.amended = False, text.amended | worded
    for i in range(len(found)):
        own = found[i]
        changed = ADDED[own.section] | clauses[own.clause].with_change
        own.amending = _AMENDMENT[own.section] | worded & changed
        replaced |= own.amending & own.named & (own.grave | worded)
        replaced |= worded & (own.amending & _is_denial(own, clauses) | (own.status == WITHDRAWN))
    for i in range(len(found)):
        own = found[i]
        if replaced & ~own.amending & (own.standing >= ASIDE):
            own.standing = SUPERSEDED
        text.superseded |= (own.standing == SUPERSEDED) & own.grave | (own.status == WITHDRAWN)


@inner
def _doubt(found: Array, text: Row, clauses: Array, marks: Array, t: int, restated: bool) -> None:
    """An addendum that finds no cancer puts the diagnosis in doubt, unless that was sure.

    So does an amendment that speaks of anything but cancer.
    """
    denied = sure = standing = earlier = amending = False
    for i in range(len(found)):
        if ADDED[found[i].section] & _is_denial(found[i], clauses):
            denied, marks[found[i].histology].denied = True, t
    for i in range(len(found)):
        own, added = found[i], ADDED[found[i].section]
        if own.grave:
            sure |= own.named & (added | ~own.hedge & (marks[own.histology].denied != t))
            standing |= ~added & (own.standing >= HEDGED)
            earlier, amending = earlier | own.named & ~added, amending | own.amending
    text.doubted = (denied and standing and not sure) or (restated and earlier and not amending)
