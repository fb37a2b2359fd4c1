"""A first pass over a reading: where each text's clauses and qualifiers are."""

import numpy as np

from ..compiled import inner, kernel
from ..reading import lexis as w
from ..reading.tokens import MARK
from . import qualifiers as q
from .tables import ADDED, CLAUSE, TEXT, TYPE_FIELD, VERDICT, Row

Array = np.ndarray

_SUBTYPE_WORDS = 4


@kernel
def survey(tokens: Array, bounds: Array, phrases: Array, kinds: Array) -> tuple[Array, ...]:
    """The tables of texts, clauses and qualifiers. `phrases` are those of the qualifiers."""
    last = len(tokens) - 1
    while last >= 0 and tokens[last].clause < 0:
        last -= 1
    texts, qualifiers = np.zeros(len(bounds), TEXT), np.empty(len(phrases), q.QUALIFIER)
    clauses = np.zeros(tokens[last].clause + 1 if last >= 0 else 0, CLAUSE)
    i = 0
    for t in range(len(bounds) - 1):
        _survey_clauses(tokens, texts[t], texts[t + 1], bounds[t + 1], clauses)
        while i < len(phrases) and phrases[i, 0] < bounds[t + 1]:
            own = qualifiers[i]
            own.first, own.end, own.kinds = phrases[i, 0], phrases[i, 1], kinds[phrases[i, 2]]
            clause, after = clauses[tokens[own.first].clause], tokens[min(own.end, len(tokens) - 1)]
            clause.with_change |= q.is_a(own, q.CHANGE)
            closing = own.end == len(tokens) or after.shape == MARK or after.cut
            if closing and q.is_a(own, q.SUBTYPE):
                _take_for_type(tokens, clause)
            i += 1
        texts[t + 1].qualifier = i
    return texts, clauses, qualifiers


@inner
def _survey_clauses(tokens: Array, text: Row, following: Row, end: int, clauses: Array) -> None:
    i, count, text.foreign = text.token, text.clause, True
    while i < end:
        start, first, classes, named = i, tokens[i], 0, False
        while i < end and tokens[i].clause == first.clause:
            classes, named = classes | tokens[i].classes, named | (tokens[i].name >= 0)
            i += 1
        text.foreign &= not (named or classes & w.PROCEDURE)
        if first.clause >= 0:
            own, count = clauses[first.clause], first.clause + 1
            own.first, own.end, own.section, own.part = start, i, first.section, first.part
            own.with_node, own.with_concept = classes & w.NODE != 0, named
            own.subsite = own.side = own.own = own.primary = own.past = -1
            own.with_site = own.with_place = own.invaded = own.confined = -1
            text.has_verdict |= VERDICT[first.section] and not ADDED[first.section]
            if start > text.token and tokens[start - 1].word == w.SEMICOLON:
                _take_for_type(tokens, own)
    following.token, following.clause = end, count


@inner
def _take_for_type(tokens: Array, clause: Row) -> None:
    """Take the "clear cell type" of "Carcinoma; clear cell type." for a histologic type."""
    words = 0
    for i in range(clause.first, clause.end):
        words += tokens[i].shape != MARK
        if words > _SUBTYPE_WORDS:
            return
    for i in range(clause.first, clause.end):
        tokens[i].field = tokens[i].field or TYPE_FIELD
