"""The one reader of tables: CSV, TSV and JSON Lines (plain, gzipped or zipped), Parquet and xlsx.

It streams, finds columns whatever their case and spacing, and gives every cell as text.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from ..errors import InputError
from .delimited import split_table
from .files import bounded_lines, content_suffix, naming_failures, open_lines, open_text
from .header import HEADER_ROWS, Header, as_text, column_key


class Row(NamedTuple):
    number: int
    """The row or line that a spreadsheet or editor shows."""
    cells: dict[str, str]
    """By the names asked for. An optional column that the table lacks is absent."""


Records = Iterator[tuple[int, dict[str, Any]]]


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    encoding: str | None = None,
) -> Iterator[Row]:
    """The table's rows that are not empty, with the cells of the named columns."""
    columns = Header(path, required, optional)
    with naming_failures(path):
        suffix = content_suffix(path)
        if suffix in (".xls", ".ods", ".numbers"):
            raise InputError(f"{path} is a kind of workbook that we can't read. Save it as .xlsx.")
        if suffix == ".spacy":
            raise InputError(f"{path} has no columns. Give a table with {', '.join(required)}.")
        if suffix in (".parquet", ".xlsx") and path.suffix.lower() != suffix:
            raise InputError(f"{path} holds a {suffix} file. Unpack it first.")
        if suffix == ".parquet":
            records = _read_parquet(path, columns)
        elif suffix in (".xlsx", ".xlsm"):
            records = _read_workbook(path, columns)
        elif suffix in (".jsonl", ".ndjson", ".json"):
            records = _read_json_lines(path, columns, encoding)
        else:
            records = _read_delimited(path, columns, encoding)
        for number, record in records:
            yield Row(number, {name: as_text(value) for name, value in record.items()})


def _read_delimited(path: Path, columns: Header, encoding: str | None) -> Records:
    with open_lines(path, encoding) as lines:
        header, rows = split_table(path, lines, columns)
        yield from _under_header(rows, header, columns)


def _under_header(
    rows: Iterable[tuple[int, Sequence[Any]]], header: Sequence[Any], columns: Header
) -> Records:
    positions = columns.require(header)
    for number, row in rows:
        if not any(as_text(cell).strip() for cell in row) or row == header:
            continue
        yield number, {name: row[i] if i < len(row) else "" for name, i in positions.items()}


def _read_workbook(path: Path, columns: Header) -> Records:
    import openpyxl
    from openpyxl.utils.escape import unescape

    with path.open("rb") as file:
        try:
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        except KeyError:
            raise InputError(f"{path} is not an Excel workbook.") from None
        headers = []
        for sheet in sheets:
            sheet.reset_dimensions()  # Some exporters record a wrong size, which would cut rows.
            top = list(islice(sheet.values, HEADER_ROWS)) or [()]
            index = columns.choose(top)
            headers.append((sheet, index + 1, top[index]))
        if len(names := [sheet.title for sheet, _, row in headers if columns.rank(row)[0]]) > 1:
            raise InputError(f"{path}: sheets {', '.join(names)} all fit. Save one on its own.")
        sheet, number, header = max(headers, key=lambda found: columns.rank(found[2]))
        rows = (
            [unescape(c.value) if isinstance(c.value, str) else _as_shown(c) for c in row]
            for row in sheet.rows
        )
        yield from _under_header(islice(enumerate(rows, 1), number, None), list(header), columns)


def _as_shown(cell: Any) -> object:
    # An id such as 0007 may be the number 7, in the format 0000.
    if type(cell.value) is int and set(cell.number_format) == {"0"}:
        return str(cell.value).zfill(len(cell.number_format))
    return cell.value


def _read_parquet(path: Path, columns: Header) -> Records:
    import pyarrow.parquet

    # Spark writes a table as a folder of parts.
    parts, numbers = sorted(path.glob("[!._]*.parquet")) or [path], count(1)
    try:
        for part in parts:
            with part.open("rb") as binary, pyarrow.parquet.ParquetFile(binary) as file:
                header = file.schema_arrow.names
                own = {n: header[i] for n, i in columns.require(header, surely_names=True).items()}
                for batch in file.iter_batches(256, columns=list(set(own.values()))):
                    for record in batch.to_pylist():
                        yield next(numbers), {name: record[key] for name, key in own.items()}
    except pyarrow.ArrowException:
        raise InputError(f"{path} is damaged, or not a Parquet file.") from None


def _read_json_lines(path: Path, columns: Header, encoding: str | None) -> Records:
    with open_text(path, encoding) as file:
        # Exporters leave out the key of an empty cell, so a column may first show far down.
        seen: dict[str, str] = {}
        for _, record in _json_objects(path, file):
            seen.update({column_key(key): key for key in record})
            if columns.rank(seen)[0]:
                break
        if not seen:
            raise InputError(f"{path} is empty.")
        columns.require(list(seen.values()), surely_names=True)
        file.seek(0)
        header: list[str] = []
        positions: dict[str, int] = {}
        for number, record in _json_objects(path, file):
            if list(record) != header:
                header = list(record)
                positions = columns.locate(header)
            cells = {name: record[header[i]] for name, i in positions.items()}
            yield number, dict.fromkeys(columns.required) | cells


def _json_objects(path: Path, file: IO[str]) -> Records:
    for number, line in enumerate(bounded_lines(path, file), 1):
        if line.isspace():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(f"{path}, line {number}: each line must be one whole JSON object.")
        if record:
            yield number, record
