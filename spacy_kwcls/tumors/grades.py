"""A tumour's candidates for grade."""

import numpy as np

from ..compiled import inner
from .attributes import GRADED, GRADES
from .ranking import take_logs, tally
from .standing import ASIDE
from .tables import GRADE_FIELD, GROSS, HISTORY, VERDICT, Row

Array = np.ndarray

_HIGHEST_NUMBER = GRADES.index("4")


@inner
def grade_candidates(
    candidates: Array, tumor: Row, found: Array, attributes: Array, codes: Array
) -> int:
    """`attributes` are as `nearness.relate` gives them. Returns how many there are."""
    count, highest, two_tiers = 0, 0, False
    for g in range(len(attributes)):
        grade = attributes[g]
        other_part = grade.in_situ & ~tumor.in_situ & ~grade.own_clause
        if (grade.kind != GRADED) | HISTORY[grade.section] | other_part:
            continue
        whole = ~grade.aspect & ~grade.in_situ
        merit = whole + 2 * grade.primary_clause
        i, count = tally(candidates, count, grade.value, (grade.token, grade.end), merit)
        own, highest = candidates[i], max(highest, grade.value * (grade.value <= _HIGHEST_NUMBER))
        own["mentions"] += whole
        own["in its clause"] += whole & grade.primary_clause
        own["in its specimen"] += whole & grade.primary_part
        own["as the grade"] += whole & (grade.field == GRADE_FIELD)
        own["in the diagnosis"] += whole & VERDICT[grade.section]
        own["in the gross description"] += GROSS[grade.section]
        own["in words"] += grade.worded
        own["of one aspect"] += grade.aspect
        own["of a part in situ"] += grade.in_situ
    take_logs(candidates[:count])
    for f in range(len(found)):
        two_tiers |= codes[found[f].histology].urothelial & (found[f].standing >= ASIDE)
    for i in range(count):
        own, lettered = candidates[i], candidates[i].value > _HIGHEST_NUMBER
        own["low or high"] = lettered & (not two_tiers)
        own["low or high, where that is the scale"] = lettered & two_tiers
        own["highest"] = own.value == highest
    return count
