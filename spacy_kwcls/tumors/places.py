"""The sites that reports mention, and what the words around each say of it."""

from collections.abc import Sequence

import numpy as np

from ..compiled import kernel
from ..reading.lexis import Lexis
from ..reading.phrases import build_phrases
from ..reading.statuses import NEGATED
from ..terms.names import name_key
from ..terms.pathology import PART, SiteName
from . import qualifiers as q
from .tables import MENTION, locate

Array = np.ndarray


class SiteTable:
    def __init__(self, names: Sequence[SiteName], lexis: Lexis) -> None:
        meanings: dict[str, list[tuple[int, int]]] = {}
        self.unspecified = np.full(100, -1)
        """For each site, its subsite where a report names none."""
        for name, subsite, role in names:
            key = " , ".join(map(name_key, name.split(", ")))
            meanings.setdefault(key, []).extend([(subsite, role)] * (subsite >= 0))
            if subsite >= 0 and self.unspecified[subsite // 10] < 0:
                self.unspecified[subsite // 10] = subsite
        self.subsites = sorted({name.subsite for name in names} - {-1})
        forms = (lexis.number_forms(key.split()) for key in meanings)
        self.phrases = build_phrases((own, i) for i, own in enumerate(forms))
        self.bounds = np.cumsum([0, *map(len, meanings.values())])
        self.meanings = np.array([meaning for own in meanings.values() for meaning in own])


@kernel
def find_places(
    tokens: Array, texts: Array, qualifiers: Array, phrases: Array, bounds: Array, meanings: Array
) -> Array:
    """A mention for each subsite that each of the `phrases` can mean."""
    count = 0
    for i in range(len(phrases)):
        count += bounds[phrases[i, 2] + 1] - bounds[phrases[i, 2]]
    places, near = np.zeros(count, MENTION), np.empty((3, q.KINDS), np.int8)
    before, after, either = near[0], near[1], near[2]
    i = count = 0
    for t in range(len(texts) - 1):
        while i < len(phrases) and phrases[i, 0] < texts[t + 1].token:
            first, end, phrase = phrases[i, 0], phrases[i, 1], phrases[i, 2]
            q.measure(tokens, qualifiers, (first, end), (0, len(tokens)), near)
            for row in range(bounds[phrase], bounds[phrase + 1]):
                place, count = places[count], count + 1
                locate(place, tokens, first, t)
                place.end, place.value, place.role = end, meanings[row, 0], meanings[row, 1]
                place.named, place.denied = place.role != PART, place.status >= NEGATED
                invaded = (before[q.INVASIVE] <= 3) & (either[q.MASS] > 1)
                place.reached = invaded | (before[q.REACHES] <= 4)
                place.involved = after[q.REACHED] <= 4
                place.source = after[q.ORIGIN_AFTER] <= 2
                place.after_source = before[q.ORIGIN_BEFORE] <= 2
                place.labelled = before[q.LABEL] <= 6
                place.sided = min(either[q.RIGHT], either[q.LEFT]) <= 1
                place.margin, place.mass = either[q.MARGIN] <= 3, either[q.MASS] <= 8
            i += 1
        texts[t + 1].place = count
    return places
