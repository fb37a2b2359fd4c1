"""Which reports have trained a model, kept as a short hash of each whole text."""

import logging
from collections.abc import Iterable, Sequence

import numpy as np

from ..corpus.reports import Report

logger = logging.getLogger(__name__)

_BYTES = 8


class SeenReports:
    """`network` goes on into a model that starts from this one. `ngrams` are fitted afresh."""

    def __init__(self, **arrays: np.ndarray) -> None:
        self._hashes = {
            part: set(arrays[part].tolist() if part in arrays else ())
            for part in ("network", "ngrams")
        }

    def arrays(self) -> dict[str, np.ndarray]:
        return {part: np.array(sorted(own), np.uint64) for part, own in self._hashes.items()}

    def add(self, fingerprints: Iterable[bytes], part: str = "network") -> None:
        self._hashes[part].update(map(_hash, fingerprints))

    def inherit(self, other: "SeenReports") -> None:
        self._hashes["network"] |= other._hashes["network"]

    def without(self, reports: Sequence[Report]) -> list[Report]:
        """The reports that thresholds may be fitted on."""
        if not self._hashes["network"]:
            logger.warning("This model is too old to know its training reports. Give none of them.")
        new = [
            report
            for report in reports
            if not any(_hash(report.fingerprint) in own for own in self._hashes.values())
        ]
        if len(new) < len(reports):
            logger.warning(
                "%s of the %s reports for thresholds have trained this model, and are left out.",
                *(f"{count:,}" for count in (len(reports) - len(new), len(reports))),
            )
        return new


def _hash(fingerprint: bytes) -> int:
    return int.from_bytes(fingerprint[:_BYTES], "little")
