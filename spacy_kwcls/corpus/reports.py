"""Reports, from a table or from spaCy's `.spacy` files."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy.tokens import Doc, DocBin
from spacy.training.corpus import walk_corpus
from spacy.vocab import Vocab

from ..errors import InputError
from .labels import is_missing
from .tables import column_key, read_table, reading

if TYPE_CHECKING:
    from .store import StoredReport

MAX_CHARACTERS = 1_000_000
# The task of a `.spacy` file that does not name one.
UNNAMED_TASK = "label"
USER_DATA = "kwcls"


@dataclass(frozen=True)
class Columns:
    """Which columns of a table hold what. With no `id` named, one called `id` serves, if any."""

    labels: tuple[str, ...] = ()
    text: tuple[str, ...] = ("text",)
    id: str | None = None
    group: str | None = None
    labels_optional: bool = False


@dataclass(slots=True)
class Report:
    row: int
    id: str
    text: str
    labels: dict[str, str]
    """By task. A task with no label here is absent."""
    group: str | None = None
    text_columns: Sequence[str] = ("text",)


def read_reports(path: Path, columns: Columns) -> Iterator[Report]:
    return _read_docs(path, columns.labels) if holds_docs(path) else _read_rows(path, columns)


def holds_docs(path: Path) -> bool:
    return path.suffix == ".spacy" or path.is_dir()


def join_text(cells: Iterable[str]) -> str:
    return "\n".join(map(_filled, cells))


def cat_name(task: str, label: str, task_count: int) -> str:
    """The key of a class in `Doc.cats`."""
    return label if task_count == 1 else f"{task}:{label}"


def annotate(doc: Doc, report: "Report | StoredReport", tasks: Sequence[str]) -> Doc:
    """Put a report's gold labels, sparsely, and its patient on `doc`."""
    doc.cats = {cat_name(task, label, len(tasks)): 1.0 for task, label in report.labels.items()}
    doc.user_data[USER_DATA] = {
        "id": report.id,
        "group": report.group,
        "tasks": list(tasks),
        "text_columns": list(report.text_columns),
    }
    return doc


def gold_labels(doc: Doc) -> dict[str, str]:
    """The labels by task that `annotate`, or a user, put in `doc.cats`."""
    tasks = doc.user_data.get(USER_DATA, {}).get("tasks")
    cats = [cat for cat, value in doc.cats.items() if value >= 0.5]
    if tasks is not None and len(tasks) == 1:
        pairs = [(tasks[0], cat) for cat in cats]
    elif tasks:
        owners = (
            max((t for t in tasks if cat.startswith(f"{t}:")), key=len, default="") for cat in cats
        )
        pairs = [(task, cat[len(task) + 1 :]) for task, cat in zip(owners, cats, strict=True)]
    elif all(":" in cat for cat in doc.cats):
        pairs = [(task, label) for task, _, label in (cat.partition(":") for cat in cats)]
    else:
        pairs = [(UNNAMED_TASK, cat) for cat in cats]
    if len(labels := dict(pairs)) < len(pairs):
        raise InputError("A Doc has several true classes for one task. Classes are exclusive.")
    return labels


def for_tasks(labels: dict[str, str], tasks: Sequence[str]) -> dict[str, str]:
    """The labels that belong to `tasks`, under those names."""
    if labels.keys() <= set(tasks):
        return labels
    by_key = {column_key(task): label for task, label in labels.items()}
    if len(tasks) == 1 and list(labels) == [UNNAMED_TASK]:
        return {tasks[0]: labels[UNNAMED_TASK]}
    return {task: by_key[column_key(task)] for task in tasks if column_key(task) in by_key}


def doc_report(doc: Doc, row: int) -> Report:
    source: dict[str, Any] = doc.user_data.get(USER_DATA, {})
    return Report(
        row=row,
        id=source.get("id", str(row)),
        text=doc.text,
        labels=gold_labels(doc),
        group=source.get("group"),
        text_columns=source.get("text_columns", ("text",)),
    )


def write_docs(docs: Iterable[Doc], path: Path) -> None:
    DocBin(attrs=["ORTH"], store_user_data=True, docs=docs).to_disk(path)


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
            group=(_filled(cells[columns.group]).strip() or None) if columns.group else None,
            text_columns=columns.text,
        )


def _filled(cell: str) -> str:
    """Databases write an empty cell as NULL or the like."""
    return "" if len(cell) < 12 and is_missing(cell) else cell


def _read_docs(path: Path, tasks: Sequence[str]) -> Iterator[Report]:
    if path.is_dir() and not any(path.rglob("*.spacy")):
        raise InputError(f"{path} is a folder with no .spacy files. Name a table.")
    row = 0
    for file in walk_corpus(path, ".spacy"):
        with reading(file):
            data = file.read_bytes()
        try:
            docs = DocBin(store_user_data=True).from_bytes(data)
        except (ValueError, KeyError):
            raise InputError(f"{file} is damaged, or not a .spacy file.") from None
        # A vocabulary of its own keeps the reports' words out of the pipeline's.
        for doc in docs.get_docs(Vocab()):
            report = doc_report(doc, row := row + 1)
            if tasks:
                report.labels = for_tasks(report.labels, tasks)
            yield report
