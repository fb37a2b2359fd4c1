"""The sides, grades and clock hours that reports mention."""

import numpy as np

from ..compiled import inner, kernel
from ..reading import lexis as w
from ..reading.statuses import NEGATED
from ..reading.tokens import MARK, NUMBER, SPACE, length
from . import qualifiers as q
from .tables import GRADE_FIELD, IRRELEVANT, MENTION, Row, locate

Array = np.ndarray

# A mention's kind.
VOID, SIDE, GRADED, HOUR = range(4)
# NAACCR's codes for laterality.
UNPAIRED, RIGHT, LEFT, BOTH, MIDLINE, UNKNOWN = 0, 1, 2, 4, 5, 9
# A grade's value is its place here.
GRADES = "91234LH"

_SIDES = (q.RIGHT, RIGHT), (q.LEFT, LEFT), (q.BOTH, BOTH), (q.MIDLINE, MIDLINE)
_GRADE_KINDS = q.WORDED_GRADES + q.BARE_GRADES
_ANY_SIDE = sum(1 << kind for kind, _ in _SIDES)
_ANY_GRADE = sum(1 << kind for kind in _GRADE_KINDS)


@kernel
def find_attributes(tokens: Array, characters: Array, texts: Array, qualifiers: Array) -> Array:
    found, near = np.zeros(len(qualifiers) + 1, MENTION), np.empty((3, q.KINDS), np.int8)
    count, last_grade = 0, len(qualifiers)
    for t in range(len(texts) - 1):
        for i in range(texts[t].qualifier, texts[t + 1].qualifier):
            qualifier, own = qualifiers[i], found[count]
            locate(own, tokens, qualifier.first, t)
            own.end = qualifier.end
            if qualifier.kinds & _ANY_SIDE:
                _read_side(own, qualifier, tokens)
            elif qualifier.kinds & _ANY_GRADE:
                q.measure(tokens, qualifiers, (own.token, own.end), (0, len(tokens)), near)
                # In "grade 2-3" the higher counts.
                if _read_grade(own, qualifier, tokens, near) & (
                    found[last_grade].end + 1 == own.token
                ):
                    found[last_grade].kind = VOID
                last_grade = count if own.kind else len(qualifiers)
            elif q.is_a(qualifier, q.CLOCK) and own.token > texts[t].token:
                locate(own, tokens, qualifier.first - 1, t)
                _read_hour(own, tokens[own.token], characters)
            count += own.kind != VOID
        texts[t + 1].attribute = count
    return found[:count]


@inner
def _read_side(own: Row, qualifier: Row, tokens: Array) -> None:
    # A lone R or L is a side only in "R breast".
    after = tokens[min(own.end, len(tokens) - 1)]
    placed = (after.classes & w.ANATOMY != 0) & (after.gap == SPACE) & (own.end < len(tokens))
    if (own.status < NEGATED) & (placed | (length(tokens[own.token]) > 1)):
        for kind, value in _SIDES:
            if own.kind == VOID and q.is_a(qualifier, kind):
                own.kind, own.value = SIDE, value


@inner
def _read_grade(own: Row, qualifier: Row, tokens: Array, near: Array) -> bool:
    """Returns whether it ends a range. "Grade 2/3" and "2 of 3" give the scale instead."""
    before, after, either = near[0], near[1], near[2]
    place, bare = 0, False
    while not q.is_a(qualifier, _GRADE_KINDS[place]):
        place += 1
    for kind in q.BARE_GRADES:
        bare |= before[kind] == 0
    joint, following = tokens[own.token - 1].word, tokens[min(own.end, len(tokens) - 1)]
    ranged = ((joint == w.DASH) | (joint == w.TO)) & (before[q.GRADE] == 2 + (joint == w.TO))
    alone = (following.shape == MARK) | following.cut | (own.end == len(tokens))
    answer = (own.field == GRADE_FIELD) & tokens[own.token].cut & alone
    digits = tokens[min(own.end + 1, len(tokens) - 1)]
    decimal = (following.word == w.STOP) & (digits.gap == 0) & (digits.shape == NUMBER)
    counts = (not bare) | ((before[q.GRADE] == 1) | ranged | answer) & ~decimal
    counts &= (before[q.NOT_GRADED] > 2) & (after[q.NOT_GRADED] > 3)
    if counts & (own.status < NEGATED) & ~IRRELEVANT[own.section]:
        own.kind, own.value = GRADED, 1 + place % len(q.BARE_GRADES)
        own.worded = (not bare) & (own.end - own.token > 1)
        own.aspect = (before[q.ASPECT] <= 2) | (after[q.ASPECT] <= 1)
        own.in_situ = either[q.IN_SITU] <= 6
    return ranged


@inner
def _read_hour(own: Row, token: Row, characters: Array) -> None:
    hour, digits = 0, (length(token) < 3) & (own.clause >= 0)
    for i in range(token.start, token.end if digits else 0):
        digit = characters[i] - ord("0")
        hour, digits = 10 * hour + digit, digits & (0 <= digit <= 9)
    if digits and 1 <= hour <= 12:
        own.kind, own.value = HOUR, hour
