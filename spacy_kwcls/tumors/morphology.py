"""A tumour's behaviour, and its candidates for histology. Here `found` has its own findings."""

import numpy as np

from ..compiled import inner
from ..icdo.groups import refines
from ..reading.statuses import AFFIRMED, NEGATED
from ..terms.pathology import AT
from . import qualifiers as q
from .combinations import log_share
from .ranking import keep_first_in_priority, take_logs, tally
from .standing import ASIDE, DENIED, HEDGED, PAST, STATED
from .tables import ADDED, HISTORY, IRRELEVANT, TYPE_FIELD, VERDICT, Row, sections

Array = np.ndarray

_FROZEN, _BACKGROUND = sections("frozen"), HISTORY | IRRELEVANT


@inner
def mark_elsewhere(found: Array, number: int, subsite: int, usual: Array) -> None:
    """Note the names that hold only at another site than their tumour's, if others are left."""
    others = False
    for i in range(len(found)):
        own = found[i]
        if own.tumor == number:
            own.elsewhere = own.at_site & (own.tie == AT) & ~usual[own.sites, subsite].here
            others |= ~own.elsewhere & (own.standing >= ASIDE)
    for i in range(len(found)):
        found[i].elsewhere &= others or found[i].tumor != number


@inner
def mark_invasion(
    tokens: Array, qualifiers: Array, t: int, clauses: Array, parts: Array
) -> tuple[bool, bool]:
    """Mark where text `t` states invasion, and where it denies it. Returns whether it does."""
    invaded = confined = False
    for i in range(len(qualifiers)):
        own, word = qualifiers[i], tokens[qualifiers[i].first]
        clause, part, invasive = clauses[word.clause], parts[word.part], q.is_a(own, q.INVASIVE)
        if _BACKGROUND[word.section]:
            continue
        if invasive & (word.status == AFFIRMED):
            invaded, clause.invaded, part.invaded = True, t, t
        denied = (invasive | q.is_a(own, q.INVASION)) & (word.status == NEGATED)
        if denied | q.is_a(own, q.STAGE_IN_SITU) & (word.status == AFFIRMED):
            confined, clause.confined, part.confined = True, t, t
    return invaded, confined


@inner
def settle_behavior(
    tumor: Row,
    number: int,
    found: Array,
    said: tuple[bool, bool],
    clauses: Array,
    parts: Array,
    marks: Array,
    codes: Array,
) -> int:
    """Make a tumour in situ or invasive, and never both. Returns how many findings are left."""
    invades, confined, first_in_situ = said[0] & tumor.alone, said[1] & tumor.alone, -1
    for i in range(len(found)):
        own, clause, part = found[i], clauses[found[i].clause], parts[found[i].part]
        if own.elsewhere:
            continue
        invades |= (clause.invaded == own.text) | (own.part >= 0) & (part.invaded == own.text)
        confined |= (clause.confined == own.text) | (own.part >= 0) & (part.confined == own.text)
        if (own.standing >= ASIDE) & (own.behavior == 2):
            marks[own.histology].in_situ = number
            first_in_situ = own.token if first_in_situ < 0 else first_in_situ
    in_situ, malignant, apart, other_kind, surface = first_in_situ >= 0, False, False, False, False
    for i in range(len(found)):
        own = found[i]
        if (own.standing >= ASIDE) & (own.behavior == 3) & ~own.covered & ~own.elsewhere:
            # A later "the carcinoma" is the one in situ again. Another kind, or an earlier, is not.
            repeats = (marks[own.histology].in_situ == number) | own.vague
            repeats &= in_situ & (own.token > first_in_situ)
            invades |= (own.invasive | own.metastatic) & (own.standing == STATED)
            apart |= ~repeats & (own.standing == STATED)
            other_kind |= ~repeats & ~own.vague
            malignant, surface = True, surface | codes[own.histology].urothelial
    shown = confined and (surface or (in_situ and not other_kind))
    tumor.in_situ = not invades and (shown or (in_situ and not apart))
    count = 0
    for i in range(len(found)):
        own = found[i]
        if tumor.in_situ & (own.behavior == 3):
            own.behavior = 2
        if not (own.elsewhere | malignant & ~tumor.in_situ & (own.behavior == 2)):
            found[count], count = own, count + 1
    return count


@inner
def tally_histologies(candidates: Array, found: Array, subsite: int, usual: Array) -> int:
    """A value is a morphology as a number: 81403. Returns how many there are."""
    count, first = 0, -1
    for f in range(len(found)):
        finding = found[f]
        live, whole = finding.standing >= ASIDE, ~finding.covered
        plain = live & whole & ~finding.partial
        stated = plain & (finding.standing == STATED)
        first = finding.token if stated & ~finding.vague & (first < 0) else first
        merit = 4 * finding.standing + 2 * plain + VERDICT[finding.section]
        value = finding.histology * 10 + finding.behavior
        i, count = tally(candidates, count, value, (finding.first, finding.end), merit)
        own = candidates[i]
        own.wholes += plain
        own["mentions"] += live & whole
        own["stated"] += stated
        own["stated, with no gap"] += stated & (finding.gap == 0)
        own["stated, with a wide gap"] += plain & (finding.gap > 2)
        own["in the diagnosis"] += stated & VERDICT[finding.section]
        own["first stated"] += stated & ~finding.vague & (finding.token == first)
        own["as the histologic type"] += plain & (finding.field == TYPE_FIELD)
        own["as a subtype"] += plain & finding.subtype
        own["in an addendum"] += plain & ADDED[finding.section]
        own["in a frozen section"] += plain & _FROZEN[finding.section]
        own["invasive"] += plain & finding.invasive
        own["metastatic"] += plain & finding.metastatic
        own["hedged"] += whole & (finding.standing >= HEDGED) & finding.hedge
        own["only a feature"] += live & whole & finding.partial
        # "Adenocarcinoma", in a report that elsewhere gives its subtype.
        own["within a longer name"] += live & finding.covered & ~finding.partial
        own["in the history"] += whole & (finding.standing == PAST)
        own["denied"] += whole & (finding.standing == DENIED)
        own["usual at the site"] += live & usual[finding.sites, subsite].here
        own["has usual sites"] += live & (finding.site_count > 0)
        own["in the lexicon"] += live & whole & finding.own
        own["vague"] += finding.vague
        own["length"] += plain * finding.size
        own["generality"] += plain * finding.generality
    for i in range(count):
        candidates[i].priority = 0 if candidates[i]["mentions"] else -1
    count = keep_first_in_priority(candidates[:count])
    take_logs(candidates[:count])
    return count


@inner
def weigh_histologies(
    candidates: Array, subsite: int, length: int, codes: Array, specific: Array, shares: Array
) -> int:
    """Add the features that are no counts. Returns how many candidates the rules leave."""
    for i in range(len(candidates)):
        own = candidates[i]
        own["usual at the site"] = own["usual at the site"] > 0
        own["has usual sites"] = own["has usual sites"] > 0
        own["in the lexicon"], own["vague"] = own["in the lexicon"] > 0, own["vague"] > 0
        own["length"] = np.expm1(own["length"]) / max(own.wholes, 1)
        own["generality"] = np.expm1(own["generality"]) / max(own.wholes, 1)
        own["named as a whole"], own["ever stated"] = own.wholes > 0, own["stated"] > 0
        own["has a subtype"] = own["within a longer name"] > 0
        own["share of the site's cases"] = log_share(shares, subsite, own.value)
        # One mention is as telling in a line as five are in five pages.
        own["report's length"] = np.log(length) / 3 - 2
    mentions = 0.0
    for i in range(len(candidates)):
        own = candidates[i]
        for j in range(len(candidates)):
            other = candidates[j]
            refined = other.wholes > 0 and refines(
                codes, specific, other.value // 10, own.value // 10
            )
            own["a subtype is named"] = max(own["a subtype is named"], refined)
            own.priority -= _beats(other, own, refined)
        mentions += np.expm1(own["mentions"]) * (own.priority == 0)
    for i in range(len(candidates)):
        candidates[i]["share of the mentions"] = np.expm1(candidates[i]["mentions"]) / mentions
    return keep_first_in_priority(candidates)


@inner
def _beats(other: Row, own: Row, is_subtype: bool) -> bool:
    """A subtype that is plainly stated beats its general term, and any name beats "carcinoma"."""
    hedged, other_hedged = own["hedged"] >= own["mentions"], other["hedged"] >= other["mentions"]
    stated, other_stated, other_vague = own["stated"] > 0, other["stated"] > 0, other["vague"] > 0
    possible, other_possible = hedged & ~stated, other_hedged & ~other_stated
    vaguer = (own["vague"] > 0) & (~other_vague | (other.value // 10 > own.value // 10))
    return (
        is_subtype & (other["stated, with no gap"] > 0) & ~other_hedged
        # A hedged name gives way to one that is not, unless that is as vague as "carcinoma".
        | hedged & ~other_hedged & other_stated & ~other_vague
        | vaguer & (other.wholes > 0) & (~other_possible | possible)
        | possible & other_stated & (other.value // 10 > 8000)
    )
