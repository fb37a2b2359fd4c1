"""The sites that reports mention, and what the words around each say of it."""

from collections.abc import Sequence

import numpy as np

from ..icdo.groups import Groups
from ..reading.lexis import Lexis
from ..reading.phrases import build_phrases, find_phrases
from ..reading.reader import Reading
from ..reading.statuses import NEGATED
from ..terms.names import name_key
from ..terms.pathology import PART, SiteName
from .qualifiers import Qualifiers
from .tables import Table, located, ranges

Array = np.ndarray


class SiteTable:
    def __init__(self, names: Sequence[SiteName], groups: Groups, lexis: Lexis) -> None:
        self._groups = groups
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
        self._phrases = build_phrases((own, i) for i, own in enumerate(forms))
        self._bounds = np.cumsum([0, *map(len, meanings.values())])
        self._meanings = np.array([meaning for own in meanings.values() for meaning in own])

    def find(self, reading: Reading, qualifiers: Qualifiers) -> Table:
        """A row for each subsite that each phrase can mean."""
        first, end, phrase = find_phrases(reading.tokens, *self._phrases, True).T
        near = qualifiers.around(first, end, first * 0, first * 0 + len(reading.tokens))
        places = located(
            reading,
            first,
            end=end,
            reached=(near.before("reaches") <= 4)
            | (near.before("invasive") <= 3) & ~near.near("mass", 1),
            involved=near.after("reached") <= 4,
            source=near.after("origin_after") <= 2,
            after_source=near.before("origin_before") <= 2,
            labelled=near.before("label") <= 6,
            sided=near.near("right", 1) | near.near("left", 1),
            margin=near.near("margin", 3),
            mass=near.near("mass", 8),
        )
        places.denied = places.status >= NEGATED
        mention, row = ranges(self._bounds[phrase], self._bounds[phrase + 1])
        places = places.take(mention)
        places.subsite, places.role = self._meanings[row].T
        places.site, places.named = places.subsite // 10, places.role != PART
        places.secondary = self._groups.secondary[places.subsite]
        return places
