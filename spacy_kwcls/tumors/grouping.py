"""Telling a report's distinct tumours apart, and giving each of its findings to one of them."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from ..icdo.groups import Groups
from ..terms.pathology import AT, ONLY
from .findings import ASIDE, HEDGED, STATED
from .names import NameTable
from .ranking import greatest
from .tables import Table, any_by, first_by, shares

Array = np.ndarray

# It keeps the time linear in a report of endless specimens.
MAX_TUMORS = 12
_CARCINOMA, _MELANOMA, _HEMATOLOGIC = 1, 2, 3


class _Kind(NamedTuple):
    """What tells one tumour from another. Each is -1, or for `lineage` 0, where it is not known."""

    histology: int
    """IARC's group."""
    lineage: int
    site: int
    """IARC's group."""
    neighbors: int
    secondary: bool
    multifocal: bool
    side: int
    part: int


def locate_findings(
    found: Table, places: Table, sides: Table, table: NameTable, groups: Groups
) -> None:
    """Note the `subsite` and `side` of the specimen that each finding is in."""
    usable = places.named & ~places.denied & ~places.reached & ~places.margin & ~places.source
    in_clause = first_by(places.clause, places.subsite, usable, found.clause)
    # A part's letter may stand in several sections, so the nearest heading counts.
    headings = places.take(places.named & places.header)
    nearest = np.searchsorted(headings.clause, found.clause, "right") - 1
    clause = np.where(
        np.append(headings.part, -2)[nearest] == found.part,
        np.append(headings.clause, -1)[nearest],
        -1,
    )
    in_header = first_by(headings.clause, headings.subsite, headings.named, clause)
    found.specimen = np.where(in_header >= 0, in_header, in_clause)
    organs = headings.clause[
        ~groups.no_carcinoma[headings.subsite] & ~groups.secondary[headings.subsite]
    ]
    found.with_organ = np.isin(clause, organs)
    adjective = first_by(places.end, places.subsite, usable, found.first)
    subsite = np.where(adjective >= 0, adjective, np.where(in_clause >= 0, in_clause, in_header))
    # Of "bladder and prostate", a tumour is in the organ where its kind arises.
    site = np.where(found.first_site >= 0, found.first_site // 10, -1)
    named_too = (
        shares(clause + 1, site, headings.clause + 1, headings.site)
        & ~groups.secondary[found.first_site]
    )
    bound = (named_too | (found.tie == ONLY)) & ~table.usual[found.sites, subsite]
    found.subsite = np.where(
        bound & ~groups.hematologic[found.histology], found.first_site, subsite
    )
    found.at_home = (found.tie != AT) | table.usual[found.sites, found.subsite]
    side = first_by(sides.part, sides.value, sides.header, found.part)
    side = np.where(
        side >= 0, side, first_by(sides.clause, sides.value, sides.text >= 0, found.clause)
    )
    found.side = np.where(
        groups.paired[found.subsite] & (found.subsite >= 0) & (side <= 2), side, -1
    )
    found.involving = np.isin(found.clause, places.clause[places.involved & ~places.denied])


def group_findings(found: Table, count: int, groups: Groups) -> tuple[Table, Table]:
    """The tumours of `count` texts, and the findings that belong to them, each with its `tumor`."""
    named = ~found.vague & ~found.covered
    # A report is about its gravest finding: a cancer if it has one, however weakly stated.
    rank = np.select(
        [
            found.covered | (found.standing < ASIDE),
            found.grave & (named | (found.standing >= HEDGED)),
            named & (found.standing >= HEDGED),
            found.grave | named | (found.standing >= HEDGED),
        ],
        [0, 3, 2, 1],
    )
    lead = greatest(found.text, rank, count)
    grave = any_by(found.text, (rank == lead[found.text]) & found.grave, count)
    found = found.take((lead[found.text] > 0) & (found.grave == grave[found.text]))
    leads = ~found.covered & ~found.partial & ~found.vague & (found.standing == STATED)
    leads &= ~found.metastatic & ~found.hedge & found.own & found.at_home & (found.gap == 0)

    subsite, known = found.subsite, found.subsite >= 0
    lineage = _CARCINOMA * groups.epithelial[found.histology] + groups.melanoma[found.histology]
    lineage = (lineage + _HEMATOLOGIC * groups.hematologic[found.histology]) * ~found.vague
    kinds = np.stack(
        [
            found.group,
            lineage,
            np.where(known, groups.site[subsite], -1),
            np.where(known, groups.neighbors[subsite], -1),
            groups.secondary[subsite] | found.involving | (lineage == _HEMATOLOGIC),
            groups.multifocal[subsite],
            np.where(
                groups.one_when_bilateral[subsite] | (lineage == _HEMATOLOGIC), -1, found.side
            ),
            found.part,
        ],
        axis=1,
    )
    # Most reports have one kind of finding, and need no closer look.
    own = np.flatnonzero(leads)
    differs = (kinds[own[1:], :-1] != kinds[own[:-1], :-1]).any(axis=1) & (
        np.diff(found.text[own]) == 0
    )
    number = np.zeros(len(found), int)
    for text in np.unique(found.text[own[1:][differs]]).tolist():
        rows = slice(*np.searchsorted(found.text, [text, text + 1]))
        number[rows] = _number_tumors(
            list(map(_Kind._make, kinds[rows].tolist())), leads[rows].tolist()
        )
    found = found.take(number >= 0)
    keys, found.tumor = np.unique(
        found.text * MAX_TUMORS + number[number >= 0], return_inverse=True
    )
    texts = keys // MAX_TUMORS
    return Table(text=texts, alone=np.bincount(texts, minlength=count)[texts] == 1), found


def _number_tumors(kinds: list[_Kind], leads: list[bool]) -> list[int]:
    """Each finding's tumour, or -1. Only those that `lead` can start a new one."""
    tumors: list[_Kind] = []
    numbers: dict[_Kind, int] = {}
    for kind, _ in groupby(kind for kind, lead in zip(kinds, leads, strict=True) if lead):
        same = next((i for i, tumor in enumerate(tumors) if not _distinct(kind, tumor)), None)
        if same is None and len(tumors) < MAX_TUMORS:
            tumors.append(kind)
        elif same is not None and kind.site >= 0:
            # A tumour is known by its likeliest site of origin.
            likelier = tumors[same].site < 0 or (tumors[same].secondary and not kind.secondary)
            tumors[same] = kind if likelier else tumors[same]
    if len(tumors) < 2:
        return [0] * len(kinds)
    for kind in kinds:
        if kind not in numbers:
            fitting = [i for i, tumor in enumerate(tumors) if not _distinct(kind, tumor)]
            numbers[kind] = max(fitting, key=lambda i: _likeness(kind, tumors[i]), default=-1)
    return [numbers[kind] for kind in kinds]


def _likeness(kind: _Kind, tumor: _Kind) -> tuple[bool, ...]:
    return kind == tumor, kind.part == tumor.part, kind.site == tumor.site, kind.side == tumor.side


def _distinct(a: _Kind, b: _Kind) -> bool:
    other_histology = min(a.histology, b.histology) >= 0 and a.histology != b.histology
    if a.lineage and b.lineage and a.lineage != b.lineage:
        return True
    if min(a.site, b.site) < 0:
        return False
    if a.site != b.site:
        spread = a.secondary or b.secondary or a.neighbors == b.neighbors
        return other_histology or not spread
    other_side = min(a.side, b.side) > 0 and a.side != b.side
    return (
        a.part != b.part
        and min(a.part, b.part) >= 0
        and (other_side or (other_histology and a.multifocal))
    )
