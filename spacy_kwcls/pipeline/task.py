"""One label column: its classes and their keywords."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..corpus.labels import label_key
from ..keywords.sources import Keyword


@dataclass
class Task:
    name: str
    labels: list[str]
    counts: list[int]
    """Training reports by class."""
    keywords: list[list[Keyword]]

    def index(self, label: str | None) -> int:
        """The class of a label in any spelling, or -1."""
        return -1 if label is None else self._indices.get(label_key(label), -1)

    def standard(self, label: str) -> str:
        """One spelling for each class, known to the model or not."""
        index = self.index(label)
        return self.labels[index] if index >= 0 else label_key(label)

    @cached_property
    def phrases(self) -> list[list[str]]:
        return [[keyword.phrase for keyword in own] for own in self.keywords]

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {label_key(label): index for index, label in enumerate(self.labels)}

    def to_json(self) -> dict[str, Any]:
        classes = [
            {"label": label, "count": count, "keywords": [keyword._asdict() for keyword in own]}
            for label, count, own in zip(self.labels, self.counts, self.keywords, strict=True)
        ]
        return {"name": self.name, "classes": classes}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Task":
        classes = saved["classes"]
        return cls(
            saved["name"],
            [entry["label"] for entry in classes],
            [entry["count"] for entry in classes],
            [[Keyword(**keyword) for keyword in entry["keywords"]] for entry in classes],
        )


def columns_of(tasks: list[Task]) -> list[slice]:
    """Where each task's classes lie among the network's outputs."""
    columns, start = [], 0
    for task in tasks:
        columns.append(slice(start, start := start + len(task.labels)))
    return columns
