"""Casefinding as a classifier, for prediction with or without a pipeline."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from ..classifier.base import Classifier
from ..classifier.decisions import Decisions, Details
from ..classifier.task import Task
from ..io.outputs import Files
from ..reading.reader import Reader
from ..terms.concepts import terminology_names
from ..terms.terminology import Terminology
from .finder import CaseFinder, saved_tables
from .signs import signs


class FindingClassifier(Classifier):
    ranks_classes = joins_cases = False

    finder: CaseFinder

    def classify(self, texts: Sequence[str], details: Details) -> list[Decisions]:
        return [
            self.finder.decide(text, self.finder.score(text, clauses), details)
            for text, clauses in zip(texts, self.finder.read_all(texts), strict=True)
        ]


class BuiltinFinder(FindingClassifier):
    """`builtin:radiology`."""

    format_name = "kw_casefinder"

    def __init__(self, name: str, terms: Path | None = None) -> None:
        self.name, self.terms, self.text_columns = name, terms, ["text"]

    @cached_property
    def finder(self) -> CaseFinder:  # type: ignore[override]
        """Built on first use, since a saved pipeline has its own and needs no terminology."""
        more = terminology_names(Terminology(self.terms), lambda _: False) if self.terms else {}
        return CaseFinder(Reader(more | signs().names, scores=True))

    @cached_property
    def tasks(self) -> list[Task]:  # type: ignore[override]
        return [self.finder.task]

    def to_files(self) -> tuple[dict[str, Any], Files]:
        return {"text_columns": self.text_columns}, self.finder.to_files()[1]

    def from_files(self, header: Mapping[str, Any], files: Files) -> None:
        self.finder = CaseFinder(Reader(*saved_tables(files), scores=True))
        self.text_columns = header["text_columns"]
