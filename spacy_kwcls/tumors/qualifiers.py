"""The words around a tumour or a site that change how it is coded: `lexicon/qualifiers.tsv`."""

import numpy as np

from ..compiled import inner
from ..io.wordlists import LIST, rows_of
from ..reading.lexis import Lexis
from ..reading.phrases import build_phrases
from ..reading.statuses import NEGATED
from ..reading.tokens import MARK
from ..terms.names import name_key
from .tables import Row, columns

Array = np.ndarray

_KINDS: dict[str, int] = {}


def _kinds(listed: str) -> list[int]:
    return [_KINDS.setdefault(name, len(_KINDS)) for name in listed.split()]


# The table says what each kind is. One that is not named here only keeps its words from the others.
METASTATIC, INVASIVE, INVASION, ALSO_INVASIVE = _kinds("metastatic invasive invasion also_invasive")
INSTITUTION, TEST, IN_SITU, STAGE_IN_SITU = _kinds("institution test in_situ stage_in_situ")
MALIGNANT, STAGE, FEATURE, FOCAL, SUBTYPE = _kinds("malignant stage feature focal subtype")
ORIGIN_AFTER, ORIGIN_BEFORE, REACHES, REACHED = _kinds("origin_after origin_before reaches reached")
MARGIN, LABEL, MASS, CYTOLOGY, FLUID, CHANGE = _kinds("margin label mass cytology fluid change")
RIGHT, LEFT, BOTH, MIDLINE, CLOCK = _kinds("right left both midline clock")
ASPECT, NOT_GRADED, GRADE = _kinds("aspect not_graded grade")
WORDED_GRADES = tuple(_kinds("1 2 3 4 L H"))
BARE_GRADES = tuple(_kinds(" ".join(f"after_grade_{grade}" for grade in "1234LH")))
KINDS = len(_KINDS)

# It has a bit for each of its kinds.
QUALIFIER = columns("first end", "", ("kinds", np.int64))
# In words. A qualifier that is further away, or absent, is at this distance.
FAR = 15


class QualifierTable:
    def __init__(self, table: bytes, lexis: Lexis) -> None:
        phrases: dict[str, int] = {}
        for row in rows_of(table):
            bit = 1 << _KINDS[row["kind"]] if row["kind"] in _KINDS else 0
            for key in map(name_key, row["phrases"].split(LIST)):
                phrases[key] = phrases.get(key, 0) | bit
        self.kinds = np.array(list(phrases.values()), np.int64)
        forms = (lexis.number_forms(key.split()) for key in phrases)
        self.phrases = build_phrases((own, i) for i, own in enumerate(forms))


@inner
def is_a(qualifier: Row, kind: int) -> bool:
    return qualifier.kinds >> kind & 1 == 1


@inner
def first_from(qualifiers: Array, token: int) -> int:
    """The place of the first one that starts at `token` or after it."""
    low, high = 0, len(qualifiers)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if qualifiers[middle].first < token else (low, middle)
    return low


@inner
def measure(
    tokens: Array, qualifiers: Array, span: tuple[int, int], limits: tuple[int, int], near: Array
) -> None:
    """Fill in how many words away the nearest of each kind is, within the clause and the `limits`.

    The rows of `near` are before the span, after it, and either. Next to it is 1, and inside it is
    0 before it.
    """
    for kind in range(KINDS):
        near[0, kind] = near[1, kind] = near[2, kind] = FAR
    first, end = span
    own, start = tokens[end - 1], first_from(qualifiers, first)
    for step in range(-1, 2, 2):
        i, reached, words = start - (step < 0), (first if step < 0 else end), 1
        while 0 <= i < len(qualifiers) and words < FAR:
            found = qualifiers[i]
            other, inside = tokens[found.first], found.first < end and found.end > first
            if other.clause != own.clause or not limits[0] <= found.first < limits[1]:
                break
            while not inside and (reached > found.end if step < 0 else reached < found.first):
                words += tokens[reached - (step < 0)].shape != MARK
                reached += step
            # "Carcinoma, with no in situ component" is not in situ.
            left = found.kinds * (other.status < NEGATED or own.status >= NEGATED)
            side, distance = int(step > 0 and not inside), words * (not inside)
            while left:
                kind, left = int(np.log2(left & -left)), left & (left - 1)
                near[side, kind] = min(near[side, kind], distance)
                near[2, kind] = min(near[2, kind], distance)
            i += step
