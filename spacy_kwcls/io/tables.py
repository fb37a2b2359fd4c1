"""The one reader of tables: CSV, TSV and JSON Lines (plain, gzipped or zipped), Parquet and xlsx.

It streams, finds columns whatever their case and spacing, and gives every cell as text.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from typing import IO, Any, NamedTuple
from urllib.parse import unquote

from ..errors import InputError
from .delimited import Checked, split_table
from .documents import BROKEN
from .files import (
    bounded_lines,
    content_suffix,
    naming_failures,
    open_lines,
    open_text,
    visible_files,
)
from .header import HEADER_ROWS, Header, as_text, column_key


class Row(NamedTuple):
    number: int
    """The row or line that a spreadsheet or editor shows."""
    cells: dict[str, str]
    """By the names asked for. An optional column that the table lacks is absent."""


Records = Iterator[tuple[int, dict[str, Any]]]
# The parts of a number format that only pads a whole number and adds text, as "S24-"00000 does.
_ID_FORMAT = re.compile(r'"[^"]*"|\\.|[-0 ()/]')


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    encoding: str | None = None,
    keep_broken: bool = False,
) -> Iterator[Row]:
    """The table's rows that are not empty, with the cells of the named columns.

    A row that does not have the header's shape is an error, unless `keep_broken`.
    """
    columns = Header(path, required, optional)
    with naming_failures(path):
        suffix = content_suffix(path)
        if suffix in (".xls", ".ods", ".numbers"):
            raise InputError(f"{path} is a kind of workbook that we can't read. Save it as .xlsx.")
        if suffix == ".spacy":
            raise InputError(f"{path} has no columns. Give a table with {', '.join(required)}.")
        if suffix in (".parquet", ".xlsx") and path.suffix.lower() != suffix:
            raise InputError(f"{path} holds a {suffix} file. Unpack it first.")
        if suffix == ".parquet" or (path.is_dir() and parquet_parts(path)):
            records = _read_parquet(path, columns)
        elif suffix in (".xlsx", ".xlsm"):
            records = _read_workbook(path, columns)
        elif suffix in (".jsonl", ".ndjson", ".json"):
            records = _read_json_lines(path, columns, encoding)
        else:
            records = _read_delimited(path, columns, encoding)
        for number, record in records:
            if BROKEN in record and not keep_broken:
                raise InputError(f"{path}, row {number}: {record[BROKEN]}")
            yield Row(number, {name: as_text(value) for name, value in record.items()})


def _read_delimited(path: Path, columns: Header, encoding: str | None) -> Records:
    with open_lines(path, encoding) as lines:
        header, rows = split_table(path, lines, columns)
        yield from _under_header(rows, header, columns)


def _under_header(rows: Iterable[Checked], header: Sequence[Any], columns: Header) -> Records:
    positions, names = columns.require(header), set(map(column_key, header))
    for number, row, problem in rows:
        if not any(as_text(cell).strip() for cell in row):
            continue
        # Where files were joined, the header comes again, perhaps in another order.
        if (
            all(len(as_text(c)) < 100 and column_key(c) in names for c in row)
            and columns.rank(row)[0]
        ):
            positions = columns.require(row)
            continue
        cells = {name: row[i] if i < len(row) else "" for name, i in positions.items()}
        yield number, cells | {BROKEN: problem} if problem else cells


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
        for other, _, row in headers:
            if names and other is not sheet and _is_like(row, header):
                raise InputError(
                    f"{path}: sheet {other.title} may go on from {sheet.title}, with no header. "
                    "Put all the rows on one sheet, or save one on its own."
                )
        rows = (
            [unescape(c.value) if isinstance(c.value, str) else _as_shown(c) for c in row]
            for row in sheet.rows
        )
        checked = ((i, row, None) for i, row in enumerate(rows, 1) if i > number)
        yield from _under_header(checked, list(header), columns)


def _is_like(row: Sequence[Any], header: Sequence[Any]) -> bool:
    """Whether a sheet's first row is as wide as a header, and holds a sentence."""
    filled = [[cell for cell in own if as_text(cell).strip()] for own in (row, header)]
    return len(filled[0]) == len(filled[1]) and any(as_text(c).count(" ") > 3 for c in filled[0])


def _as_shown(cell: Any) -> object:
    """An id such as S24-0007 may be the number 7, in the format "S24-"0000."""
    if type(cell.value) is not int or cell.value < 0:
        return cell.value
    parts = _ID_FORMAT.findall(cell.number_format)
    if "".join(parts) != cell.number_format or "0" not in parts:
        return cell.value
    digits = str(cell.value).zfill(zeros := parts.count("0"))
    spare = len(digits) - zeros
    places = iter([digits[: spare + 1], *digits[spare + 1 :]])
    return "".join(next(places) if p == "0" else p.strip('"').removeprefix("\\") for p in parts)


def _as_written(number: str) -> str:
    """The id 1.10 is not 1.1, but the code 8140.0 is 8140."""
    return re.sub(r"\.0+$", "", number)


def parquet_parts(folder: Path) -> list[Path]:
    """Spark writes a table as a folder of parts, in a subfolder for each partition."""
    parts = (file for file in visible_files(folder) if file.suffix.lower() == ".parquet")
    return [p for p in parts if not any(name[0] == "_" for name in p.relative_to(folder).parts)]


def _read_parquet(path: Path, columns: Header) -> Records:
    import pyarrow.parquet

    parts, numbers = parquet_parts(path) or [path], count(1)
    try:
        for part in parts:
            with part.open("rb") as binary, pyarrow.parquet.ParquetFile(binary) as file:
                # A partition's column is in its folder's name alone.
                folders = (unquote(name).partition("=") for name in part.relative_to(path).parts)
                shared = {key: value for key, equals, value in folders if equals}
                shared = {k: v.replace("__HIVE_DEFAULT_PARTITION__", "") for k, v in shared.items()}
                header = list(dict.fromkeys([*file.schema_arrow.names, *shared]))
                own = {n: header[i] for n, i in columns.require(header, surely_names=True).items()}
                for batch in file.iter_batches(256, columns=list({*own.values()} - {*shared})):
                    for record in (shared | cells for cells in batch.to_pylist()):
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
            record = json.loads(line, parse_float=_as_written)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(f"{path}, line {number}: each line must be one whole JSON object.")
        if record:
            yield number, record
