"""A tumour's candidates for site and subsite. A metastasis is coded to where it came from.

Here `found` has that tumour's findings, and `places` is as `nearness.relate` gives it.
"""

import numpy as np

from ..compiled import inner
from ..icdo.groups import refines
from ..icdo.ranges import UNKNOWN_SITE
from ..reading.sections import SECTIONS
from ..terms.pathology import NAME, ONLY, PROCEDURE
from .ranking import keep_first_in_priority, take_logs, tally
from .standing import ASIDE, HEDGED, STATED
from .tables import GROSS, HISTORY, PROCEDURE_FIELD, SIDE_FIELD, SITE, SITE_FIELD, VERDICT, Row

Array = np.ndarray

_SPECIMEN = SECTIONS.index("specimen")
_UNMENTIONED = -1, -1
# A kind of tumour with no more usual sites than this is itself a sign of the site.
_FEW_SITES = 4


@inner
def is_live(finding: Row) -> bool:
    return (finding.standing >= ASIDE) & ~finding.covered & ~finding.header


@inner
def is_metastasis(found: Array, parts: Array, codes: Array) -> bool:
    """Whether a tumour is found only away from where it arose."""
    opened = opens_away = spread = at_home = False
    for i in range(len(found)):
        own, kind, part = found[i], codes[found[i].histology], parts[found[i].part]
        foreign = codes[own.specimen].no_carcinoma & kind.epithelial & ~own.with_organ
        in_fluid = (own.part >= 0) & (part.fluid == own.text) & (kind.epithelial | own.vague)
        own.away = (own.metastatic | foreign | in_fluid) & ~kind.hematologic
        # Once a specimen opens with a metastasis, "the carcinoma" in it is that one.
        own.away |= (own.part >= 0) & (part.opens_with_metastasis == own.text)
        if is_live(own) & ~own.vague and not opened:
            opened, opens_away = True, own.away
    for i in range(len(found)):
        own = found[i]
        seated = (own.part >= 0) | own.invasive | (not opens_away)
        seated &= ~own.vague | own.invasive | (own.histology > 8005) & (own.part >= 0)
        at_home |= is_live(own) & ~own.away & seated
        spread |= is_live(own) & own.away & (own.standing >= HEDGED)
    return spread and not at_home


@inner
def _tally_place(candidates: Array, count: int, value: int, place: Row) -> tuple[int, int]:
    """What site and subsite both count of their mentions."""
    heads = place.primary_part & place.header
    merit = 1 + 4 * ~place.denied + place.own_clause + (place.role == NAME)
    merit += 2 * (heads | place.adjacent | (place.field == SITE_FIELD))
    i, count = tally(candidates, count, value, (place.token, place.end), merit)
    own, seat = candidates[i], ~(place.denied | place.margin | place.reached | place.involved)
    own["mentions"] += seat
    own["in its specimen's heading"] += heads
    own["in another heading"] += place.header & ~place.primary_part
    own["in its specimen"] += seat & place.primary_part & ~place.header
    own["in its clause"] += seat & place.primary_clause
    own["beside its name"] += seat & place.adjacent & place.primary_clause
    heads_metastasis = place.header & place.own_part & ~place.primary_part
    own["with a metastasis"] += place.own_clause & ~place.primary_clause | heads_metastasis
    asked = (place.field == SITE_FIELD) | (place.field == SIDE_FIELD)
    own["as the tumour's site"] += seat & asked
    own["as the procedure"] += (place.role == PROCEDURE) | (place.field == PROCEDURE_FIELD)
    own["as the origin"] += ~place.denied & (place.source | place.after_source)
    own["with a mass"] += seat & place.mass
    own["as the specimen"] += seat & (place.labelled | (place.section == _SPECIMEN))
    own["with a side"] += seat & place.sided
    own["in the gross description"] += seat & GROSS[place.section]
    own["in the diagnosis"] += seat & VERDICT[place.section]
    own["in the history"] += seat & HISTORY[place.section]
    own["reached"] += ~place.denied & (place.reached | place.involved)
    own["as a margin"] += place.margin
    own["denied"] += place.denied
    return i, count


@inner
def _seats(candidate: Row) -> float:
    """Its mentions that say where the tumour is."""
    named = candidate["beside its name"] + candidate["as the tumour's site"]
    return named + candidate["in its specimen's heading"]


@inner
def _is_whole(finding: Row) -> bool:
    return (finding.standing >= ASIDE) & ~finding.covered & ~finding.partial


@inner
def tally_sites(
    candidates: Array,
    tumor: Row,
    number: int,
    found: Array,
    places: Array,
    clauses: Array,
    codes: Array,
) -> int:
    """A value is a site's number: 34. Returns how many there are."""
    _, count = tally(candidates, 0, UNKNOWN_SITE // 10, _UNMENTIONED, 0)
    first = -1
    for p in range(len(places) - 1, -1, -1):
        first = places[p].token if places[p].named & ~codes[places[p].value].secondary else first
    for p in range(len(places)):
        place = places[p]
        if not place.named:
            continue
        i, count = _tally_place(candidates, count, place.value // 10, place)
        own, organ = candidates[i], ~place.denied & ~codes[place.value].no_carcinoma
        near = place.own_clause | place.own_part
        led_to = place.after_source & (near | place.mass) & ~place.reached & tumor.metastasis
        aside = place.header | place.margin | HISTORY[place.section] | GROSS[place.section]
        origin = organ & ~aside & (place.source | led_to)
        own.origin |= origin
        plain = VERDICT[place.section] & place.source & place.after_source & near
        own.plain_origin |= origin & plain
        own.earlier |= organ & (clauses[place.clause].past == number)
        own["first"] += place.token == first
    for f in range(len(found)):
        if _is_whole(found[f]) and 0 < found[f].site_count <= _FEW_SITES:
            _, count = tally(candidates, count, found[f].first_site // 10, _UNMENTIONED, 0)
    take_logs(candidates[:count])
    return count


@inner
def weigh_sites(
    candidates: Array, tumor: Row, found: Array, usual: Array, codes: Array, specific: Array
) -> int:
    """Add the features that are no counts. Returns how many candidates the rules leave."""
    for i in range(len(candidates)):
        own, site = candidates[i], candidates[i].value
        named = fitting = few = few_fitting = 0
        carcinoma = bound_here = unbound = blood = of_one_site = False
        for f in range(len(found)):
            finding, kind = found[f], codes[found[f].histology]
            carcinoma |= kind.epithelial & (finding.standing >= ASIDE)
            if not (_is_whole(finding) and finding.site_count):
                continue
            fits, rare = usual[finding.sites, site * 10].in_site, finding.site_count <= _FEW_SITES
            named, fitting = named + 1, fitting + fits
            few, few_fitting = few + rare, few_fitting + (rare & fits)
            if rare & (finding.first_site // 10 == site):
                own["likeliest for its kind"] = 1
                of_one_site |= finding.site_count <= 2
            bound = (finding.standing == STATED) & (finding.tie == ONLY)
            bound_here, blood = bound_here | bound & fits, blood | bound & kind.hematologic
            unbound |= (finding.standing == STATED) & ~bound
        own["usual for its kind"] = fitting / max(named, 1)
        own["usual for a rare kind"] = few_fitting / max(few, 1)
        own["often secondary"] = codes[site * 10 + 9].secondary | codes[site * 10].secondary
        own["holds no carcinoma"] = codes[site * 10].no_carcinoma & carcinoma
        own["unmentioned"] = own.first_token < 0
        # "Colon, rectum" means the rectum, and "oral cavity, tongue" the tongue.
        for j in range(len(candidates)):
            other = candidates[j]
            stated = _seats(other) + other["in its clause"] > 0
            if stated and refines(codes, specific, other.value * 10, site * 10):
                own["a narrower site is stated"] = 1
                if _seats(own) + own["in its clause"] > 0:
                    other["within a stated site"] = 1
        # These rules come before the ranker, which has seen few metastases.
        unknown = site == UNKNOWN_SITE // 10
        if bound_here and not unbound and (tumor.metastasis or blood):
            own.priority = 6
        elif tumor.metastasis:
            own.priority = max(5 * own.origin, 3 * own.earlier, 2 * of_one_site, 1 * unknown)
        else:
            own.priority = (~unknown | (own.first_token >= 0)) * (1 + 4 * own.plain_origin)
    return keep_first_in_priority(candidates)


@inner
def subsite_candidates(
    candidates: Array,
    tumor: Row,
    found: Array,
    places: Array,
    usual: Array,
    codes: Array,
    fallback: int,
) -> int:
    """A value is a subsite's number, 341, within the tumour's site. `fallback` is "unspecified"."""
    _, count = tally(candidates, 0, fallback, _UNMENTIONED, 0)
    site, site_alone = tumor.value[SITE], 0
    for p in range(len(places)):
        place = places[p]
        site_alone += place.value == fallback
        # The specimen of a metastasis says nothing of where in its organ the primary is.
        telling = ~tumor.metastasis | place.named & ~place.header
        if telling & (place.value // 10 == site) & (place.value != fallback):
            i, count = _tally_place(candidates, count, place.value, place)
            candidates[i]["by its own name"] += place.named & ~place.denied
    for f in range(len(found)):
        finding = found[f]
        typical = usual[finding.sites, finding.first_site].alone
        if _is_whole(finding) & typical & (finding.first_site // 10 == site):
            _, count = tally(candidates, count, finding.first_site, _UNMENTIONED, 0)
    take_logs(candidates[:count])
    any_stated, telling_count = False, 0
    for i in range(count):
        telling_count += (candidates[i].value != fallback) & ~codes[candidates[i].value].incidental
    for i in range(count):
        own, named, fitting = candidates[i], 0, 0
        for f in range(len(found)):
            named += _is_whole(found[f])
            fitting += _is_whole(found[f]) & usual[found[f].sites, own.value].alone
        general, incidental = own.value == fallback, codes[own.value].incidental
        stated = (_seats(own) > 0) | (2 * fitting > named)
        own["unspecified"], own["incidental"], own["stated"] = general, incidental, stated
        own["usual for its kind"], own["one of few"] = fitting / max(named, 1), ~general / count
        own["the site alone"] = general * np.log1p(site_alone)
        own["rivals"] = general * np.log(count)
        stated &= ~(incidental & ((site_alone > 0) | (count > 2)))
        # The surgeon's "upper outer quadrant mass" counts, where no other subsite is named.
        referred = (own["in the history"] > 0) & (own["by its own name"] > 0)
        stated |= referred & (telling_count == 1) & ~incidental
        own.priority, any_stated = ~general | stated, any_stated | stated
    # A subsite that the diagnosis states is never given up for "not otherwise specified".
    return keep_first_in_priority(candidates[:count]) if any_stated else count


@inner
def names_site(places: Array, site: int) -> bool:
    """Whether a phrase of the pathologist's own means that site and no other."""
    start = 0
    while start < len(places):
        end, own, other = start, False, False
        while end < len(places) and places[end].token == places[start].token:
            fits = (places[end].value // 10 == site) & ~places[end].denied
            own, other = own | places[end].named & fits, other | places[end].named & ~fits
            end += 1
        if own and not other and not HISTORY[places[start].section]:
            return True
        start = end
    return False
