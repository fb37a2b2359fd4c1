"""Reports from wherever users keep them: a table, `.spacy` files, or a folder of text files."""

import logging
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from .docbins import holds_docs, read_docs
from .files import open_text, reading
from .labels import is_missing
from .reports import MAX_CHARACTERS, Columns, Report, filled, join_text
from .tables import read_table

logger = logging.getLogger(__name__)


def read_reports(path: Path, columns: Columns) -> Iterator[Report]:
    if holds_docs(path):
        return read_docs(path, columns.labels)
    if not path.is_dir():
        return _read_rows(path, columns)
    if columns.labels:
        raise InputError(f"{path} is a folder with no .spacy files, so no labels. Name a table.")
    return _read_text_files(path)


def has_columns(path: Path) -> bool:
    return not (path.is_dir() or holds_docs(path))


def _read_text_files(folder: Path) -> Iterator[Report]:
    """In order of their paths, which are their ids."""
    names = sorted(
        name.as_posix()
        for name in (file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
        if not any(part.startswith(".") for part in name.parts)
    )
    texts = [name for name in names if name.lower().endswith(".txt")]
    if not texts:
        raise InputError(f"{folder} is a folder with no .txt or .spacy files. Name a table.")
    if others := len(names) - len(texts):
        logger.warning("%s: left out %s of the files, which are not .txt.", folder, f"{others:,}")
    for row, name in enumerate(texts, 1):
        with reading(folder / name), open_text(folder / name) as file:
            text = file.read(MAX_CHARACTERS + 1)
        yield Report(row, name, text, {})


def _read_rows(path: Path, columns: Columns) -> Iterator[Report]:
    named = [name for name in (columns.id, columns.group) if name]
    required = [*columns.text, *(() if columns.labels_optional else columns.labels), *named]
    rows = read_table(path, required, ["id", *columns.labels])
    for position, (number, cells) in enumerate(rows, 1):
        yield Report(
            row=number,
            id=cells.get(columns.id or "id", str(position)).strip(),
            text=join_text(cells[name] for name in columns.text),
            labels={
                task: cells[task] for task in columns.labels if not is_missing(cells.get(task, ""))
            },
            group=(filled(cells[columns.group]).strip() or None) if columns.group else None,
            text_columns=columns.text,
        )
