"""Each tumour's candidates for site and subsite. A metastasis is coded to where it came from."""

import numpy as np

from ..icdo.groups import Groups
from ..icdo.ranges import UNKNOWN_SITE
from ..reading.sections import SECTIONS
from ..terms.pathology import NAME, ONLY, PROCEDURE
from .findings import ASIDE, HEDGED, PAST, STATED, SUPERSEDED
from .ranking import Candidates, greatest, rivalries, tally
from .tables import GROSS, HISTORY, VERDICT, Table, any_by, field, first_by, ranges, shares

Array = np.ndarray

_BESIDE = 3
# The features of a mention that says where the tumour is.
_SEATS = ("in its specimen's heading", "beside its name", "as the tumour's site")


def beside_tumors(mentions: Table, tumors: Table, found: Table) -> Table:
    """The mentions of each tumour's report, once for each tumour, and their nearness to it.

    Where a report has several tumours, each keeps to its own specimens and clauses.
    """
    limits = (np.searchsorted(mentions.text, tumors.text, side) for side in ("left", "right"))
    tumor, row = ranges(*limits)
    pairs = mentions.take(row)
    own = found.take(
        (found.standing >= SUPERSEDED) & ~found.covered & ~GROSS[found.section] & ~found.header
    )
    primary = ~own.metastatic
    pairs.tumor = tumor
    pairs.own_clause = shares(tumor, pairs.clause, own.tumor, own.clause)
    pairs.own_part = shares(tumor, pairs.part, own.tumor, own.part)
    pairs.primary_clause = shares(tumor, pairs.clause, own.tumor[primary], own.clause[primary])
    pairs.primary_part = shares(tumor, pairs.part, own.tumor[primary], own.part[primary])
    # The words just before a name, within it, and just after it.
    finding, token = ranges(np.maximum(own.first - 1, 0), own.end + _BESIDE + 1)
    touches = (
        shares(tumor, edge, own.tumor[finding], token) for edge in (pairs.token, pairs.end - 1)
    )
    pairs.adjacent = pairs.own_clause & np.logical_or(*touches)
    return pairs.take(tumors.alone[tumor] | pairs.own_clause | pairs.own_part)


def _columns(pairs: Table) -> dict[str, Array]:
    """What site and subsite both count of their mentions."""
    seat = ~(pairs.denied | pairs.margin | pairs.reached | pairs.involved)
    return {
        "mentions": seat,
        "in its specimen's heading": pairs.primary_part & pairs.header,
        "in another heading": pairs.header & ~pairs.primary_part,
        "in its specimen": seat & pairs.primary_part & ~pairs.header,
        "in its clause": seat & pairs.primary_clause,
        "beside its name": seat & pairs.adjacent & pairs.primary_clause,
        "with a metastasis": pairs.own_clause & ~pairs.primary_clause
        | pairs.header & pairs.own_part & ~pairs.primary_part,
        "as the tumour's site": seat & np.isin(pairs.field, (field("site"), field("side"))),
        "as the procedure": (pairs.role == PROCEDURE) | (pairs.field == field("procedure")),
        "as the origin": ~pairs.denied & (pairs.source | pairs.after_source),
        "with a mass": seat & pairs.mass,
        "as the specimen": seat & (pairs.labelled | (pairs.section == SECTIONS.index("specimen"))),
        "with a side": seat & pairs.sided,
        "in the gross description": seat & GROSS[pairs.section],
        "in the diagnosis": seat & VERDICT[pairs.section],
        "in the history": seat & HISTORY[pairs.section],
        "reached": ~pairs.denied & (pairs.reached | pairs.involved),
        "as a margin": pairs.margin,
        "denied": pairs.denied,
    }


def _merit(pairs: Table) -> Array:
    seat = pairs.primary_part & pairs.header | pairs.adjacent | (pairs.field == field("site"))
    return 1 + 4 * ~pairs.denied + 2 * seat + pairs.own_clause + (pairs.role == NAME)


def _with_unmentioned(
    pairs: Table, columns: dict[str, Array], values: Array, tumor: Array, extra: Array
) -> Candidates:
    """The candidates of the mentions, and `extra` ones that need none."""
    spans = np.stack([pairs.token, pairs.end], axis=1)
    table = np.zeros((len(columns), len(pairs) + len(tumor)), np.float32)
    table[:, : len(pairs)] = list(columns.values())
    return tally(
        np.concatenate([pairs.tumor, tumor]),
        np.concatenate([values, extra]),
        np.concatenate([spans, np.full((len(tumor), 2), -1)]),
        np.concatenate([_merit(pairs), np.zeros(len(tumor))]),
        dict(zip(columns, table, strict=True)),
    )


def _usual_share(candidates: Candidates, found: Table, holds: Array, counted: Array) -> Array:
    """For each candidate, the share of its tumour's `counted` findings that `holds` for it."""
    found = found.take(np.flatnonzero(counted)[np.argsort(found.tumor[counted], kind="stable")])
    limits = (np.searchsorted(found.tumor, candidates.tumor, side) for side in ("left", "right"))
    candidate, row = ranges(*limits)
    fitting = holds[found.sites[row], candidates.value[candidate]]
    size = len(candidates.tumor)
    return np.bincount(candidate, fitting, size) / np.maximum(np.bincount(candidate, None, size), 1)


def mark_metastases(
    tumors: Table, found: Table, pairs: Table, fluid_clauses: Table, groups: Groups
) -> None:
    """Set `metastasis` on the tumours that are found only away from where they arose."""
    blood = groups.hematologic[found.histology]
    foreign = (
        groups.no_carcinoma[found.specimen]
        & (found.specimen >= 0)
        & groups.epithelial[found.histology]
    )
    foreign &= ~found.with_organ
    headed = fluid_clauses.part[fluid_clauses.header & (fluid_clauses.part >= 0)]
    in_fluid = np.isin(found.part, headed) & (groups.epithelial[found.histology] | found.vague)
    away = (found.metastatic | foreign | in_fluid) & ~blood
    live = (found.standing >= ASIDE) & ~found.covered & ~found.header
    # Once a specimen opens with a metastasis, "the carcinoma" in it is that one.
    away |= first_by(found.part, found.metastatic, live, found.part) == 1
    opens_away = first_by(found.tumor, away, live & ~found.vague, found.tumor) == 1
    at_home = live & ~away & ((found.part >= 0) | found.invasive | ~opens_away)
    at_home &= ~found.vague | found.invasive | (found.histology > 8005) & (found.part >= 0)
    spread = any_by(found.tumor, live & away & (found.standing >= HEDGED), len(tumors))
    tumors.metastasis = spread & ~any_by(found.tumor, at_home, len(tumors))


def site_candidates(
    tumors: Table, found: Table, pairs: Table, usual: Array, groups: Groups
) -> Candidates:
    """A value is a site's number: 34."""
    everyone, pairs = np.arange(len(tumors)), pairs.take(pairs.named)
    named = (found.standing >= ASIDE) & ~found.covered & ~found.partial & (found.site_count > 0)
    few = named & (found.site_count <= 4)
    columns = _columns(pairs)
    stated_origin = (
        ~pairs.denied & ~pairs.header & ~pairs.margin & ~groups.no_carcinoma[pairs.subsite]
    )
    stated_origin &= ~HISTORY[pairs.section] & ~GROSS[pairs.section]
    led_to = pairs.after_source & (pairs.own_clause | pairs.own_part | pairs.mass) & ~pairs.reached
    past = found.take((found.standing == PAST) & ~found.covered)
    columns["origin"] = stated_origin & (pairs.source | led_to & tumors.metastasis[pairs.tumor])
    columns["plain origin"] = (
        columns["origin"]
        & VERDICT[pairs.section]
        & pairs.source
        & pairs.after_source
        & (pairs.own_clause | pairs.own_part)
    )
    columns["earlier"] = (
        ~pairs.denied
        & ~groups.no_carcinoma[pairs.subsite]
        & shares(pairs.tumor, pairs.clause, past.tumor, past.clause)
    )
    columns["first"] = pairs.token == first_by(
        pairs.tumor, pairs.token, ~pairs.secondary, pairs.tumor
    )
    candidates = _with_unmentioned(
        pairs,
        columns,
        pairs.site,
        np.concatenate([everyone, found.tumor[few]]),
        np.concatenate([everyone * 0 + UNKNOWN_SITE // 10, found.first_site[few] // 10]),
    )
    features, tumor, site = candidates.features, candidates.tumor, candidates.value
    at_site = usual.reshape(len(usual), 100, 10).any(axis=2)
    likeliest = shares(tumor, site, found.tumor[few], found.first_site[few] // 10)
    features["usual for its kind"] = _usual_share(candidates, found, at_site, named)
    features["usual for a rare kind"] = _usual_share(candidates, found, at_site, few)
    features["likeliest for its kind"] = likeliest
    features["often secondary"] = groups.secondary[site * 10 + 9] | groups.secondary[site * 10]
    carcinoma = any_by(
        found.tumor, groups.epithelial[found.histology] & (found.standing >= ASIDE), len(tumors)
    )
    features["holds no carcinoma"] = groups.no_carcinoma[site * 10] & carcinoma[tumor]
    features["unmentioned"] = candidates.span[:, 0] < 0
    # "Colon, rectum" means the rectum, and "oral cavity, tongue" the tongue.
    one, other = rivalries(candidates)
    narrower = groups.refines(site[other] * 10, site[one] * 10)
    seats = sum(features[name] for name in _SEATS) + features["in its clause"] > 0
    features["a narrower site is stated"] = any_by(one, narrower & seats[other], len(site))
    features["within a stated site"] = any_by(
        other, narrower & seats[one] & seats[other], len(site)
    )

    # These rules come before the ranker, which has seen few metastases.
    origin, plain, earlier = (
        features.pop(name) > 0 for name in ("origin", "plain origin", "earlier")
    )
    bound = named & (found.tie == ONLY) & (found.standing == STATED)
    only = _usual_share(candidates, found, at_site, bound) > 0
    only &= ~any_by(found.tumor, named & ~bound & (found.standing == STATED), len(tumors))[tumor]
    only &= (
        tumors.metastasis
        | any_by(found.tumor, bound & groups.hematologic[found.histology], len(tumors))
    )[tumor]
    of_one_site = shares(
        tumor,
        site,
        found.tumor[few & (found.site_count <= 2)],
        found.first_site[few & (found.site_count <= 2)] // 10,
    )
    unknown = site == UNKNOWN_SITE // 10
    for_metastasis = np.select([origin, of_one_site & ~earlier, earlier, unknown], [5, 2, 3, 1])
    others = (~unknown | ~features["unmentioned"]) * (1 + 4 * plain)
    priority = np.where(only, 6, np.where(tumors.metastasis[tumor], for_metastasis, others))
    return candidates.take(priority == greatest(tumor, priority, len(tumors))[tumor])


def subsite_candidates(
    tumors: Table, found: Table, pairs: Table, usual: Array, unspecified: Array, groups: Groups
) -> Candidates:
    """A value is a subsite's number, 341, within the tumour's `site`."""
    everyone, fallback = np.arange(len(tumors)), unspecified[tumors.site]
    pairs = pairs.take(pairs.site == tumors.site[pairs.tumor])
    plain = pairs.subsite == fallback[pairs.tumor]
    site_alone, pairs = np.bincount(pairs.tumor, plain, len(tumors)), pairs.take(~plain)
    # The specimen of a metastasis says nothing of where in its organ the primary is.
    pairs = pairs.take(~tumors.metastasis[pairs.tumor] | pairs.named & ~pairs.header)
    named = (found.standing >= ASIDE) & ~found.covered & ~found.partial
    narrow = usual & (usual.reshape(-1, 100, 10).sum(axis=2) == 1).repeat(10, axis=1)
    typical = (
        named
        & narrow[found.sites, found.first_site]
        & (found.first_site // 10 == tumors.site[found.tumor])
    )
    columns = _columns(pairs) | {"by its own name": pairs.named & ~pairs.denied}
    candidates = _with_unmentioned(
        pairs,
        columns,
        pairs.subsite,
        np.concatenate([everyone, found.tumor[typical]]),
        np.concatenate([fallback, found.first_site[typical]]),
    )
    features, tumor = candidates.features, candidates.tumor
    features["unspecified"] = general = candidates.value == fallback[tumor]
    features["usual for its kind"] = _usual_share(candidates, found, narrow, named)
    features["stated"] = stated = np.sum([features[name] for name in _SEATS], axis=0) > 0
    features["stated"] |= features["usual for its kind"] > 0.5
    features["incidental"] = groups.incidental[candidates.value]
    others = (site_alone > 0) | (np.bincount(tumor, None, len(tumors)) > 2)
    stated = stated & ~(features["incidental"] & others[tumor])
    # The surgeon's "upper outer quadrant mass" counts, where no other subsite is named.
    referred = (features["in the history"] > 0) & (features["by its own name"] > 0)
    stated |= (
        referred & (np.bincount(tumor, None, len(tumors))[tumor] == 2) & ~features["incidental"]
    )
    features["one of few"] = ~general / np.bincount(tumor, None, len(tumors))[tumor]
    features["the site alone"] = general * np.log1p(site_alone)[tumor]
    features["rivals"] = general * np.log(np.bincount(tumor, None, len(tumors)))[tumor]
    # A subsite that the diagnosis states is never given up for "not otherwise specified".
    return candidates.take(~general | stated | ~any_by(tumor, stated, len(tumors))[tumor])
