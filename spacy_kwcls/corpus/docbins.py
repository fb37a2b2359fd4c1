"""Reports as spaCy's `Doc`s, and in its `.spacy` files."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ..errors import InputError
from ..io.files import naming_failures
from ..text.docs import text_of
from .reports import UNNAMED_TASK, Report, cat_name, for_tasks

USER_DATA = "kwcls"


def annotate(doc: Doc, report: Report, tasks: Sequence[str]) -> Doc:
    """Put a report's gold labels, sparsely, and its patient on `doc`."""
    doc.cats = {cat_name(task, label, len(tasks)): 1.0 for task, label in report.labels.items()}
    doc.user_data[USER_DATA] = {
        "id": report.id,
        "group": report.group,
        "weight": report.weight,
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


def doc_report(doc: Doc, row: int) -> Report:
    source: dict[str, Any] = doc.user_data.get(USER_DATA, {})
    return Report(
        row=row,
        id=source.get("id", str(row)),
        content=text_of(doc),
        labels=gold_labels(doc),
        group=source.get("group"),
        text_columns=source.get("text_columns", ("text",)),
        weight=source.get("weight", 1.0),
    )


def write_docs(docs: Iterable[Doc], path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    DocBin(attrs=["ORTH"], store_user_data=True, docs=docs).to_disk(path)


def read_docs(files: Iterable[Path], tasks: Sequence[str]) -> Iterator[Report]:
    row = 0
    for file in files:
        with naming_failures(file):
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
