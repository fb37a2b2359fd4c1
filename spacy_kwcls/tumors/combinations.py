"""What a terminology knows of sites and morphologies together: the impossible, and the common."""

from collections.abc import Iterable

import numpy as np

from ..compiled import inner
from ..terms.records import Combination

Array = np.ndarray

_MORPHOLOGIES = 100_000
# A pair that the table of cases lacks has at most this share of its site's.
_RARE = 1e-3


class Combinations:
    """Subsites and morphologies are numbers, as 341 and 81403 are."""

    def __init__(self, impossible: Array, pairs: Array, shares: Array) -> None:
        self.arrays = {"impossible": impossible, "pairs": pairs, "shares": shares}
        self._impossible = frozenset(impossible.tolist())
        self.shares = np.stack([pairs, np.log1p(shares / _RARE) / 3], axis=1)
        """For `log_share`."""

    @classmethod
    def of(cls, rows: Iterable[Combination]) -> "Combinations":
        impossible, weights = set(), dict[int, float]()
        for subsite, morphology, is_impossible, weight in rows:
            if is_impossible:
                impossible.add(subsite * _MORPHOLOGIES + morphology)
            if weight:
                pair = subsite // 10 * _MORPHOLOGIES + morphology
                weights[pair] = weights.get(pair, 0) + weight
        pairs = np.array(sorted(weights), np.int64)
        cases, sites = np.array([weights[pair] for pair in pairs.tolist()]), pairs // _MORPHOLOGIES
        return cls(
            np.array(sorted(impossible), np.int64), pairs, cases / np.bincount(sites, cases)[sites]
        )

    def is_impossible(self, subsite: int, morphology: int) -> bool:
        return subsite * _MORPHOLOGIES + morphology in self._impossible


@inner
def log_share(shares: Array, subsite: int, morphology: int) -> float:
    """How common a morphology is among its site's cases, from 0 to about 2."""
    wanted = subsite // 10 * _MORPHOLOGIES + morphology
    place = np.searchsorted(shares[:, 0], wanted)
    return shares[place, 1] if place < len(shares) and shares[place, 0] == wanted else 0.0
