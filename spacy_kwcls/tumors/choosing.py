"""The rankers' turns for each tumour. Each turn's candidates depend on the choices before it."""

import numpy as np

from ..compiled import inner, kernel
from ..icdo.ranges import UNKNOWN_SITE
from ..terms.pathology import ONLY
from . import morphology, topography
from . import qualifiers as q
from .findings import mark_covered
from .grades import grade_candidates
from .nearness import gather, relate, seats
from .ranking import CANDIDATE, choose
from .sides import read_clock, side_candidates
from .standing import ASIDE, STATED
from .tables import FINDING, GRADE, HISTOLOGY, LATERALITY, MENTION, SITE, SUBSITE, Row

Array = np.ndarray

# The share of all its candidates' probability at which a site is beyond doubt.
_CLEAR_LEAD = 0.9
# No tumour has more sites, subsites and sides than this, or more grades than that.
_MOST_PLACES, _MOST_GRADES = 100 + 10 + 4, 6


@kernel
def choose_places(
    tokens: Array,
    texts: Array,
    clauses: Array,
    parts: Array,
    words: Array,
    qualifiers: Array,
    places: Array,
    attributes: Array,
    found: Array,
    tumors: Array,
    usual: Array,
    codes: Array,
    specific: Array,
    weights: Array,
    unspecified: Array,
    clock: Array,
) -> Array:
    """Give each tumour its site, subsite and side. Returns the candidates."""
    room = 1
    for number in range(len(tumors)):
        text, end = texts[tumors[number].text], texts[tumors[number].text + 1]
        room += min(2 * (end.place - text.place + end.finding - text.finding) + 6, _MOST_PLACES)
    candidates, own_found, used = np.empty(room, CANDIDATE), np.empty(len(found), FINDING), 0
    own_places, own_attributes = np.empty(len(places), MENTION), np.empty(len(attributes), MENTION)
    for number in range(len(tumors)):
        tumor, t = tumors[number], tumors[number].text
        text, end = texts[t], texts[t + 1]
        all_found = found[text.finding : end.finding]
        if number == text.tumor:
            _mark_specimens(tokens, qualifiers[text.qualifier : end.qualifier], t, all_found, parts)
        own = own_found[: gather(all_found, number, clauses, parts, words, own_found)]
        marks = number, tumor.alone, clauses, parts, words
        near = own_places[: relate(places[text.place : end.place], *marks, own_places)]
        tumor.metastasis = topography.is_metastasis(own, parts, codes)

        sites = candidates[used:]
        count = topography.tally_sites(sites, tumor, number, own, near, clauses, codes)
        count = topography.weigh_sites(sites[:count], tumor, own, usual, codes, specific)
        any_site, used = choose(sites[:count], SITE, weights, tumor, number), used + count
        tumor.clear_site = tumor.probability[SITE] > _CLEAR_LEAD * any_site
        tumor.site_named = topography.names_site(near, tumor.value[SITE])

        subsites, fallback = candidates[used:], unspecified[tumor.value[SITE]]
        count = topography.subsite_candidates(subsites, tumor, own, near, usual, codes, fallback)
        choose(subsites[:count], SUBSITE, weights, tumor, number)
        used += count

        sides, subsite = candidates[used:], codes[tumor.value[SUBSITE]]
        count = relate(attributes[text.attribute : end.attribute], *marks, own_attributes)
        stated = own_attributes[:count]
        count = side_candidates(sides, tumor, number, stated, near, clauses, words, subsite)
        choose(sides[:count], LATERALITY, weights, tumor, number)
        used += count
        if tumor.value[SUBSITE] == unspecified[clock[0] // 10]:
            read_clock(tumor, stated, clock)
    return candidates[:used]


@inner
def _mark_specimens(tokens: Array, qualifiers: Array, t: int, found: Array, parts: Array) -> None:
    for i in range(len(qualifiers)):
        word = tokens[qualifiers[i].first]
        if word.header & q.is_a(qualifiers[i], q.FLUID):
            parts[word.part].fluid = t
    for i in range(len(found) - 1, -1, -1):
        own = found[i]
        own.seats = seats(own)
        if topography.is_live(own):
            parts[own.part].opens_with_metastasis = t if own.metastatic else -1


@kernel
def choose_kinds(
    tokens: Array,
    texts: Array,
    clauses: Array,
    parts: Array,
    words: Array,
    qualifiers: Array,
    attributes: Array,
    found: Array,
    tumors: Array,
    usual: Array,
    codes: Array,
    specific: Array,
    weights: Array,
    shares: Array,
    code_marks: Array,
) -> Array:
    """Give each tumour its morphology and grade. Returns the candidates."""
    candidates, used = np.empty(len(found) + _MOST_GRADES * len(tumors) + 1, CANDIDATE), 0
    own_found, own_attributes = np.empty(len(found), FINDING), np.empty(len(attributes), MENTION)
    for t in range(len(texts) - 1):
        text, end = texts[t], texts[t + 1]
        all_found, all_qualifiers = (
            found[text.finding : end.finding],
            qualifiers[text.qualifier : end.qualifier],
        )
        for number in range(text.tumor, end.tumor):
            morphology.mark_elsewhere(all_found, number, tumors[number].value[SUBSITE], usual)
        mark_covered(all_found)
        said = morphology.mark_invasion(tokens, all_qualifiers, t, clauses, parts)
        for number in range(text.tumor, end.tumor):
            tumor, subsite = tumors[number], tumors[number].value[SUBSITE]
            own = own_found[: gather(all_found, number, clauses, parts, words, own_found)]
            count = morphology.settle_behavior(
                tumor, number, own, said, clauses, parts, code_marks, codes
            )
            own, kinds, length = own[:count], candidates[used:], end.token - text.token
            count = morphology.tally_histologies(kinds, own, subsite, usual)
            count = morphology.weigh_histologies(
                kinds[:count], subsite, length, codes, specific, shares
            )
            choose(kinds[:count], HISTOLOGY, weights, tumor, number)
            used += count

            grades, marks = candidates[used:], (number, tumor.alone, clauses, parts, words)
            count = relate(attributes[text.attribute : end.attribute], *marks, own_attributes)
            count = grade_candidates(grades, tumor, own, own_attributes[:count], codes)
            choose(grades[:count], GRADE, weights, tumor, number)
            used += count
            _flag(tumor, own, usual)
    return candidates[:used]


@inner
def _flag(tumor: Row, found: Array, usual: Array) -> None:
    subsite, tumor.hedged = tumor.value[SUBSITE], True
    for i in range(len(found)):
        own, stated = found[i], found[i].standing == STATED
        if own.covered:
            continue
        chosen = (own.histology == tumor.value[HISTOLOGY] // 10) & (own.standing >= ASIDE)
        fits = usual[own.sites, subsite].here
        tumor.stated, tumor.grave = tumor.stated | stated, tumor.grave | own.grave
        tumor.hedged &= ~stated | own.hedge
        tumor.misplaced |= chosen & (own.tie == ONLY) & ~fits & (subsite != UNKNOWN_SITE)
        tumor.site_named |= chosen & fits & (own.site_count <= 2)
        tumor.weight += stated & ~own.vague
    tumor.site_named &= tumor.clear_site
