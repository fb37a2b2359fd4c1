"""Reports as spaCy's `Doc`s, and in its `.spacy` files."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import srsly
from spacy.attrs import ORTH
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab
from srsly.msgpack import Packer

from ..errors import InputError
from ..io.files import naming_failures
from ..text.docs import text_of
from .reports import UNNAMED_TASK, Report, cat_name, for_tasks

USER_DATA = "kwcls"


def annotate(doc: Doc, report: Report, tasks: Sequence[str]) -> Doc:
    """Put a report's gold labels, sparsely, and its patient on `doc`."""
    doc.cats, doc.user_data[USER_DATA] = _cats(report, tasks), _source(report, tasks)
    return doc


def _cats(report: Report, tasks: Sequence[str]) -> dict[str, float]:
    return {cat_name(task, label, len(tasks)): 1.0 for task, label in report.labels.items()}


def _source(report: Report, tasks: Sequence[str]) -> dict[str, Any]:
    return {
        "id": report.id,
        "group": report.group,
        "weight": report.weight,
        "tasks": list(tasks),
        "text_columns": list(report.text_columns),
    }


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


def pack_docs(reports: Sequence[Report], tasks: Sequence[str], tokenizer: Any) -> bytes:
    """What `DocBin` would hold of the annotated `Doc`s, without the time that making them takes.

    The `tokenizer` is a `WordTokenizer` whose vocabulary has seen no other text.
    """
    tokens, spaces, lengths = bytearray(), bytearray(), []
    for ids, trailing in (tokenizer.token_ids(report.text) for report in reports):
        tokens += ids.tobytes()
        spaces += trailing.tobytes()
        lengths.append(len(ids))
    # Making a packer searches every installed package, so one serves for all.
    pack = Packer(use_bin_type=True).pack
    fields = {
        "version": "0.1",
        "attrs": [ORTH],
        "tokens": tokens,
        "spaces": spaces,
        "lengths": np.array(lengths, np.int32).tobytes(),
        "strings": list(tokenizer.vocab.strings),
        "cats": [_cats(report, tasks) for report in reports],
        "flags": [{"has_unknown_spaces": False}] * len(reports),
        "span_groups": [b""] * len(reports),
        "user_data": [pack({USER_DATA: _source(own, tasks)}) for own in reports],
    }
    return srsly.msgpack_dumps(fields)


def write_packed(packed: bytes, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(zlib.compress(packed, level=1))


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
