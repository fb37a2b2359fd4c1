"""Reports from wherever users keep them: a table, `.spacy` files, or a folder of text files."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..errors import InputError
from ..icdo.codes import icdo_code
from ..io.files import naming_failures, open_text, visible_files
from ..io.header import as_text, column_key
from ..io.tables import BROKEN, parquet_parts, read_table
from .docbins import read_docs
from .labels import NOT_REPORTABLE, is_missing, label_key
from .reports import MAX_CHARACTERS, Columns, Report, filled, join_text

logger = logging.getLogger(__name__)

# The column that says of a row with no codes that it needs none.
MARK = "reportable"
# With no --group, the first of these that a table has names its patients.
_PATIENT_COLUMNS = ("patient", "patient id", "patientid", "mrn", "medical record number")
_DENIALS = {"no", "n", "false", "0", NOT_REPORTABLE}


def read_reports(path: Path, columns: Columns) -> Iterator[Report]:
    if has_columns(path):
        return _read_rows(path, columns)
    for option, name in (("--id", columns.id), ("--group", columns.group)):
        if name:
            logger.warning("%s has no columns, so %s %s has no effect.", path, option, name)
    if not path.is_dir():
        return read_docs([path], columns.labels)
    files = visible_files(path)
    docs, texts = ([f for f in files if f.suffix.lower() == kind] for kind in (".spacy", ".txt"))
    chosen = docs if columns.labels or len(docs) >= len(texts) else texts
    if not chosen:
        kinds = ".spacy" if columns.labels else ".txt or .spacy"
        raise InputError(f"{path} is a folder with no {kinds} files. Name a table.")
    if others := len(files) - len(chosen):
        kind = chosen[0].suffix.lower()
        logger.warning("%s: left out %s of the files, which are not %s.", path, f"{others:,}", kind)
    return (
        read_docs(docs, columns.labels)
        if chosen is docs
        else _read_text_files(path, texts, columns)
    )


def has_columns(path: Path) -> bool:
    suffix = path.suffix.lower()
    if path.is_dir() and suffix != ".parquet":
        return len(parquet_parts(path)) > sum(1 for _ in path.rglob("*.txt"))
    return suffix != ".spacy"


def _read_text_files(folder: Path, files: list[Path], columns: Columns) -> Iterator[Report]:
    for row, path in enumerate(files, 1):
        # A stray byte in one file must not cost the run.
        report = Report(row, as_text(path.relative_to(folder).as_posix()), "", {})
        try:
            with naming_failures(path), open_text(path, columns.encoding) as file:
                report.content = file.read(MAX_CHARACTERS + 1)
        except InputError as error:
            if not columns.keep_broken:
                raise
            report.problem = error.message.replace(str(path), "the file")
        yield report


def _read_rows(path: Path, columns: Columns) -> Iterator[Report]:
    named = [name for name in (columns.id, columns.group) if name]
    required = [*columns.text, *(() if columns.labels_optional else columns.labels), *named]
    optional = ["id", *columns.labels, *[MARK] * bool(columns.labels), *_PATIENT_COLUMNS]
    rows = read_table(
        path, required, optional, encoding=columns.encoding, keep_broken=columns.keep_broken
    )
    has_ids = False
    for position, (number, cells) in enumerate(rows, 1):
        has_ids |= "id" in cells
        group = columns.group or next(filter(cells.__contains__, _PATIENT_COLUMNS), None)
        # A row's number must not pass for another row's id, nor a piece of a report for its own.
        place = f"row {number}"
        name = cells.get(columns.id or "id", place if has_ids else str(position)).strip()
        yield Report(
            row=number,
            id=(place if BROKEN in cells and len(name.split()) > 1 else name),
            content=join_text(cells[name] for name in columns.text),
            labels=_labels(cells, columns.labels),
            group=(filled(cells[group]).strip() or None) if group else None,
            text_columns=columns.text,
            problem=cells.get(BROKEN),
        )


def _labels(cells: Mapping[str, str], tasks: Sequence[str]) -> dict[str, str]:
    labels = {task: cells[task] for task in tasks if not is_missing(cells.get(task, ""))}
    marked = label_key(cells.get(MARK, "")) in _DENIALS and MARK not in map(column_key, tasks)
    if marked and not any(map(icdo_code, labels.values())):
        return {task: labels.get(task, NOT_REPORTABLE) for task in tasks if task in cells}
    return labels
