"""A count of the reports read, for a run that takes a while."""

import sys
from collections.abc import Iterable

from tqdm import tqdm

from ..corpus.reports import Report


def progress(reports: Iterable[Report]) -> Iterable[Report]:
    return tqdm(reports, unit=" reports", delay=3, mininterval=1 if sys.stderr.isatty() else 30)
