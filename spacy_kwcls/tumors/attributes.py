"""Each tumour's candidates for laterality and grade."""

import numpy as np

from ..icdo.groups import Groups
from ..reading import lexis as w
from ..reading.reader import Reading
from ..reading.statuses import NEGATED
from ..reading.tokens import MARK, NUMBER, SPACE
from .findings import ASIDE
from .qualifiers import Qualifiers
from .ranking import Candidates, greatest, tally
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
    shares,
)

Array = np.ndarray

# NAACCR's codes for laterality.
UNPAIRED, RIGHT, LEFT, BOTH, MIDLINE, UNKNOWN = 0, 1, 2, 4, 5, 9
_SIDES = {"right": RIGHT, "left": LEFT, "both": BOTH, "midline": MIDLINE}
# A grade's value is its place here.
GRADES = "91234LH"


def _valued(reading: Reading, qualifiers: Qualifiers, kinds: dict[str, int]) -> Table:
    rows = qualifiers.of_kind(*kinds)
    bits = [qualifiers.bits[rows] >> qualifiers.kinds[kind] & 1 == 1 for kind in kinds]
    value = np.select(bits, list(kinds.values()))
    return located(reading, qualifiers.first[rows], end=qualifiers.end[rows], value=value)


def find_sides(reading: Reading, qualifiers: Qualifiers) -> Table:
    sides = _valued(reading, qualifiers, _SIDES)
    # A lone R or L is a side only in "R breast".
    own, after = reading.tokens[sides.token], reading.tokens.take(sides.end, mode="clip")
    placed = (after["classes"] & w.ANATOMY != 0) & (after["gap"] == SPACE)
    return sides.take((sides.status < NEGATED) & (placed | (own["end"] - own["start"] > 1)))


def side_candidates(tumors: Table, sides: Table, places: Table, groups: Groups) -> Candidates:
    """`sides` and `places` are as `beside_tumors` gives them."""
    own = places.take(places.site == tumors.site[places.tumor])
    place, token = ranges(np.maximum(own.token - 2, 0), own.end + 3)
    beside = shares(sides.tumor, sides.token, own.tumor[place], token)
    with_site = shares(sides.tumor, sides.clause, own.tumor, own.clause)
    elsewhere = shares(sides.tumor, sides.clause, places.tumor, places.clause) & ~with_site
    in_heading, asked = sides.primary_part & sides.header, sides.field == field("side")
    columns = {
        "mentions": sides.text >= 0,
        "beside the site": beside & with_site,
        "with another site": elsewhere,
        "in its specimen's heading": in_heading & ~elsewhere,
        "in another heading": sides.header & ~sides.primary_part,
        "in its clause": sides.primary_clause & ~elsewhere,
        "in its clause, beside the site": sides.primary_clause & beside,
        "as the laterality": asked,
        "as the tumour's site": sides.field == field("site"),
        "in the diagnosis": VERDICT[sides.section] & ~elsewhere,
        "in the history": HISTORY[sides.section],
    }
    paired = groups.sided[tumors.subsite][sides.tumor]
    usable = np.where(
        tumors.metastasis[sides.tumor], beside & with_site & ~sides.header, ~elsewhere | asked
    )
    usable &= paired & ((sides.value <= LEFT) | beside & with_site)
    # Cancer in each of two ovaries is one tumour, of both sides.
    seat = usable & (in_heading & with_site | sides.primary_clause & beside)
    each = [
        any_by(sides.tumor, seat & (sides.value == side), len(tumors)) for side in (RIGHT, LEFT)
    ]
    one = groups.one_when_bilateral[tumors.subsite]
    value = np.where((each[0] & each[1] & one)[sides.tumor], BOTH, sides.value)
    usable &= (value != BOTH) | one[sides.tumor] | sides.adjacent
    spans = np.stack([sides.token, sides.end], axis=1)[usable]
    kept = {name: column[usable] for name, column in columns.items()}
    return tally(sides.tumor[usable], value[usable], spans, (2 * seat + beside)[usable], kept)


def find_grades(reading: Reading, qualifiers: Qualifiers) -> Table:
    worded = {grade: value for value, grade in enumerate(GRADES) if value}
    grades = _valued(
        reading, qualifiers, worded | {f"after_grade_{g}": v for g, v in worded.items()}
    )
    tokens, everywhere = reading.tokens, (grades.token * 0, grades.token * 0 + len(reading.tokens))
    near = qualifiers.around(grades.token, grades.end, *everywhere)
    grades.bare = np.logical_or.reduce([near.before(f"after_grade_{g}") == 0 for g in worded])
    grades.worded = ~grades.bare & (grades.end - grades.token > 1)
    grades.aspect = (near.before("aspect") <= 2) | (near.after("aspect") <= 1)
    grades.in_situ = near.near("in_situ", 6)
    before, after = tokens.take(grades.token - 1), tokens.take(grades.end, mode="clip")
    # In "grade 2-3" the higher counts. "Grade 2/3" and "2 of 3" give the scale.
    ranged = np.isin(before["word"], (w.DASH, w.TO)) & (
        near.before("grade") == 2 + (before["word"] == w.TO)
    )
    alone = (after["shape"] == MARK) | after["cut"] | (grades.end == len(tokens))
    answer = (grades.field == field("grade")) & tokens["cut"][grades.token] & alone
    digits = tokens.take(grades.end + 1, mode="clip")
    decimal = (after["word"] == w.STOP) & (digits["gap"] == 0) & (digits["shape"] == NUMBER)
    counts = ~grades.bare | ((near.before("grade") == 1) | ranged | answer) & ~decimal
    counts &= ~np.append(ranged[1:] & (grades.token[1:] - grades.end[:-1] == 1), False)[
        : len(counts)
    ]
    counts &= (near.before("not_graded") > 2) & (near.after("not_graded") > 3)
    return grades.take(counts & (grades.status < NEGATED) & ~IRRELEVANT[grades.section])


def grade_candidates(tumors: Table, found: Table, grades: Table, groups: Groups) -> Candidates:
    """`grades` are as `beside_tumors` gives them."""
    grades = grades.take(
        ~HISTORY[grades.section]
        & (~grades.in_situ | tumors.in_situ[grades.tumor] | grades.own_clause)
    )
    whole = ~grades.aspect & ~grades.in_situ
    candidates = tally(
        grades.tumor,
        grades.value,
        np.stack([grades.token, grades.end], axis=1),
        whole + 2 * grades.primary_clause,
        {
            "mentions": whole,
            "in its clause": whole & grades.primary_clause,
            "in its specimen": whole & grades.primary_part,
            "as the grade": whole & (grades.field == field("grade")),
            "in the diagnosis": whole & VERDICT[grades.section],
            "in the gross description": GROSS[grades.section],
            "in words": grades.worded,
            "of one aspect": grades.aspect,
            "of a part in situ": grades.in_situ,
        },
    )
    features, tumor, value = candidates.features, candidates.tumor, candidates.value
    lettered = value > GRADES.index("4")
    two_tiers = any_by(
        found.tumor, groups.urothelial[found.histology] & (found.standing >= ASIDE), len(tumors)
    )
    features["low or high"] = lettered & ~two_tiers[tumor]
    features["low or high, where that is the scale"] = lettered & two_tiers[tumor]
    features["highest"] = ~lettered & (
        value == greatest(tumor, value * ~lettered, len(tumors))[tumor]
    )
    return candidates
