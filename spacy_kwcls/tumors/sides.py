"""A tumour's candidates for laterality. Mentions here are as `nearness.relate` gives them."""

import numpy as np

from ..compiled import inner
from .attributes import BOTH, HOUR, LEFT, RIGHT, SIDE
from .ranking import take_logs, tally
from .tables import HISTORY, LATERALITY, SIDE_FIELD, SITE, SITE_FIELD, SUBSITE, VERDICT, Row

Array = np.ndarray


@inner
def side_candidates(
    candidates: Array,
    tumor: Row,
    number: int,
    attributes: Array,
    places: Array,
    clauses: Array,
    words: Array,
    subsite: Row,
) -> int:
    """`subsite` is its row of `Groups.codes`. Returns how many there are."""
    for p in range(len(places) * subsite.sided):
        place = places[p]
        clauses[place.clause].with_place = number
        if place.value // 10 == tumor.value[SITE]:
            clauses[place.clause].with_site = number
            for i in range(max(place.token - 2, 0), min(place.end + 3, len(words))):
                words[i].beside_site = number
    count = seated = 0
    # The first round only finds which sides the tumour is seated on.
    for counting in range(2 * subsite.sided):
        for s in range(len(attributes)):
            side, clause = attributes[s], clauses[attributes[s].clause]
            beside, with_site = words[side.token].beside_site == number, clause.with_site == number
            elsewhere, asked = (clause.with_place == number) & ~with_site, side.field == SIDE_FIELD
            heads, of_site = side.primary_part & side.header, beside & with_site
            usable = of_site & ~side.header if tumor.metastasis else ~elsewhere | asked
            if not (usable & (side.kind == SIDE) & ((side.value <= LEFT) | of_site)):
                continue
            seat = heads & with_site | side.primary_clause & beside
            seated |= side.value * (seat & (side.value <= LEFT))
            # Cancer in each of two ovaries is one tumour, of both sides.
            value = BOTH if subsite.one_when_bilateral & (seated == RIGHT | LEFT) else side.value
            if not counting or (value == BOTH) & ~subsite.one_when_bilateral & ~side.adjacent:
                continue
            i, count = tally(candidates, count, value, (side.token, side.end), 2 * seat + beside)
            own = candidates[i]
            own["mentions"] += 1
            own["beside the site"] += of_site
            own["with another site"] += elsewhere
            own["in its specimen's heading"] += heads & ~elsewhere
            own["in another heading"] += side.header & ~side.primary_part
            own["in its clause"] += side.primary_clause & ~elsewhere
            own["in its clause, beside the site"] += side.primary_clause & beside
            own["as the laterality"] += asked
            own["as the tumour's site"] += side.field == SITE_FIELD
            own["in the diagnosis"] += VERDICT[side.section] & ~elsewhere
            own["in the history"] += HISTORY[side.section]
    take_logs(candidates[:count])
    return count


@inner
def read_clock(tumor: Row, attributes: Array, face: Array) -> None:
    """Give a breast with no quadrant that of its "2 o'clock". `face` has the right breast's."""
    side = tumor.value[LATERALITY]
    for i in range(len(attributes) * (RIGHT <= side <= LEFT)):
        own = attributes[i]
        if (own.kind == HOUR) & (own.primary_part & own.header | own.adjacent):
            tumor.value[SUBSITE] = face[(own.value if side == RIGHT else 12 - own.value) - 1]
            tumor.first[SUBSITE], tumor.end[SUBSITE] = own.token, own.end
            return
