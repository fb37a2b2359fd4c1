"""The tumour names that reports hold, and how firmly each is stated."""

import numpy as np

from ..icdo.groups import Groups
from ..reading import lexis as w
from ..reading.reader import Reading
from ..reading.statuses import HISTORICAL, NEGATED, UNCERTAIN, UNLIKELY, WITHDRAWN
from ..reading.tokens import MARK
from ..terms.pathology import AT
from .matching import find_covered, find_names
from .names import NameTable
from .qualifiers import FAR, Qualifiers
from .ranking import greatest
from .tables import (
    GROSS,
    HISTORY,
    IRRELEVANT,
    VERDICT,
    Table,
    any_by,
    field,
    located,
    ranges,
    sections,
    shares,
)

Array = np.ndarray

# A finding's standing. One that is `ASIDE` is affirmed, but not where the diagnosis is given.
DENIED, PAST, SUPERSEDED, ASIDE, HEDGED, STATED = range(6)

_ADDED, _AMENDMENT = sections("addendum", "amendment"), sections("amendment")
_HEADING_ZONE = 40
_SUBTYPE_WORDS = 4


def find_findings(
    reading: Reading, qualifiers: Qualifiers, places: Table, table: NameTable, groups: Groups
) -> Table:
    """A row for each name at each noun, but for names that hold only at a site not mentioned."""
    matches = find_names(reading.tokens, reading.bounds, table.atoms, table.names)
    names = table.names[matches["name"]]
    found = located(reading, matches["head"], match=matches)
    columns = (name for name in names.dtype.names or () if name not in ("atoms", "head"))
    vars(found).update({name: names[name] for name in columns})
    vars(found).update({name: matches[name] for name in ("first", "end", "gap", "implied")})
    _qualify(found, qualifiers)
    found.vague = groups.vague[found.histology]
    found.group = groups.histology[found.histology]
    found.nervous = groups.nervous[found.first_site] & (found.first_site >= 0)
    found.grave = (found.behavior >= 2) | found.nervous

    named = places.take(places.named & ~places.denied)
    tied = np.flatnonzero(found.tie == AT)
    row, place = ranges(
        *(np.searchsorted(named.text, found.text[tied], s) for s in ("left", "right"))
    )
    at_site = any_by(
        tied[row], table.usual[found.sites[tied[row]], named.subsite[place]], len(found)
    )
    no_sites = ~any_by(named.text, named.named, len(reading.bounds))[found.text]
    found.at_site = at_site
    return with_covering(found.take((found.tie != AT) | at_site | (no_sites & ~found.twinned)))


def mark_subtype_clauses(tokens: Array, qualifiers: Qualifiers) -> None:
    """Take the "clear cell type" of "Carcinoma; clear cell type." for a histologic type."""
    numbers = tokens["clause"]
    sizes = np.bincount(
        numbers[(numbers >= 0) & (tokens["shape"] != MARK)], minlength=numbers.max(initial=0) + 1
    )
    ends = qualifiers.end[qualifiers.of_kind("subtype")]
    after = tokens.take(ends, mode="clip")
    closing = (after["shape"] == MARK) | after["cut"]
    after_pause = np.flatnonzero(tokens["word"][:-1] == w.SEMICOLON) + 1
    clauses = np.concatenate(
        [numbers[ends[closing | (ends == len(tokens))] - 1], numbers[after_pause]]
    )
    short = clauses[(clauses >= 0) & (sizes[clauses] <= _SUBTYPE_WORDS)]
    tokens["field"][np.isin(numbers, short) & (tokens["field"] == 0)] = field("type")


def with_covering(found: Table) -> Table:
    """Note which findings are just a part of a longer name, as "carcinoma" mostly is."""
    merit = 4 * ~found.implied + 2 * (found.tie == AT) + found.own + 8 * (found.tie == AT)
    found.covered = find_covered(found.match, ~found.partial, merit)
    return found


def _qualify(found: Table, qualifiers: Qualifiers) -> None:
    bounds = found.match["low"], found.match["high"]
    near = qualifiers.around(found.first, found.end, *bounds)
    # "With mucinous features" and "focally clear cell" describe a part of the tumour.
    trails = found.end > found.token + 1
    featured = (near.after("feature") <= 2) & (near.after("subtype") > near.after("feature"))
    focal = (near.before("focal") == 0) & (near.after("subtype") > 2)
    found.partial = (found.size > 1) & (
        trails & (featured | focal) | (near.before("focal") == 1) & (found.gap > 0)
    )
    found.subtype = trails & (near.after("subtype") <= 2)
    found.invasive = near.near("invasive", 8) | (near.before("invasion") == 0)
    found.metastatic = (near.before("metastatic") <= 6) | (near.after("metastatic") <= 1)
    found.margin = near.near("margin")
    situ = near.after("in_situ")
    in_situ = (
        (near.before("in_situ") <= 6) | (situ <= 1) | (situ <= 6) & (near.after("feature") == FAR)
    )
    spreads = (
        (near.before("invasive") <= 6)
        | (near.after("invasive") <= 3) & (situ > 1)
        | found.metastatic
    )
    behavior = np.where((found.behavior < 2) & (near.before("malignant") <= 1), 3, found.behavior)
    behavior = np.where((behavior == 3) & in_situ & ~spreads, 2, behavior)
    # In "carcinoma in situ and invasive melanoma", the invasion is another name's.
    later = (near.after("also_invasive") <= 3) & (found.token == _last_in_clause(found))
    found.invasive |= later
    found.behavior = np.where(
        (behavior == 2) & (later | (near.before("invasive") <= 1)), 3, behavior
    )
    found.institution, found.test = (
        np.isin(found.end, qualifiers.first[qualifiers.of_kind(kind)])
        & ~qualifiers.tokens["cut"].take(found.end, mode="clip")
        for kind in ("institution", "test")
    )


def _last_in_clause(found: Table) -> Array:
    """For each finding, the token of its clause's last."""
    _, clauses = np.unique(found.clause, return_inverse=True)
    return greatest(clauses, found.token, len(found))[clauses]


def weigh_findings(
    found: Table, reading: Reading, qualifiers: Qualifiers, counting: Array
) -> Table:
    """Set each finding's `standing`. Returns a table of the texts.

    `counting` says for each cue whether a diagnosis that it hedges still counts.
    """
    count, tokens = len(reading.bounds) - 1, reading.tokens
    starts = np.flatnonzero(
        np.diff(tokens["clause"], prepend=-1).astype(bool) & (tokens["clause"] >= 0)
    )
    clauses = located(reading, starts)
    texts = Table(text=np.arange(count))
    texts.has_verdict = any_by(
        clauses.text, VERDICT[clauses.section] & ~_ADDED[clauses.section], count
    )

    fluids = located(reading, qualifiers.first[qualifiers.of_kind("cytology")])
    titled = (
        fluids.header
        | GROSS[fluids.section]
        | (fluids.token < reading.bounds[fluids.text] + _HEADING_ZONE)
    )
    cytology = any_by(fluids.text, titled & ~HISTORY[fluids.section], count)[found.text]
    counts = (found.status == UNCERTAIN) & counting[found.cue] & ~cytology
    found.hedge = np.isin(found.status, (UNCERTAIN, UNLIKELY))

    # Text above the first heading may be a diagnosis that has none, or a letterhead.
    central = (
        VERDICT[found.section]
        | ~texts.has_verdict[found.text]
        | (found.section == 0) & ~found.vague
    )
    found.standing = np.select(
        [
            (found.status >= NEGATED)
            | found.institution
            | IRRELEVANT[found.section] & (found.vague | ~found.invasive),
            (found.status == HISTORICAL) | HISTORY[found.section] | found.test,
            GROSS[found.section] | found.header | ~central,
            found.hedge & ~counts,
        ],
        [DENIED, PAST, ASIDE, HEDGED],
        STATED,
    )
    changes = located(reading, qualifiers.first[qualifiers.of_kind("change")])
    _apply_amendments(found, texts, changes, clauses, tokens)
    return texts


def _apply_amendments(
    found: Table, texts: Table, changes: Table, clauses: Table, tokens: Array
) -> None:
    """A diagnosis in an amendment replaces the others, and so does its withdrawal."""

    def in_text(holds: Array) -> Array:
        return any_by(found.text, holds, len(texts))

    added, named = _ADDED[found.section], (found.standing >= HEDGED) & ~found.vague & ~found.covered
    worded = any_by(changes.text, _ADDED[changes.section], len(texts)) | in_text(
        found.status == WITHDRAWN
    )
    # An addendum that names another kind of tumour, and no other specimen, changes the diagnosis.
    earlier = named & ~added
    other_kind = ~shares(found.text, found.group + 1, found.text[earlier], found.group[earlier] + 1)
    # So does one that names a rival of the same group, as lobular is of ductal.
    rival = ~shares(found.text, found.histology, found.text[earlier], found.histology[earlier])
    other_kind |= rival & (found.size > 1) & ~found.metastatic & (found.behavior == 3)
    other_kind &= (
        named & added & found.grave & ~found.partial & (found.part < 0) & (found.standing == STATED)
    )
    worded |= (
        in_text(other_kind) & in_text(earlier) & ~in_text(named & added & ~other_kind & found.grave)
    )
    inside = _AMENDMENT[found.section] | added & worded[found.text]
    inside |= np.isin(found.clause, changes.clause) & worded[found.text]
    nodes = np.isin(found.clause, tokens["clause"][tokens["classes"] & w.NODE != 0])
    denial = (found.standing == DENIED) & found.grave & ~found.margin & ~nodes & ~found.metastatic
    replaced = in_text(inside & named & (found.grave | worded[found.text])) | worded & in_text(
        inside & denial | (found.status == WITHDRAWN)
    )
    found.standing[replaced[found.text] & ~inside & (found.standing >= ASIDE)] = SUPERSEDED
    texts.amended = worded | any_by(clauses.text, _AMENDMENT[clauses.section], len(texts))
    texts.superseded = in_text(
        (found.standing == SUPERSEDED) & found.grave | (found.status == WITHDRAWN)
    )
    # An addendum that finds no cancer puts the diagnosis in doubt, unless that was sure.
    doubted = shares(
        found.text, found.histology, found.text[added & denial], found.histology[added & denial]
    )
    sure = in_text(earlier & found.grave & ~found.hedge & ~doubted | named & added & found.grave)
    texts.doubted = (
        in_text(added & denial) & in_text(~added & found.grave & (found.standing >= HEDGED)) & ~sure
    )

    # So does an amendment that speaks of anything but cancer.
    restating = tokens["clause"][_AMENDMENT[tokens["section"]] & (tokens["name"] >= 0)]
    restated = any_by(clauses.text, np.isin(clauses.clause, restating), len(texts))
    texts.doubted |= restated & in_text(earlier & found.grave) & ~in_text(inside & found.grave)
