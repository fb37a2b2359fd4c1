"""Tables of mentions for a batch of reports. Rules are array expressions over the columns."""

from types import SimpleNamespace
from typing import Self

import numpy as np

from ..reading.reader import Reading
from ..reading.sections import FIELDS, SECTIONS

Array = np.ndarray

_PARTS_A_TEXT = 1 << 20


class Table(SimpleNamespace):
    """Columns of equal length, as attributes."""

    def __len__(self) -> int:
        return len(self.text)

    def take(self, rows: Array) -> Self:
        return type(self)(**{name: values[rows] for name, values in vars(self).items()})


def located(reading: Reading, token: Array, **columns: Array) -> Table:
    """A table with a row for each token, that says where it stands and what is asserted of it."""
    own, text = reading.tokens.take(token), np.searchsorted(reading.bounds, token, "right") - 1
    places = {name: own[name] for name in ("clause", "section", "field", "header", "status", "cue")}
    # A part's number, like a clause's, is then unique in the batch.
    part = np.where(own["part"] >= 0, text * _PARTS_A_TEXT + own["part"], -1)
    return Table(token=token, text=text, part=part, **places, **columns)


def sections(*labels: str) -> Array:
    """A table to index by section: whether it is one of these."""
    return np.isin(SECTIONS, labels)


def field(label: str) -> int:
    return FIELDS.index(label)


VERDICT = sections("diagnosis", "impression", "synoptic", "addendum", "amendment")
HISTORY = sections("history", "family_history", "comparison")
GROSS = sections("specimen", "gross")
IRRELEVANT = sections("technique", "recommendation", "boilerplate")


def any_by(groups: Array, holds: Array, count: int) -> Array:
    """For each of `count` groups, whether `holds` is true of any of its rows."""
    found = np.zeros(count, bool)
    found[groups[holds]] = True
    return found


def first_by(groups: Array, values: Array, holds: Array, wanted: Array) -> Array:
    """For each `wanted` group, the value of its first row that `holds`, or -1."""
    holds = holds & (groups >= 0)
    keys, firsts = np.unique(groups[holds], return_index=True)
    places = np.searchsorted(keys, wanted)
    known = np.append(keys, -2)[places] == wanted
    return np.where(known, np.append(values[holds][firsts], -1)[places], -1)


def shares(groups: Array, keys: Array, other_groups: Array, other_keys: Array) -> Array:
    """Whether each row's group and key are those of one of the other rows. A key of -1 is none."""
    ours, theirs = (
        g.astype(np.int64) << 40 | k for g, k in ((groups, keys), (other_groups, other_keys))
    )
    theirs = np.sort(np.append(theirs, np.iinfo(np.int64).max))
    return (theirs[np.searchsorted(theirs, ours)] == ours) & (keys >= 0)


def ranges(starts: Array, ends: Array) -> tuple[Array, Array]:
    """For runs of numbers, end to end: which run each belongs to, and the number."""
    runs = np.repeat(np.arange(len(starts)), ends - starts)
    return runs, np.arange(len(runs)) + (ends - np.cumsum(ends - starts))[runs]
