"""Giving reports the labels that another table has for them, by accession number or id."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import InputError
from ..io.tables import read_table
from .labels import MARK, label_key, labels_in
from .reports import Columns, Report
from .store import patient_key

logger = logging.getLogger(__name__)

_KEYS = "accession", "accession number", "id"


def with_labels(reports: Iterable[Report], columns: Columns) -> Iterator[Report]:
    table = columns.label_table
    assert table is not None
    labels, users = _read_labels(table, columns), dict[tuple[str, str], str]()
    for report in reports:
        laboratory = _plain(report.cells.get("laboratory", ""))
        # A file's id may be given without its folder and suffix.
        names = map(
            _plain,
            (
                report.id,
                Path(report.id).stem if report.id[-4:].lower() in (".pdf", ".txt") else report.id,
            ),
        )
        keys = ((own, name) for name in names for own in (laboratory, ""))
        if key := next(filter(labels.__contains__, keys), None):
            if users.setdefault(key, laboratory) != laboratory:
                raise InputError(
                    f"{table}, row {labels[key][0]}: two laboratories have that accession number. "
                    "Add a `laboratory` column."
                )
            report.labels = labels[key][1]
        report.cells = {}
        yield report
    if not users:
        raise InputError(f"No accession or id of {table} is that of a report.")
    if unused := len(labels) - len(users):
        logger.warning("%s: %s of the rows match no report.", table, f"{unused:,}")


def _read_labels(
    table: Path, columns: Columns
) -> dict[tuple[str, str], tuple[int, dict[str, str]]]:
    """By laboratory, if that is given, and accession: a row's number and its labels."""
    found: dict[tuple[str, str], tuple[int, dict[str, str]]] = {}
    required = columns.labels[: 0 if columns.labels_optional else None]
    for number, cells in read_table(table, required, [*_KEYS, *columns.labels, MARK, "laboratory"]):
        if (column := next(filter(cells.__contains__, _KEYS), None)) is None:
            raise InputError(f"{table}, row {number}: there is no column 'accession' or 'id'.")
        labels = labels_in(cells, columns.labels)
        key = _plain(cells.get("laboratory", "")), _plain(cells[column])
        first, earlier = found.setdefault(key, (number, labels))
        if any(
            label_key(earlier.setdefault(task, own)) != label_key(own)
            for task, own in labels.items()
        ):
            raise InputError(
                f"{table}: rows {first} and {number} give one accession different labels. Keep the "
                "row of its main tumour."
            )
    return found


def _plain(name: str) -> str:
    return patient_key("".join(name.split()))
