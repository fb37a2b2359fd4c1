"""Splitting CSV and TSV into cells, and refusing what would split wrongly without a sign."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

from ..errors import InputError
from .files import MAX_LINE, content_suffix
from .header import HEADER_ROWS, Header

NumberedRows = Iterator[tuple[int, list[str]]]
# A row's number and cells, and what is wrong with it, if anything.
Checked = tuple[int, Sequence[Any], str | None]
CheckedRows = Iterator[Checked]

# What a database's client prints under its rows.
_FOOTER = re.compile(r"\s*\(\d+ rows?(\(s\))?( affected)?\)\s*$")
_SEPARATORS = ",\t;|"
_LONGEST_HEADER = 100_000
_QUOTING = 'Put the whole cell in quotes, and write a quote inside it as "".'


def split_table(path: Path, lines: Iterator[str], columns: Header) -> tuple[list[str], CheckedRows]:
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
    return header, _checked(cells, header, columns)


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
        """Databases write tabs and bars with no quoting, so a cell may just begin with a quote."""
        return separator in "\t|" and all(line.count(separator) == width - 1 for line in taken)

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
            rows = [line.rstrip("\r\n").split(separator) for line in taken]
        if len(rows) < len(taken) and width > 1 and each_a_row():
            raise InputError(
                f"{path}, row {next(numbers)}: a quote joins {len(taken)} lines that each look "
                "like a row. Export the table with quoting, or as CSV."
            )
        for row in rows:
            yield next(numbers), row


def _checked(rows: NumberedRows, header: list[str], columns: Header) -> CheckedRows:
    """A row must have the header's cells, but may lack those of unnamed columns at the end.

    A line break in the last column leaves a whole-looking row before its short ones, and one in the
    first column leaves it after them. Where that column is read, such a row is broken too.
    """
    named = max((i + 1 for i, name in enumerate(header) if name.strip()), default=0)
    read = {i for name, i in columns.locate(header).items() if name in columns.required}
    waiting: Checked | None = None
    after_short = False
    for number, row in rows:
        if not any(cell.strip() for cell in row) or (len(row) == 1 and _FOOTER.match(row[0])):
            continue
        short, problem = len(row) < named, None
        if short:
            problem = f"fewer cells than the header, as after a line break in a report. {_QUOTING}"
        elif len(row) > len(header):
            problem = f"more cells than the header's {named}, as after a separator. {_QUOTING}"
        elif after_short and 0 in read:
            problem = "the row above is cut short, and may be this one's beginning."
        if waiting:
            if short and named - 1 in read and not waiting[2]:
                waiting = *waiting[:2], f"row {number}, which has fewer cells, may be its end."
            yield waiting
        waiting, after_short = (number, row, problem), short
    if waiting:
        yield waiting
