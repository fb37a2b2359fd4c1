"""A trained ensemble as a classifier, for prediction with or without a pipeline."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ..corpus.reports import Report
from ..io.outputs import Files
from ..text.vocabulary import WordBatch
from ..tumors.coder import Coder
from .base import Classifier
from .deciding import Decided, decide
from .decisions import Decisions, Details
from .ensemble import Ensemble
from .records import RowAcceptance


class TrainedClassifier(Classifier):
    format_name = "kw_textcat"

    def __init__(self, name: str, shim: Any) -> None:
        """`shim` is as `Ensemble` takes it."""
        self.name, self.shim, self.text_columns = name, shim, ["text"]
        self._use(Ensemble(shim))

    @property
    def coder(self) -> Coder | None:
        return self.ensemble.coder

    def classify(self, texts: Sequence[str], details: Details) -> list[Decisions]:
        return self._decide(self.ensemble.encode(texts), details).decisions

    def unseen(self, reports: Sequence[Report]) -> list[Report]:
        return self.ensemble.seen.without(reports)

    def to_files(self) -> tuple[dict[str, Any], Files]:
        rows = asdict(self.row_acceptance) if self.row_acceptance else {}
        return {"text_columns": self.text_columns, "rows": rows}, self.ensemble.to_files()

    def from_files(self, header: Mapping[str, Any], files: Files) -> None:
        self._use(Ensemble.from_files(self.shim, files))
        self.text_columns = header["text_columns"]
        self.row_acceptance = self.row_acceptance and RowAcceptance(**header.get("rows", {}))

    def _use(self, ensemble: Ensemble) -> None:
        self.ensemble, self.tasks = ensemble, ensemble.tasks
        self.row_acceptance = RowAcceptance() if ensemble.coder else None

    def _decide(self, batch: WordBatch, details: Details, *, reads: bool = True) -> Decided:
        coded = self.ensemble.read(batch.words) if reads else []
        return decide(self.ensemble, batch, coded, details, self.row_acceptance or RowAcceptance())
