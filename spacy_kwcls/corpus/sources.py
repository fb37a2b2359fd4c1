"""Reports from wherever users keep them: a table, `.spacy` files, or a folder of text files."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..errors import InputError
from ..icdo.codes import icdo_code
from ..io.files import naming_failures, open_text
from ..io.header import as_text, column_key
from ..io.tables import read_table
from .docbins import read_docs
from .labels import NOT_REPORTABLE, is_missing, label_key
from .reports import MAX_CHARACTERS, Columns, Report, filled, join_text

logger = logging.getLogger(__name__)

# The column that says of a row with no codes that it needs none.
MARK = "reportable"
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
    return read_docs(docs, columns.labels) if chosen is docs else _read_text_files(path, texts)


def has_columns(path: Path) -> bool:
    suffix = path.suffix.lower()
    return suffix == ".parquet" or not (path.is_dir() or suffix == ".spacy")


def visible_files(folder: Path) -> list[Path]:
    return sorted(
        file
        for file in folder.rglob("*")
        if file.is_file() and not any(p.startswith(".") for p in file.relative_to(folder).parts)
    )


def _read_text_files(folder: Path, files: list[Path]) -> Iterator[Report]:
    for row, path in enumerate(files, 1):
        # A stray byte in one file must not cost the run.
        with naming_failures(path), open_text(path, errors="replace") as file:
            text = file.read(MAX_CHARACTERS + 1)
        yield Report(row, as_text(path.relative_to(folder).as_posix()), text, {})


def _read_rows(path: Path, columns: Columns) -> Iterator[Report]:
    named = [name for name in (columns.id, columns.group) if name]
    required = [*columns.text, *(() if columns.labels_optional else columns.labels), *named]
    rows = read_table(path, required, ["id", *columns.labels, *[MARK] * bool(columns.labels)])
    for position, (number, cells) in enumerate(rows, 1):
        yield Report(
            row=number,
            id=cells.get(columns.id or "id", str(position)).strip(),
            content=join_text(cells[name] for name in columns.text),
            labels=_labels(cells, columns.labels),
            group=(filled(cells[columns.group]).strip() or None) if columns.group else None,
            text_columns=columns.text,
        )


def _labels(cells: Mapping[str, str], tasks: Sequence[str]) -> dict[str, str]:
    labels = {task: cells[task] for task in tasks if not is_missing(cells.get(task, ""))}
    marked = label_key(cells.get(MARK, "")) in _DENIALS and MARK not in map(column_key, tasks)
    if marked and not any(map(icdo_code, labels.values())):
        return {task: labels.get(task, NOT_REPORTABLE) for task in tasks if task in cells}
    return labels
