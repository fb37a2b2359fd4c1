"""Splitting CSV and TSV into cells, and refusing what would split wrongly without a sign."""

import csv
import logging
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice
from pathlib import Path

from ..errors import InputError
from .files import MAX_LINE, content_suffix
from .header import HEADER_ROWS, Header

logger = logging.getLogger(__name__)

NumberedRows = Iterator[tuple[int, list[str]]]

_SEPARATORS = ",\t;|"
_LONGEST_HEADER = 100_000
_QUOTING = 'Put the whole cell in quotes, and write a quote inside it as "".'


def split_table(
    path: Path, lines: Iterator[str], columns: Header
) -> tuple[list[str], NumberedRows]:
    """The header, and the numbered rows below it."""
    # Python has one limit for all CSV readers, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    top = list(islice(lines, HEADER_ROWS))
    if not any(line.strip() for line in top):
        raise InputError(f"{path} is empty.")
    starts, candidates = [line[:_LONGEST_HEADER] for line in top], []
    for separator in _SEPARATORS:
        # A header's cell may hold a line break, so each try reads on from its line.
        readers = [
            csv.reader(starts[i:], delimiter=separator, skipinitialspace=True)
            for i in range(len(top))
        ]
        rows = list(map(next, readers))
        index = columns.choose(rows)
        candidates.append((rows[index], index, readers[index].line_num, separator))
    header, index, height, separator = max(
        candidates, key=lambda found: (columns.rank(found[0]), -found[1])
    )
    if len(header) == 1 and content_suffix(path) == ".tsv":
        separator = "\t"
    body, spaced = chain(top[index + height :], lines), f"{separator} " in top[index]
    cells = _split(path, body, separator, spaced, len(header), count(index + 2))
    return header, _unbroken(path, cells, header)


def _split(
    path: Path,
    lines: Iterable[str],
    separator: str,
    spaced: bool,
    width: int,
    numbers: Iterator[int],
) -> NumberedRows:
    taken: list[str] = []

    def noted() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    def each_a_row() -> bool:
        """Databases write TSV with no quoting, so there a cell may just begin with a quote."""
        return separator == "\t" and all(line.count("\t") == width - 1 for line in taken)

    # Strict, or one unclosed quote would swallow the rows after it.
    reader = csv.reader(noted(), delimiter=separator, strict=True, skipinitialspace=spaced)
    while True:
        taken.clear()
        try:
            rows = [next(reader)]
        except StopIteration:
            return
        except csv.Error:
            if not each_a_row() or (width == 1 and len(taken) > 1):
                problem = "a quoted cell is not closed properly"
                raise InputError(f"{path}, row {next(numbers)}: {problem}. {_QUOTING}") from None
            rows = [line.rstrip("\r\n").split("\t") for line in taken]
        if len(rows) < len(taken) and width > 1 and each_a_row():
            raise InputError(
                f"{path}, row {next(numbers)}: a quote joins {len(taken)} lines that each look "
                "like a row. Export the table with quoting, or as CSV."
            )
        for row in rows:
            yield next(numbers), row


def _unbroken(path: Path, rows: NumberedRows, header: list[str]) -> NumberedRows:
    """A row may lack its last cells, but not be a piece of the report in the row above."""
    named = max((i + 1 for i, name in enumerate(header) if name.strip()), default=0)
    keyed, stray = False, 0
    for number, row in rows:
        if not any(cell.strip() for cell in row):
            continue
        prose = len(row[0].split(maxsplit=2)) > 2
        broken = keyed and prose and len(row) < named
        if stray or (broken and len(row) > 1):
            raise InputError(
                f"{path}, row {stray or number}: fewer cells than the header, as after a line "
                f"break in a report. {_QUOTING}"
            )
        if broken:
            stray = number
            continue
        keyed = not prose
        # With that many cells, those under no name are a report's overflow too.
        if len(row) > len(header) and any(cell.strip() for cell in row[named:]):
            raise InputError(
                f"{path}, row {number}: more cells than the header's {named}. "
                "Put cells that hold the separator in quotes."
            )
        yield number, row
    if stray:
        logger.warning("%s: left out the last row, %d, which is one cell of prose.", path, stray)
