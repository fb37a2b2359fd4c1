"""Reports from wherever users keep them: a table, `.spacy` files, HL7 feeds, PDFs or text files."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..io import documents
from ..io.documents import BROKEN, DOUBTS, HL7, PDF, SCOPE, WITHDRAWN, Document, Earlier, kind_of
from ..io.files import visible_files
from ..io.header import Header, column_key
from ..io.tables import parquet_parts, read_table
from ..io.writers import as_typed
from ..text.identifiers import has_ssn, without_ssns
from .joined_labels import with_labels
from .labels import MARK, labels_in
from .reports import WEIGHT, Columns, Report, filled, join_text

logger = logging.getLogger(__name__)

# With no --group, the first of these that a table has names its patients.
_PATIENT_COLUMNS = ("patient", "patient id", "patientid", "mrn", "medical record number")


def read_reports(
    path: Path, columns: Columns, tally: Counter[str] | None = None
) -> Iterator[Report]:
    """`tally` counts what gives no report: messages that are resent, replaced or withdrawn."""
    return (report for report in read_changes(path, columns, tally) if not report.is_withdrawn)


def read_changes(
    path: Path, columns: Columns, tally: Counter[str] | None = None, earlier: Earlier | None = None
) -> Iterator[Report]:
    """The same, and the reports that a feed withdraws."""
    tally = Counter() if tally is None else tally
    if columns.label_table:
        unlabelled = replace(columns, labels=(), label_table=None, wanted=("laboratory",))
        return with_labels(read_reports(path, unlabelled, tally), columns)
    if path.suffix.lower() == ".spacy" and not path.is_dir():
        return _read_docs(path, [path], columns)
    if not path.is_dir() and (kind := kind_of(path)) in (HL7, PDF):
        return _read_documents(path, [(path, kind or "")], columns, tally, earlier)
    if not path.is_dir() or _is_parquet(path):
        return _read_table(path, columns)
    files = visible_files(path)
    docs = [file for file in files if file.suffix.lower() == ".spacy"]
    texts = [(file, kind) for file in files if (kind := kind_of(file))]
    if not (docs or texts):
        raise InputError(
            f"{path} is a folder with no .txt, PDF, HL7 or .spacy files. Name a table."
        )
    use_docs = bool(docs and columns.labels) or len(docs) >= len(texts)
    if others := len(files) - len(docs if use_docs else texts):
        kinds = ".spacy" if use_docs else ".txt, PDF or HL7"
        logger.warning(
            "%s: left out %s of the files, which are not %s.", path, f"{others:,}", kinds
        )
        tally["files left out"] += others
    return (
        _read_docs(path, docs, columns)
        if use_docs
        else _read_documents(path, texts, columns, tally, earlier)
    )


def has_columns(path: Path) -> bool:
    """Whether it is a table, or has a feed."""
    if path.is_dir():
        return _is_parquet(path) or any(kind_of(file) == HL7 for file in visible_files(path))
    return path.suffix.lower() != ".spacy"


def _is_parquet(folder: Path) -> bool:
    if folder.suffix.lower() == ".parquet":
        return True
    parts = parquet_parts(folder)
    return bool(parts) and len(parts) > sum(1 for _ in folder.rglob("*.txt"))


def _read_docs(path: Path, files: list[Path], columns: Columns) -> Iterator[Report]:
    from .docbins import read_docs  # It imports spaCy, which a table does without.

    if columns.extra:
        raise InputError(f"{path} has no columns to keep.")
    _warn_of_columns(path, columns)
    return read_docs(files, columns.labels)


def _warn_of_columns(path: Path, columns: Columns) -> None:
    for option, name in (("--id", columns.id), ("--group", columns.group)):
        if name:
            logger.warning("%s has no columns, so %s %s has no effect.", path, option, name)


def _read_documents(
    path: Path,
    files: list[tuple[Path, str]],
    columns: Columns,
    tally: Counter[str],
    earlier: Earlier | None,
) -> Iterator[Report]:
    if columns.labels:
        raise InputError(f"{path} has no labels. Name a table that has them with --label-table.")
    has_feed = any(kind == HL7 for _, kind in files)
    if not has_feed:
        _warn_of_columns(path, columns)
        columns = replace(columns, id=None, group=None)
    named = [name for name in (columns.id, columns.group, *columns.extra) if name]
    Header(path, named).require(documents.COLUMNS[: None if has_feed else 2], surely_names=True)
    root = path if path.is_dir() else path.parent
    return reports_of(
        documents.read_documents(files, root, columns.encoding, tally, earlier), columns
    )


def reports_of(rows: Iterable[Document], columns: Columns) -> Iterator[Report]:
    """A document that can't be read costs its own row, whatever the command."""
    names = [columns.id or "id", columns.group or "patient", *columns.extra, *columns.wanted]
    keys = {name: column_key(name).replace(" ", "_") for name in names}
    skipped = []
    for number, row in enumerate(rows, 1):
        if BROKEN in row and not columns.keep_broken:
            skipped.append(row[BROKEN])
            continue
        cells = {name: row.get(key, "") for name, key in keys.items()}
        own = cells[names[0]] or row["id"]
        yield Report(
            number,
            f"{without_ssns(own)} (report {number})" if has_ssn(own) else own,
            row.get("text", ""),
            {},
            cells[names[1]] or None,
            problem=row.get(BROKEN),
            doubts=row.get(DOUBTS, "").split(),
            scope=row.get(SCOPE, "") if keys[names[1]] == "patient" else "",
            cells={name: cells[name] for name in names[2:]},
            is_withdrawn=WITHDRAWN in row,
            has_id=bool(row.get("accession")),  # The next folder may use a file's name again.
        )
    if skipped:
        logger.warning(
            "Skipped %s that can't be read. The first: %s.", f"{len(skipped):,}", skipped[0]
        )


def _read_table(path: Path, columns: Columns) -> Iterator[Report]:
    named = [name for name in (columns.id, columns.group, *columns.extra) if name]
    required = [*columns.text, *(() if columns.labels_optional else columns.labels), *named]
    optional = [
        "id",
        *columns.labels,
        *[MARK] * bool(columns.labels),
        *_PATIENT_COLUMNS,
        WEIGHT,
        *columns.wanted,
    ]
    rows = read_table(
        path, required, optional, encoding=columns.encoding, keep_broken=columns.keep_broken
    )
    has_ids, kept = False, (*columns.extra, *columns.wanted)
    for position, (number, cells) in enumerate(rows, 1):
        has_ids |= "id" in cells
        if WEIGHT in cells and path.suffix.lower() == ".csv":  # One of `kwcls export`.
            cells = {name: as_typed(cell) for name, cell in cells.items()}
        group = columns.group or next(filter(cells.__contains__, _PATIENT_COLUMNS), None)
        # A row's number must not pass for another row's id, nor a piece of a report for its own.
        place = f"row {number}"
        name = cells.get(columns.id or "id", place if has_ids else str(position)).strip()
        yield Report(
            row=number,
            id=(place if BROKEN in cells and len(name.split()) > 1 else name),
            content=join_text(cells[name] for name in columns.text),
            labels=labels_in(cells, columns.labels),
            group=(filled(cells[group]).strip() or None) if group else None,
            text_columns=columns.text,
            problem=f"{place}: {cells[BROKEN]}" if BROKEN in cells else None,
            cells={name: cells.get(name, "") for name in kept},
            has_id=bool(name and cells.get(columns.id or "id")),
            weight=_weight(cells.get(WEIGHT, ""), path, number) if columns.labels else 1.0,
        )


def _weight(cell: str, path: Path, row: int) -> float:
    with suppress(ValueError):
        if 0 < (weight := float(filled(cell).replace(",", ".") or 1)) < math.inf:
            return weight
    raise InputError(f"{path}, row {row}: {WEIGHT} must be a number above 0.")
