"""Writing predictions, row by row, as JSON Lines, CSV or Parquet."""

import csv
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from spacy.util import minibatch

from ..errors import InputError

Record = Mapping[str, Any]
# Each column's type. `[str]` is a list of strings, and a mapping a list of records with its fields.
Fields = Mapping[str, Any]

# Where Excel splits at semicolons or tabs, it ignores our quotes, and a cell starts after each.
_FORMULA = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])|^(?=[\t\r])')


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"--output {path} must end in one of {', '.join(_WRITERS)}.")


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
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False).replace(";", "\\u003b")
    return _FORMULA.sub("'", value) if isinstance(value, str) else value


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
        for batch in minibatch(records, 10_000):
            writer.write_table(pyarrow.Table.from_pylist(batch, schema))


_WRITERS = {".jsonl": _write_json_lines, ".csv": _write_csv, ".parquet": _write_parquet}
