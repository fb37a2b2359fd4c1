"""The one reader of tables: CSV, TSV and JSON Lines (plain, gzipped or zipped), Parquet and xlsx.

It streams, finds columns whatever their case and spacing, and gives every cell as text.
"""

import csv
import gzip
import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from ..errors import InputError

# A header is looked for this far down, below any title.
HEADER_ROWS = 30
_SEPARATORS = ",\t;|"

csv.field_size_limit(2**31 - 1)


class Row(NamedTuple):
    number: int
    """The row or line that a spreadsheet or editor shows."""
    cells: dict[str, str]
    """By the names asked for. An optional column that the table lacks is absent."""


class MissingColumnError(InputError):
    """The table lacks a required column."""


Records = Iterator[tuple[int, dict[str, Any]]]


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    encoding: str = "utf-8-sig",
) -> Iterator[Row]:
    """The table's rows that are not empty, with the cells of the named columns."""
    columns = Header(path, required, optional)
    suffix = Path(path.name.lower().removesuffix(".gz").removesuffix(".zip")).suffix
    with reading(path):
        if suffix == ".parquet":
            records = _read_parquet(path, columns)
        elif suffix == ".xlsx":
            records = _read_workbook(path, columns)
        elif suffix in (".jsonl", ".ndjson", ".json"):
            records = _read_json_lines(path, columns, encoding)
        else:
            records = _read_delimited(path, columns, encoding)
        for number, record in records:
            yield Row(number, {name: _as_text(value) for name, value in record.items()})


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a failure to read `path` into a message that names it and quotes none of it."""
    try:
        yield
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile):
        raise InputError(f"{path} is cut short, damaged, or not what its name says.") from None
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror or 'it is damaged'}.") from None


@contextmanager
def open_text(path: Path, encoding: str = "utf-8-sig") -> Iterator[IO[str]]:
    """A text file, which may be gzipped or alone in a zip archive."""
    with ExitStack() as stack:
        binary: Any
        if path.suffix.lower() == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(path))
            names = [
                name
                for name in archive.namelist()
                if not name.startswith("__MACOSX") and name[-1] != "/"
            ]
            if len(names) != 1:
                raise InputError(f"{path} holds {len(names)} files. Unzip it and name one.")
            binary = archive.open(names[0])
        else:
            binary = gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # noqa: SIM115
        yield stack.enter_context(io.TextIOWrapper(binary, encoding, newline=""))


def column_key(name: object) -> str:
    """Header spellings with the same key name the same column."""
    return " ".join(_as_text(name).replace("_", " ").split()).casefold()


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, float):
        return "" if value != value else str(int(value) if value.is_integer() else value)
    return "" if value is None else str(value)


class Header:
    """The columns asked for, and the search for them in a header."""

    def __init__(
        self, path: Path | str, required: Sequence[str], optional: Sequence[str] = ()
    ) -> None:
        self.path = path
        self.required = list(required)
        self.wanted = {name: column_key(name) for name in (*required, *optional)}

    def rank(self, header: Iterable[object]) -> tuple[bool, int]:
        """Whether `header` has all required columns, and how many wanted ones it has."""
        keys = set(map(column_key, header))
        complete = all(self.wanted[name] in keys for name in self.required)
        return complete, len(keys.intersection(self.wanted.values()))

    def locate(self, header: Sequence[object]) -> dict[str, int]:
        keys = list(map(column_key, header))
        for name, key in self.wanted.items():
            if keys.count(key) > 1:
                raise InputError(f"{self.path} has several columns named {name!r}. Rename one.")
        return {name: keys.index(key) for name, key in self.wanted.items() if key in keys}

    def require(self, header: Sequence[object], *, surely_names: bool = False) -> dict[str, int]:
        positions = self.locate(header)
        if missing := [name for name in self.required if name not in positions]:
            # A row with no required name in it may be a report, and must not be shown.
            names = [_as_text(cell).strip() for cell in header]
            if (len(missing) < len(self.required) or surely_names) and all(
                len(name) < 60 for name in names
            ):
                advice = f"Its columns are: {', '.join(filter(None, names[:40]))}."
            else:
                advice = f"Check the name, and that a header is in the first {HEADER_ROWS} rows."
            listed = " or ".join(map(repr, missing))
            raise MissingColumnError(f"{self.path} has no column {listed}. {advice}")
        return positions


def _read_delimited(path: Path, columns: Header, encoding: str) -> Records:
    with open_text(path, encoding) as file:
        top = list(islice(file, HEADER_ROWS))
        if not any(line.strip() for line in top):
            raise InputError(f"{path} is empty.")
        candidates = [
            (index, separator, reader.line_num, next_row)
            for index in range(len(top))
            for separator in _SEPARATORS
            # A header's cell may hold a line break, so each try reads on from its line.
            for reader in [csv.reader(top[index:], delimiter=separator, skipinitialspace=True)]
            for next_row in islice(reader, 1)
        ]
        index, separator, height, header = max(candidates, key=lambda found: columns.rank(found[3]))
        if len(header) == 1 and ".tsv" in path.name.lower():
            separator = "\t"
        lines = chain(top[index + height :], file)
        spaced = f"{separator} " in top[index]
        # Strict, or one unclosed quote would swallow the rows after it.
        reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=spaced)
        yield from _under_header(_numbered(path, reader, index + 2), header, columns)


def _numbered(path: Path, rows: Iterable[list[str]], number: int) -> Iterator[tuple[int, list]]:
    try:
        for row in rows:
            yield number, row
            number += 1
    except csv.Error:
        raise InputError(
            f"{path}, row {number}: a quoted cell is not closed properly. "
            'Put the whole cell in quotes, and write a quote inside it as "".'
        ) from None


def _under_header(
    rows: Iterable[tuple[int, Sequence[Any]]], header: Sequence[Any], columns: Header
) -> Records:
    positions = columns.require(header)
    for number, row in rows:
        if not any(_as_text(cell).strip() for cell in row) or row == header:
            continue
        if any(_as_text(cell).strip() for cell in row[len(header) :]):
            raise InputError(
                f"{columns.path}, row {number}: more cells than the header's {len(header)}. "
                "Put cells that hold the separator in quotes."
            )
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
            top = enumerate(islice(sheet.values, HEADER_ROWS), 1)
            found = max(top, key=lambda row: columns.rank(row[1]), default=(0, ()))
            headers.append((sheet, *found))
        if len(names := [sheet.title for sheet, _, row in headers if columns.rank(row)[0]]) > 1:
            raise InputError(f"{path}: sheets {', '.join(names)} all fit. Save one on its own.")
        sheet, number, header = max(headers, key=lambda found: columns.rank(found[2]))
        rows = ([unescape(c) if isinstance(c, str) else c for c in row] for row in sheet.values)
        yield from _under_header(islice(enumerate(rows, 1), number, None), list(header), columns)


def _read_parquet(path: Path, columns: Header) -> Records:
    import pyarrow.parquet

    try:
        with path.open("rb") as binary, pyarrow.parquet.ParquetFile(binary) as file:
            header = file.schema_arrow.names
            positions = columns.require(header, surely_names=True)
            batches = file.iter_batches(1024, columns=list({header[i] for i in positions.values()}))
            for number, record in enumerate(chain.from_iterable(b.to_pylist() for b in batches), 1):
                yield number, {name: record[header[i]] for name, i in positions.items()}
    except pyarrow.ArrowException:
        raise InputError(f"{path} is damaged, or not a Parquet file.") from None


def _read_json_lines(path: Path, columns: Header, encoding: str) -> Records:
    with open_text(path, encoding) as file:
        objects = _json_objects(path, file)
        # Exporters leave out the key of an empty cell, so a column may first show far down.
        seen: dict[str, str] = {}
        for _, record in objects:
            seen.update({column_key(key): key for key in record})
            if columns.rank(seen)[0]:
                break
    if not seen:
        raise InputError(f"{path} is empty.")
    columns.require(list(seen.values()), surely_names=True)
    with open_text(path, encoding) as file:
        header: list[str] = []
        positions: dict[str, int] = {}
        for number, record in _json_objects(path, file):
            if list(record) != header:
                header = list(record)
                positions = columns.locate(header)
            cells = {name: record[header[i]] for name, i in positions.items()}
            yield number, dict.fromkeys(columns.required) | cells


def _json_objects(path: Path, lines: Iterable[str]) -> Records:
    for number, line in enumerate(lines, 1):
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
