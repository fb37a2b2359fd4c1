"""The subsite and the side of the specimen that each finding is in."""

import numpy as np

from ..compiled import inner, kernel
from ..terms.pathology import AT, ONLY
from .attributes import LEFT, SIDE
from .tables import Row

Array = np.ndarray


@kernel
def locate_findings(
    texts: Array,
    clauses: Array,
    parts: Array,
    words: Array,
    places: Array,
    attributes: Array,
    found: Array,
    usual: Array,
    codes: Array,
) -> None:
    for t in range(len(texts) - 1):
        text, end = texts[t], texts[t + 1]
        own = places[text.place : end.place]
        _mark_places(own, clauses, words)
        _mark_sides(attributes[text.attribute : end.attribute], clauses, parts)
        passed, heading = 0, -1
        for f in range(text.finding, end.finding):
            finding, clause = found[f], clauses[found[f].clause]
            # A part's letter may stand in several sections, so the nearest heading counts.
            while passed < len(own) and own[passed].clause <= finding.clause:
                opens = heading < 0 or own[heading].clause != own[passed].clause
                heading = passed if opens & own[passed].named & own[passed].header else heading
                passed += 1
            headed = heading >= 0 and own[heading].part == finding.part
            _place(finding, clause, own[heading if headed else len(own) :], words, usual, codes)
            in_part = finding.part >= 0 and parts[finding.part].text == t
            side = parts[finding.part].side if in_part else clause.side
            finding.side = side if codes[finding.subsite].paired and side <= LEFT else -1


@inner
def _mark_places(places: Array, clauses: Array, words: Array) -> None:
    """From the last to the first, so that the first one counts."""
    for i in range(len(places) - 1, -1, -1):
        own = places[i]
        clauses[own.clause].involving |= own.involved & ~own.denied
        if own.named & ~(own.denied | own.reached | own.margin | own.source):
            clauses[own.clause].subsite = words[own.end].subsite_ending = own.value


@inner
def _mark_sides(attributes: Array, clauses: Array, parts: Array) -> None:
    for i in range(len(attributes) - 1, -1, -1):
        own = attributes[i]
        if own.kind == SIDE:
            clauses[own.clause].side = own.value
            if own.header:
                parts[own.part].text, parts[own.part].side = own.text, own.value


@inner
def _place(own: Row, clause: Row, heading: Array, words: Array, usual: Array, codes: Array) -> None:
    """`heading` has the places from the first of its specimen's heading on."""
    named_too = False
    for i in range(len(heading)):
        place, code = heading[i], codes[heading[i].value]
        if not place.header or place.clause != heading[0].clause:
            break
        own.with_organ |= place.named & ~code.no_carcinoma & ~code.secondary
        named_too |= place.named & (place.value // 10 == own.first_site // 10)
    own.specimen = heading[0].value if len(heading) else clause.subsite
    adjective = words[own.first].subsite_ending
    subsite = adjective if adjective >= 0 else clause.subsite
    own.subsite = subsite if subsite >= 0 else own.specimen
    # Of "bladder and prostate", a tumour is in the organ where its kind arises.
    bound = named_too & ~codes[own.first_site].secondary | (own.tie == ONLY)
    if bound & ~usual[own.sites, own.subsite].here & ~codes[own.histology].hematologic:
        own.subsite = own.first_site
    own.at_home = (own.tie != AT) | usual[own.sites, own.subsite].here
    own.involving = clause.involving
