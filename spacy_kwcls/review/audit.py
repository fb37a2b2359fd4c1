"""How the model is doing: the accuracy of what goes unread, and the share that it accepts."""

import math
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from ..classifier.confidence import DEFAULT_TARGET
from .forms import Form
from .store import ACCEPTED, DROPPED, Store

# Of the screened-out reports, this share must hold nothing to report.
SCREEN_TARGET = 0.99
RECENT = 200
_MONTHS_BEFORE, _LEAST_FALL = 6, 0.1
_NAMES = {ACCEPTED: "Accepted", DROPPED: "Screened out"}


class Share(NamedTuple):
    hits: int
    total: int

    @property
    def value(self) -> float:
        return self.hits / max(self.total, 1)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, of 95%."""
        if not self.total:
            return 0.0, 1.0
        z, n = 1.959964, self.total
        half = z * math.sqrt(self.hits * (n - self.hits) / n + z * z / 4)
        low, high = ((self.hits + z * z / 2 + side * half) / (n + z * z) for side in (-1, 1))
        return max(low, 0), min(high, 1)


class Audit(NamedTuple):
    name: str
    period: str
    right: Share
    target: float


def audits(store: Store) -> list[Audit]:
    """Of the random sample alone. A report that someone looked up is likelier to be wrong."""
    model, found = store.setting("model"), []
    for route, name in _NAMES.items():
        accepted = Form.saved(store, model).target if model else DEFAULT_TARGET
        target = accepted if route == ACCEPTED else SCREEN_TARGET
        query = (
            "SELECT agrees FROM report WHERE state = 'reviewed' AND audited "
            "AND route = ? ORDER BY decision"
        )
        marks = [agrees for (agrees,) in store.execute(query, [route])]
        found.append(Audit(name, "all", Share(sum(marks), len(marks)), target))
        if len(marks) > RECENT:
            found.append(
                Audit(name, f"the last {RECENT}", Share(sum(marks[-RECENT:]), RECENT), target)
            )
    return found


def accepted_shares(store: Store) -> dict[str, dict[str, Share]]:
    """By laboratory and month, among the reports that are not screened out."""
    rows = store.execute(
        "SELECT laboratory, month, sum(route = 'accepted'), sum(route != 'dropped') FROM report "
        "WHERE state != 'withdrawn' GROUP BY laboratory, month"
    )
    return {
        laboratory: {month: Share(hits, total) for _, month, hits, total in own if total}
        for laboratory, own in groupby(rows, lambda row: row[0])
    }


def warnings(measured: list[Audit], shares: dict[str, dict[str, Share]]) -> Iterator[str]:
    for name, own in groupby(measured, lambda audit: audit.name):
        _, _, right, target = min(own, key=lambda audit: audit.right.value)
        if right.total and right.value < target:
            verdict = "has slipped" if right.interval[1] < target else "may have slipped"
            yield (
                f"The accuracy of {name.lower()} reports {verdict}: {right.hits:,} of "
                f"{right.total:,} were right ({right.value:.1%}), and the target is {target:.0%}. "
                "Export the reviews, and calibrate or train on them."
            )
    everyone = _pooled([share for months in shares.values() for share in months.values()])
    for laboratory, months in shares.items():
        if months:
            *before, latest = months.values()
            others = Share(everyone.hits - latest.hits, everyone.total - latest.total)
            usual = _pooled(before[-_MONTHS_BEFORE:]) if before else others
            if latest.interval[1] < usual.interval[0] and latest.value < usual.value - _LEAST_FALL:
                yield (
                    f"The share accepted{f' of {laboratory}' * bool(laboratory)} has slipped to "
                    f"{latest.value:.0%} in {max(months)}, against {usual.value:.0%} "
                    f"{'before' if before else 'elsewhere'}. Have its reports changed?"
                )


def _pooled(shares: list[Share]) -> Share:
    return Share(sum(own.hits for own in shares), sum(own.total for own in shares))
