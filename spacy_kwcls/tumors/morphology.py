"""Each tumour's behaviour, and its candidates for histology."""

import numpy as np

from ..icdo.groups import Groups
from ..reading.reader import Reading
from ..reading.statuses import AFFIRMED, NEGATED
from ..terms.pathology import AT
from .combinations import Combinations
from .findings import ASIDE, DENIED, HEDGED, PAST, STATED, with_covering
from .qualifiers import Qualifiers
from .ranking import Candidates, greatest, rivalries, tally
from .tables import HISTORY, IRRELEVANT, VERDICT, Table, any_by, field, located, sections, shares

Array = np.ndarray

_ADDED, _FROZEN = sections("addendum", "amendment"), sections("frozen")


def settle_behavior(
    tumors: Table, found: Table, reading: Reading, qualifiers: Qualifiers, groups: Groups
) -> Table:
    """The findings that are left once each tumour is in situ or invasive, and never both."""

    def has(holds: Array) -> Array:
        return any_by(found.tumor, holds, len(tumors))

    def says(status: int, *kinds: str) -> Array:
        words = located(reading, qualifiers.first[qualifiers.of_kind(*kinds)])
        words = words.take((words.status == status) & ~(HISTORY | IRRELEVANT)[words.section])
        anywhere = np.isin(tumors.text, words.text) & tumors.alone
        beside = np.isin(found.clause, words.clause) | np.isin(
            found.part, words.part[words.part >= 0]
        )
        return anywhere | has(beside)

    live = found.standing >= ASIDE
    in_situ, malignant = live & (found.behavior == 2), live & (found.behavior == 3) & ~found.covered
    invades = has(malignant & (found.invasive | found.metastatic) & (found.standing == STATED))
    invades |= says(AFFIRMED, "invasive")
    confined = says(NEGATED, "invasive", "invasion") | says(AFFIRMED, "stage_in_situ")
    # A later "the carcinoma" is the one in situ again. Another kind, or one named first, is not.
    first_in_situ = -greatest(found.tumor[in_situ], -found.token[in_situ], len(tumors), -np.inf)
    repeats = shares(found.tumor, found.histology, found.tumor[in_situ], found.histology[in_situ])
    repeats = (repeats | found.vague) & (found.token > first_in_situ[found.tumor])
    apart = has(malignant & ~repeats & (found.standing == STATED))
    surface = has(malignant & groups.urothelial[found.histology])
    tumors.in_situ = ~invades & (
        has(in_situ) & ~apart
        | confined & (surface | has(in_situ) & ~has(malignant & ~repeats & ~found.vague))
    )
    found.behavior[tumors.in_situ[found.tumor] & (found.behavior == 3)] = 2
    invasive = has(live & (found.behavior == 3) & ~found.covered)
    return found.take((found.behavior != 2) | ~invasive[found.tumor])


def names_at_site(tumors: Table, found: Table, usual: Array) -> Table:
    """Without the names that hold only at another site than their tumour's."""
    elsewhere = found.at_site & ~usual[found.sites, tumors.subsite[found.tumor]] & (found.tie == AT)
    elsewhere &= any_by(found.tumor, ~elsewhere & (found.standing >= ASIDE), len(tumors))[
        found.tumor
    ]
    return with_covering(found.take(~elsewhere))


def histology_candidates(
    tumors: Table, found: Table, usual: Array, combinations: Combinations, groups: Groups
) -> Candidates:
    """A value is a morphology as a number: 81403."""
    live, whole = found.standing >= ASIDE, ~found.covered
    plain = live & whole & ~found.partial
    stated = plain & (found.standing == STATED)
    named = stated & ~found.vague
    first = -greatest(found.tumor[named], -found.token[named], len(tumors), -np.inf)
    # "Adenocarcinoma", in a report that elsewhere gives its subtype.
    refined = live & found.covered & ~found.partial
    candidates = tally(
        found.tumor,
        found.histology * 10 + found.behavior,
        np.stack([found.first, found.end], axis=1),
        found.standing * 4 + 2 * plain + VERDICT[found.section],
        {
            "mentions": live & whole,
            "stated": stated,
            "stated, with no gap": stated & (found.gap == 0),
            "stated, with a wide gap": plain & (found.gap > 2),
            "in the diagnosis": stated & VERDICT[found.section],
            "first stated": named & (found.token == first[found.tumor]),
            "as the histologic type": plain & (found.field == field("type")),
            "as a subtype": plain & found.subtype,
            "in an addendum": plain & _ADDED[found.section],
            "in a frozen section": plain & _FROZEN[found.section],
            "invasive": plain & found.invasive,
            "metastatic": plain & found.metastatic,
            "hedged": whole & (found.standing >= HEDGED) & found.hedge,
            "only a feature": live & whole & found.partial,
            "within a longer name": refined,
            "in the history": whole & (found.standing == PAST),
            "denied": whole & (found.standing == DENIED),
            "usual at the site": live & usual[found.sites, tumors.subsite[found.tumor]],
            "has usual sites": live & (found.site_count > 0),
            "in the lexicon": live & whole & found.own,
            "vague": found.vague,
            "length": plain * found.size,
            "generality": plain * found.generality,
            "whole": plain,
        },
    )
    features = candidates.features
    for name in ("usual at the site", "has usual sites", "in the lexicon", "vague"):
        features[name] = features[name] > 0
    for name in ("length", "generality"):
        features[name] = np.expm1(features[name]) / np.maximum(np.expm1(features["whole"]), 1)
    features["named as a whole"] = features.pop("whole") > 0
    features["ever stated"] = features["stated"] > 0
    features["has a subtype"] = features["within a longer name"] > 0
    subsite = tumors.subsite[candidates.tumor]
    features["share of the site's cases"] = combinations.log_share(subsite, candidates.value)
    candidates = candidates.take(features["mentions"] > 0)

    # A subtype that is plainly stated beats its general term, and any name beats "carcinoma".
    features, histology = candidates.features, candidates.value // 10
    one, other = rivalries(candidates)
    vaguer = features["vague"][one] & (
        ~features["vague"][other] | (histology[other] > histology[one])
    )
    refined = groups.refines(histology[other], histology[one]) & features["named as a whole"][other]
    features["a subtype is named"] = any_by(one, refined, len(histology))
    beaten = refined & (features["stated, with no gap"] > 0)[other]
    # A hedged name gives way to one that is not, unless that is as vague as "carcinoma".
    hedged = features["hedged"] >= features["mentions"]
    plain = ~hedged & features["ever stated"]
    beaten = beaten & ~hedged[other] | hedged[one] & (plain & ~features["vague"])[other]
    possible = hedged & ~features["ever stated"]
    beaten |= vaguer & features["named as a whole"][other] & (~possible[other] | possible[one])
    beaten |= possible[one] & features["ever stated"][other] & (histology[other] > 8000)
    candidates = candidates.take(~any_by(one, beaten, len(histology)))
    # One mention is as telling in a line as five are in five pages.
    tumor, mentions = candidates.tumor, np.expm1(candidates.features["mentions"])
    candidates.features["share of the mentions"] = mentions / np.bincount(tumor, mentions)[tumor]
    candidates.features["report's length"] = np.log(tumors.length[tumor]) / 3 - 2
    return candidates
