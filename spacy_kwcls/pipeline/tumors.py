"""`kw_tumors`: screens and codes pathology reports, with no training."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

from spacy.tokens import Doc
from spacy.util import minibatch

from ..classifier.confidence import Acceptance
from ..classifier.decisions import Decisions, Details
from ..classifier.records import RowAcceptance
from ..classifier.task import Task
from ..classifier.untrained import coder_tasks, decide_coded
from ..io.outputs import Files
from ..text.docs import text_of
from ..tumors.assembly import TASKS, candidates_of
from ..tumors.coder import Coder
from ..tumors.knowledge import builtin_files
from .component import Classifier


class TumorCoder(Classifier):
    """The built-in coder. `registry.make_kw_tumors` has its settings and an example."""

    format_name = "kw_tumors"
    joins_cases = False

    row_acceptance: RowAcceptance

    def __init__(self, name: str, terms: Path | None, rules: Path | None) -> None:
        self.name, self.terms, self.rules = name, terms, rules
        self.text_columns, self.row_acceptance = ["text"], RowAcceptance()

    @cached_property
    def coder(self) -> Coder:
        """Built on first use, since a saved pipeline has its own and needs neither path."""
        return Coder(builtin_files(self.terms, self.rules))

    @cached_property
    def tasks(self) -> list[Task]:  # type: ignore[override]
        return coder_tasks(self.coder)

    def __call__(self, doc: Doc, details: Details | None = None) -> Doc:
        return next(self.pipe([doc], details=details))

    def pipe(
        self, stream: Iterable[Doc], *, batch_size: int = 128, details: Details | None = None
    ) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            texts = list(map(text_of, docs))
            coded = self.coder.code(texts, rivals=True)
            asked = details or self.details_for_docs()
            made = decide_coded(self.tasks, self.row_acceptance, texts, coded, asked)
            for doc, own, decisions in zip(docs, coded, made, strict=True):
                for task in TASKS if own.tumors else ():
                    candidates = candidates_of(own.tumors[0], task).items()
                    doc.cats.update({f"{task}:{label}": p for label, p in candidates})
                self.annotate(doc, decisions)
                yield doc

    def classify(self, texts: Sequence[str], details: Details) -> list[Decisions]:
        coded = self.coder.code(texts, rivals=details.top > 0)
        return decide_coded(self.tasks, self.row_acceptance, texts, coded, details)

    def to_files(self) -> tuple[dict[str, Any], Files]:
        header = {
            "text_columns": self.text_columns,
            "acceptance": {task.name: asdict(task.acceptance) for task in self.tasks},
            "rows": asdict(self.row_acceptance),
        }
        return header, self.coder.files

    def from_files(self, header: Mapping[str, Any], files: Files) -> None:
        self.coder = Coder(files)
        self.tasks = coder_tasks(self.coder)
        for task in self.tasks:
            task.acceptance = Acceptance(**header["acceptance"][task.name])
        self.text_columns = header["text_columns"]
        self.row_acceptance = RowAcceptance(**header["rows"])
