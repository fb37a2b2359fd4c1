"""Writing predictions, row by row, as JSON Lines, CSV, Parquet or xlsx."""

import csv
import json
import logging
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..batches import batched
from ..errors import InputError
from .naaccr import CONTROLS

logger = logging.getLogger(__name__)

Record = Mapping[str, Any]
# Each column's type. `[str]` is a list of strings, and a mapping a list of records with its fields.
Fields = Mapping[str, Any]

_as_json = json.JSONEncoder(ensure_ascii=False).encode
_EXCEL_ROWS, _EXCEL_CELL = 1_048_576, 32_767
# Where Excel splits at semicolons or tabs, it ignores our quotes, and a cell starts after each.
_FORMULA = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])|^(?=[\t\r])')


def check_suffix(path: Path, *others: str) -> None:
    if path.suffix.lower() not in (known := [*_WRITERS, *others]):
        raise InputError(f"--output {path} must end in one of {', '.join(known)}.")


def write_records(records: Iterable[Record], fields: Fields, path: Path) -> None:
    """Write records whose `fields` are of the given types, or absent."""
    _WRITERS[path.suffix.lower()](records, fields, path)


def _write_json_lines(records: Iterable[Record], _: Fields, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


def _write_csv(records: Iterable[Record], fields: Fields, path: Path) -> None:
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_csv_cell, fields))
        writer.writerows([_csv_cell(record.get(name)) for name in fields] for record in records)


def _csv_cell(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, str):
        return value if value.isalnum() else _FORMULA.sub("'", value)
    return _as_json(value).replace(";", "\\u003b") if isinstance(value, list) else value


def as_typed(cell: str) -> str:
    """A cell of one of our CSV files, without the apostrophe that kept it from being a formula."""
    typed = re.sub(r"(?:^|(?<=[;\t\r\n]))'", "", cell)
    return typed if _csv_cell(typed) == cell else cell


def arrow_schema(fields: Fields) -> Any:
    import pyarrow

    def arrow_type(kind: Any) -> Any:
        if isinstance(kind, type):
            return {str: "string", int: "int64", float: "float64", bool: "bool"}[kind]
        item = pyarrow.string() if kind == [str] else pyarrow.struct(arrow_schema(kind))
        return pyarrow.list_(item)

    return pyarrow.schema((name, arrow_type(kind)) for name, kind in fields.items())


def _write_parquet(records: Iterable[Record], fields: Fields, path: Path) -> None:
    import pyarrow.parquet

    schema = arrow_schema(fields)
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        for batch in batched(records, 10_000):
            writer.write_table(pyarrow.Table.from_pylist(batch, schema))


def _write_workbook(records: Iterable[Record], fields: Fields, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book, cut = Workbook(write_only=True), 0
    sheet = book.create_sheet("Reports")
    sheet.freeze_panes = "B2"

    def cell(value: object) -> object:
        """Marked as text, 8140/3 is no date and =A1 no formula."""
        nonlocal cut
        text = _as_json(value) if isinstance(value, list) else value
        if not isinstance(text, str):
            return value
        cut += len(text) > _EXCEL_CELL
        own = WriteOnlyCell(sheet, CONTROLS.sub(" ", text[:_EXCEL_CELL]))
        own.data_type, own.number_format = "s", "@"
        return own

    try:
        sheet.append(list(map(cell, fields)))
        for count, record in enumerate(records, 1):
            if count >= _EXCEL_ROWS:
                raise InputError(f"A sheet holds {_EXCEL_ROWS:,} rows. Write .csv or .parquet.")
            sheet.append([cell(record.get(name)) for name in fields])
    finally:
        book.save(path)  # This also removes the sheet's own temporary file.
    if cut:
        logger.warning("%s cells are cut to Excel's %s characters.", f"{cut:,}", f"{_EXCEL_CELL:,}")


_WRITERS = {
    ".jsonl": _write_json_lines,
    ".csv": _write_csv,
    ".parquet": _write_parquet,
    ".xlsx": _write_workbook,
}
