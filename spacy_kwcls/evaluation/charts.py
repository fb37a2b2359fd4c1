"""The geometry of the report's charts. `templates/chart.html` draws them as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

WIDTH, HEIGHT = 460, 290
LEFT, RIGHT, TOP, BOTTOM = 52, WIDTH - 16, 16, HEIGHT - 54


class Axis(NamedTuple):
    title: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]

    def place(self, value: float, start: float, end: float) -> float:
        share = (min(max(value, self.low), self.high) - self.low) / (self.high - self.low)
        return round(start + share * (end - start), 1)


class Series(NamedTuple):
    kind: str
    """"line", "dots", "bars", or "mark" for one labelled point."""
    model: int
    points: Sequence[tuple[float, float, str]]
    """Each with its tooltip or label."""


@dataclass
class Chart:
    title: str
    caption: str
    x: Axis
    y: Axis
    series: list[Series] = field(default_factory=list)

    def across(self, value: float) -> float:
        return self.x.place(value, LEFT, RIGHT)

    def up(self, value: float) -> float:
        return self.y.place(value, BOTTOM, TOP)


def percent_axis(title: str, lowest: float = 0) -> Axis:
    """Up to 100%, from a round share below `lowest`."""
    span = next(span for span in (0.05, 0.1, 0.25, 0.5, 1.0) if span >= 1 - lowest)
    ticks = [1 - span * i / 5 for i in range(6)]
    return Axis(title, 1 - span, 1, [(tick, f"{tick:.0%}") for tick in ticks])


def count_axis(title: str, largest: int) -> Axis:
    """Takes `log10(count)`."""
    powers = range(math.floor(math.log10(largest)) + 1)
    return Axis(title, -0.1, math.log10(largest) + 0.1, [(p, f"{10**p:,}") for p in powers])


def category_axis(title: str, names: Sequence[str]) -> Axis:
    return Axis(title, -0.5, len(names) - 0.5, list(enumerate(names)))
