"""The tumour names that reports hold, and what the words around each say of it."""

import numpy as np

from ..compiled import inner, kernel
from ..terms.pathology import AT
from . import qualifiers as q
from .matching import is_within, may_overlap
from .tables import FINDING, Row, locate

Array = np.ndarray


@kernel
def find_findings(
    tokens: Array,
    texts: Array,
    clauses: Array,
    qualifiers: Array,
    places: Array,
    matches: Array,
    names: Array,
    usual: Array,
    codes: Array,
) -> Array:
    """A row for each name at each noun, but for names that hold only at a site not mentioned."""
    found, near = np.zeros(len(matches), FINDING), np.empty((3, q.KINDS), np.int8)
    subsites = np.empty(usual.shape[1], np.int32)
    for i in range(len(matches)):
        clauses[tokens[matches[i].head].clause].last_head = matches[i].head
    i = count = 0
    for t in range(len(texts) - 1):
        mentioned = _mentioned(places[texts[t].place : texts[t + 1].place], subsites)
        while i < len(matches) and matches[i].text == t:
            match, name, own, i = matches[i], names[matches[i].name], found[count], i + 1
            own.at_site = False
            for s in range(mentioned * (name.tie == AT)):
                own.at_site |= usual[name.sites, subsites[s]].here
            if name.tie != AT or own.at_site or not (mentioned or name.twinned):
                locate(own, tokens, match.head, t)
                _describe(own, match, name)
                q.measure(tokens, qualifiers, (own.first, own.end), (match.low, match.high), near)
                _qualify(own, near, own.token == clauses[own.clause].last_head)
                _note_other_senses(own, tokens, qualifiers)
                own.vague, own.group = codes[own.histology].vague, codes[own.histology].histology
                own.grave = own.behavior >= 2 or codes[own.first_site].nervous
                count += 1
        texts[t + 1].finding = count
    mark_covered(found[:count])
    return found[:count]


@inner
def _mentioned(places: Array, subsites: Array) -> int:
    """Fill in the distinct `subsites` that a text names, and return how many they are."""
    count = 0
    for i in range(len(places)):
        known = places[i].denied or not places[i].named
        for s in range(count):
            known |= subsites[s] == places[i].value
        if not known:
            subsites[count], count = places[i].value, count + 1
    return count


@inner
def _describe(own: Row, match: Row, name: Row) -> None:
    own.first, own.end, own.gap, own.implied = match.first, match.end, match.gap, match.implied
    own.atoms, own.place = match.atoms, match.place
    own.size, own.histology, own.behavior = name.size, name.histology, name.behavior
    own.tie, own.sites, own.first_site = name.tie, name.sites, name.first_site
    own.site_count, own.generality = name.site_count, name.generality
    own.own, own.unknown = name.own, name.unknown


@inner
def _qualify(own: Row, near: Array, is_last: bool) -> None:
    before, after, either = near[0], near[1], near[2]
    # "With mucinous features" and "focally clear cell" describe a part of the tumour.
    trails = own.end > own.token + 1
    featured = (after[q.FEATURE] <= 2) & (after[q.SUBTYPE] > after[q.FEATURE])
    focal = (before[q.FOCAL] == 0) & (after[q.SUBTYPE] > 2)
    own.partial = (own.size > 1) & (
        trails & (featured | focal) | (before[q.FOCAL] == 1) & (own.gap > 0)
    )
    own.subtype, own.margin = trails & (after[q.SUBTYPE] <= 2), either[q.MARGIN] < q.FAR
    own.metastatic = (before[q.METASTATIC] <= 6) | (after[q.METASTATIC] <= 1)
    situ = after[q.IN_SITU]
    in_situ = (before[q.IN_SITU] <= 6) | (situ <= 1) | (situ <= 6) & (after[q.FEATURE] == q.FAR)
    spreads = (before[q.INVASIVE] <= 6) | (after[q.INVASIVE] <= 3) & (situ > 1) | own.metastatic
    # In "carcinoma in situ and invasive melanoma", the invasion is another name's.
    later = (after[q.ALSO_INVASIVE] <= 3) & is_last
    own.invasive = (either[q.INVASIVE] <= 8) | (before[q.INVASION] == 0) | later
    if own.behavior < 2 and before[q.MALIGNANT] <= 1:
        own.behavior = 3
    if own.behavior == 3 and in_situ and not spreads:
        own.behavior = 2
    if own.behavior == 2 and (later or before[q.INVASIVE] <= 1):
        own.behavior = 3


@inner
def _note_other_senses(own: Row, tokens: Array, qualifiers: Array) -> None:
    """As in "melanoma clinic" and "lymphoma panel"."""
    i = q.first_from(qualifiers, own.end)
    if i < len(qualifiers) and qualifiers[i].first == own.end and not tokens[own.end].cut:
        own.institution = q.is_a(qualifiers[i], q.INSTITUTION)
        own.test = q.is_a(qualifiers[i], q.TEST)


@inner
def mark_covered(found: Array) -> None:
    """Note which findings are just a part of a longer name, as "carcinoma" mostly is."""
    start = 0
    for i in range(len(found)):
        own = found[i]
        while not may_overlap(own, found[start]):
            start += 1
        own.covered = False
        for j in range(start, len(found)):
            other = found[j]
            if own.covered or not may_overlap(own, other):
                break
            if not (other.partial or other.elsewhere):
                own.covered = is_within(own, other, _merit(other) > _merit(own))


@inner
def _merit(own: Row) -> int:
    """Of two names with the same words, that of more merit covers the other."""
    return 10 * (own.tie == AT) + 4 * ~own.implied + own.own
