"""The coder's tumours as decisions, like those of a trained model."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..icdo.codes import icdo_code, parent_code
from ..io.outputs import Files
from ..tumors.assembly import TASKS, Choice, Coded, Tumor, candidates_of
from ..tumors.coder import Coder
from ..tumors.knowledge import builtin_files
from .base import Classifier
from .confidence import Acceptance, Signals, log_odds
from .decisions import Decisions, Details, decision, evidence_span
from .records import RowAcceptance, make_record
from .task import Task

_NO_TUMOR = Tumor(dict.fromkeys(TASKS, Choice("", 0.0, (-1, -1))), "", {}, {})


class CoderTask(Task):
    """Takes a registry's finer codes too: its site column holds C504, and its histology 8500/3."""

    def index(self, label: str | None) -> int:
        index = super().index(label)
        return index if index >= 0 else super().index(parent_code(icdo_code(label or "") or ""))


def coder_tasks(coder: Coder) -> list[Task]:
    titles = coder.titles()
    return [
        CoderTask(name, labels, [0] * len(labels), [[] for _ in labels], titles)
        for name, labels in coder.labels().items()
    ]


class BuiltinCoder(Classifier):
    """`builtin:pathology`, as it comes or calibrated."""

    format_name = "kw_tumors"
    joins_cases = False

    row_acceptance: RowAcceptance

    def __init__(self, name: str, terms: Path | None = None, rules: Path | None = None) -> None:
        self.name, self.terms, self.rules = name, terms, rules
        self.text_columns, self.row_acceptance = ["text"], RowAcceptance()

    @cached_property
    def coder(self) -> Coder:
        """Built on first use, since a saved pipeline has its own and needs neither path."""
        return Coder(builtin_files(self.terms, self.rules))

    @cached_property
    def tasks(self) -> list[Task]:  # type: ignore[override]
        return coder_tasks(self.coder)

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


def decide_coded(
    tasks: Sequence[Task],
    row: RowAcceptance,
    texts: Sequence[str],
    coded: Sequence[Coded],
    details: Details,
) -> list[Decisions]:
    """The codes of each text's first tumour. `top` needs the tumours' rivals."""
    leads = [own.tumors[0] if own.tumors else _NO_TUMOR for own in coded]
    odds = {t: log_odds(np.array([lead.choices[t].probability for lead in leads])) for t in TASKS}
    shared: Signals = {
        "one": np.ones(len(leads)),
        "site": odds["site"] / 3,
        "histology": odds["histology"] / 3,
        "known_words": np.array([bool(own.tumors) for own in coded]),
        "eligible": np.array([not own.reasons for own in coded]),
    }
    by_text = [Decisions() for _ in texts]
    for task in tasks:
        choices = [lead.choices[task.name] for lead in leads]
        signals = shared | {
            "odds": odds[task.name],
            "probability": np.array([choice.probability for choice in choices]),
            "stated": np.array([choice.span[0] >= 0 for choice in choices]),
        }
        confidence = task.acceptance.confidence(signals) * shared["known_words"]
        accepted = task.acceptance.accepts(signals, confidence).tolist()
        for i, ((label, _, span), sure) in enumerate(
            zip(choices, confidence.tolist(), strict=True)
        ):
            made = by_text[i][task.name] = decision(label, sure, accepted[i])
            if details.evidence and span[0] >= 0:
                made["evidence"].append(evidence_span(texts[i], span[0], span[1], 1.0))
            if details.columns:
                made["relevant"] = bool(label)
            if details.top:
                made["top"] = _top(leads[i], task.name)[: details.top]
            if details.signals:
                made["signals"] = {name: float(values[i]) for name, values in signals.items()}
    for own, decisions in zip(coded, by_text, strict=True):
        decisions.record = make_record(own, decisions, row)
    return by_text


def _top(tumor: Tumor, task: str) -> list[dict[str, Any]]:
    return [{"label": label, "probability": p} for label, p in candidates_of(tumor, task).items()]
