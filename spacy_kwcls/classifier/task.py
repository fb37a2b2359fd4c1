"""One label column: its classes and their keywords."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from ..corpus.labels import NOT_REPORTABLE, label_key
from ..corpus.reports import Report, for_tasks
from ..icdo.codes import family_of, main_level
from ..keywords.sources import Keyword
from .confidence import Acceptance

logger = logging.getLogger(__name__)

# The reader has no say; it keeps codes from being accepted; it is also joined to the other
# channels; it may also give a code that training lacks.
UNREAD, GUARDED, JOINED, OPEN = "unread", "guarded", "joined", "open"


@dataclass
class Task:
    """A label column to predict, such as the histology. A class is known by its place here."""

    name: str
    labels: list[str]
    counts: list[int]
    """Training reports by class. Classes with none come last, and the network lacks them."""
    keywords: list[list[Keyword]]
    titles: dict[str, str] = field(default_factory=dict)
    """The terminology's name for each class that it knows."""
    weights: dict[str, float] = field(default_factory=dict)
    """The joining weight of each feature, by name. It is empty until they are fitted on dev."""
    acceptance: Acceptance = field(default_factory=Acceptance)
    reading: str = GUARDED
    """What the tumour reader does for it, if it is an ICD-O task."""
    aliases: dict[str, str] = field(default_factory=dict)
    """The class of each untrained subtype whose name the user has made one of its keywords."""
    reader_record: dict[str, list[int]] = field(default_factory=dict)
    """For each code that the reader gave a training report: how often it was wrong, and right."""

    @cached_property
    def trained(self) -> int:
        """How many classes have training reports."""
        return sum(count > 0 for count in self.counts)

    @cached_property
    def sizes(self) -> np.ndarray:
        """`counts`, as an array."""
        return np.array(self.counts)

    @cached_property
    def level(self) -> str | None:
        """The kind of ICD-O code that most of its classes are, if any."""
        return main_level(self.labels)

    @property
    def is_read(self) -> bool:
        return self.level is not None and self.reading != UNREAD

    @property
    def is_joined(self) -> bool:
        return self.reading in (JOINED, OPEN)

    @cached_property
    def families(self) -> np.ndarray:
        """A number for each class, shared by the codes of a family."""
        return np.unique(list(map(family_of, self.labels)), return_inverse=True)[1]

    def index(self, label: str | None) -> int:
        """The class of a label in any spelling, or -1."""
        return -1 if label is None else self._indices.get(label_key(label), -1)

    def check_labels(self, labels: Sequence[str]) -> None:
        """Warn if most labels are not classes of the model, as when 8500/3 meets 8500."""
        unknown = [label for label in labels if self.index(label) < 0 and self.standard(label)]
        if 2 * len(unknown) > len(labels):
            logger.warning(
                "%s: most labels are not classes of the model, which writes them like %r.",
                self.name,
                self.labels[0],
            )

    def describe(self, index: int) -> dict[str, Any]:
        label = self.labels[index]
        return {
            "task": self.name,
            "label": label,
            "name": self.titles.get(label, ""),
            "training_count": self.counts[index],
        }

    def standard(self, label: str) -> str:
        """One spelling for each class, known to the model or not. No code is an empty one."""
        if label_key(label) == NOT_REPORTABLE:
            return ""
        index = self.index(label)
        return self.labels[index] if index >= 0 else label_key(label)

    @cached_property
    def phrases(self) -> list[list[str]]:
        return [[keyword.phrase for keyword in own] for own in self.keywords]

    @cached_property
    def names(self) -> list[list[str]]:
        """The phrases that name each class, which those from NPMI need not."""
        return [[k.phrase for k in own if k.source != "npmi"] for own in self.keywords]

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {label_key(label): index for index, label in enumerate(self.labels)}

    def to_json(self) -> dict[str, Any]:
        classes = [
            {"label": label, "count": count, "keywords": [keyword._asdict() for keyword in own]}
            for label, count, own in zip(self.labels, self.counts, self.keywords, strict=True)
        ]
        return {
            "name": self.name,
            "classes": classes,
            "titles": self.titles,
            "weights": self.weights,
            "acceptance": asdict(self.acceptance),
            "reading": self.reading,
            "aliases": self.aliases,
            "reader_record": self.reader_record,
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Task":
        classes = saved["classes"]
        return cls(
            saved["name"],
            [entry["label"] for entry in classes],
            [entry["count"] for entry in classes],
            [[Keyword(**keyword) for keyword in entry["keywords"]] for entry in classes],
            saved["titles"],
            saved["weights"],
            Acceptance(**saved["acceptance"]),
            saved.get("reading", GUARDED),
            saved.get("aliases", {}),
            saved.get("reader_record", {}),
        )


def columns_of(tasks: list[Task], *, unseen: bool = False) -> list[slice]:
    """Where each task's classes lie among the network's outputs, or with `unseen` among all."""
    sizes = (len(task.labels) if unseen else task.trained for task in tasks)
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]


def gold_classes(tasks: Sequence[Task], reports: Sequence[Report]) -> np.ndarray:
    """Each report's class for each task, or -1."""
    names = [task.name for task in tasks]
    labels = (for_tasks(report.labels, names) for report in reports)
    return np.array([[task.index(own.get(task.name)) for task in tasks] for own in labels])


def threshold_summary(tasks: Sequence[Task]) -> list[str]:
    return [f"{task.name}: {task.acceptance.summary}." for task in tasks if task.acceptance.target]
