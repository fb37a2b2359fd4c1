"""Telling a report's distinct tumours apart, and giving each of its findings to one of them."""

import numpy as np

from ..compiled import inner, kernel
from .standing import ASIDE, HEDGED, STATED
from .tables import TUMOR, Row

Array = np.ndarray

# It keeps the time linear in a report of endless specimens.
MAX_TUMORS = 12
_CARCINOMA, _HEMATOLOGIC = 1, 3


@kernel
def group_findings(texts: Array, found: Array, codes: Array) -> Array:
    """The tumours. The findings that belong to one move to the front of `found`."""
    tumors, leaders = np.zeros(len(found), TUMOR), np.empty(MAX_TUMORS, np.int64)
    start = kept = count = 0
    for t in range(len(texts) - 1):
        own, start = found[start : texts[t + 1].finding], texts[t + 1].finding
        own = own[: _keep_gravest(own, codes)]
        _number_tumors(own, leaders)
        first = count
        for number in range(MAX_TUMORS):
            leaders[number] = -1
        for i in range(len(own)):
            if own[i].tumor >= 0:
                leaders[own[i].tumor] = 0
        for number in range(MAX_TUMORS):
            if leaders[number] == 0:
                leaders[number], count = count, count + 1
        for number in range(first, count):
            tumors[number].text, tumors[number].alone = t, count == first + 1
        for i in range(len(own)):
            if own[i].tumor >= 0:
                own[i].tumor = leaders[own[i].tumor]
                found[kept], kept = own[i], kept + 1
        texts[t + 1].finding, texts[t + 1].tumor = kept, count
    return tumors[:count]


@inner
def _gravity(own: Row) -> int:
    named, firm = ~own.vague, own.standing >= HEDGED
    if own.covered | (own.standing < ASIDE):
        return 0
    return 3 if own.grave & (named | firm) else 2 if named & firm else own.grave | named | firm


@inner
def _keep_gravest(found: Array, codes: Array) -> int:
    """A report is about its gravest finding: a cancer if it has one, however weakly stated."""
    lead = count = 0
    for i in range(len(found)):
        lead = max(lead, 2 * _gravity(found[i]) + found[i].grave)
    for i in range(len(found) * (lead > 1)):
        if found[i].grave == lead % 2:
            _classify(found[i], codes)
            found[count], count = found[i], count + 1
    return count


@inner
def _classify(own: Row, codes: Array) -> None:
    plain = ~own.covered & ~own.partial & ~own.vague & (own.standing == STATED) & (own.gap == 0)
    own.leads = plain & ~own.metastatic & ~own.hedge & own.own & own.at_home
    kind, place = codes[own.histology], codes[own.subsite]
    lineage = _CARCINOMA * kind.epithelial + kind.melanoma + _HEMATOLOGIC * kind.hematologic
    own.lineage = lineage * ~own.vague
    own.site_group, own.neighbors = (place.site, place.neighbors) if own.subsite >= 0 else (-1, -1)
    own.secondary = place.secondary | own.involving | (own.lineage == _HEMATOLOGIC)
    own.multifocal, own.tumor = place.multifocal, 0
    if place.one_when_bilateral | (own.lineage == _HEMATOLOGIC):
        own.side = -1


@inner
def _number_tumors(found: Array, leaders: Array) -> None:
    """Set each finding's tumour, or -1. Only those that lead can start a new one."""
    count, varied = 0, False
    for i in range(len(found)):
        own, same = found[i], 0
        if not own.leads:
            continue
        varied |= count > 0 and not _alike(own, found[leaders[0]])
        while same < count and _distinct(own, found[leaders[same]]):
            same += 1
        if same == count and count < MAX_TUMORS:
            leaders[count], count = i, count + 1
        elif same < count and own.site_group >= 0:
            # A tumour is known by its likeliest site of origin.
            known = found[leaders[same]]
            if (known.site_group < 0) | known.secondary & ~own.secondary:
                leaders[same] = i
    for i in range(len(found) * (varied and count > 1)):
        own, best = found[i], -1
        own.tumor = -1
        for number in range(count):
            other = found[leaders[number]]
            likeness = (4 + 8 * _alike(own, other)) * (own.part == other.part)
            likeness += 2 * (own.site_group == other.site_group) + (own.side == other.side)
            if likeness > best and not _distinct(own, other):
                own.tumor, best = number, likeness


@inner
def _alike(a: Row, b: Row) -> bool:
    kinds = (a.group == b.group) & (a.lineage == b.lineage) & (a.secondary == b.secondary)
    places = (a.site_group == b.site_group) & (a.neighbors == b.neighbors) & (a.side == b.side)
    return kinds & places & (a.multifocal == b.multifocal)


@inner
def _distinct(a: Row, b: Row) -> bool:
    other_histology = (min(a.group, b.group) >= 0) & (a.group != b.group)
    if a.lineage and b.lineage and a.lineage != b.lineage:
        return True
    if min(a.site_group, b.site_group) < 0:
        return False
    if a.site_group != b.site_group:
        return other_histology | ~(a.secondary | b.secondary | (a.neighbors == b.neighbors))
    other_side = (min(a.side, b.side) > 0) & (a.side != b.side)
    other_part = (min(a.part, b.part) >= 0) & (a.part != b.part)
    return other_part & (other_side | other_histology & a.multifocal)
