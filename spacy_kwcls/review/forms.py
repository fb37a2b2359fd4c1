"""What a reviewer is asked about a model's reports, what is proposed, and what an answer means."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Self

from ..classifier.confidence import DEFAULT_TARGET
from ..classifier.task import Task
from ..corpus.labels import NOT_REPORTABLE
from ..prediction.abstracts import codes_of
from ..prediction.predictor import Predictor
from ..tumors.assembly import TASKS
from ..tumors.verdicts import NO
from .store import ACCEPTED, DROPPED, Store

# `tumors`, each with the codes of `ASKED`; and `labels`, by task.
Answer = dict[str, Any]
# What a model made of a report: its `decisions`, `record` and `error`; and the report's `cells`.
Coded = Mapping[str, Any]
ASKED = TASKS[1:]


class Form(NamedTuple):
    has_tumors: bool
    coded: dict[str, list[str]]
    """For each task that is a part of a tumour, which of its codes."""
    choices: dict[str, list[str]]
    """The classes of each other task."""
    target: float

    @classmethod
    def of(cls, predictor: Predictor) -> Self:
        has_tumors, tasks = predictor.tumor_reader is not None, predictor.tasks
        coded = {task.name: own for task in tasks if has_tumors and (own := _part_of_tumor(task))}
        choices = {
            task.name: [label for label in task.labels if label != NOT_REPORTABLE]
            for task in tasks
            if task.name not in coded
        }
        targets = filter(None, (task.acceptance.target for task in tasks))
        return cls(has_tumors, coded, choices, max(targets, default=DEFAULT_TARGET))

    @classmethod
    def saved(cls, store: Store, model: str) -> Self:
        return cls(**json.loads(store.value("SELECT form FROM model WHERE fingerprint = ?", model)))

    def proposal(self, coded: Coded) -> Answer:
        decisions, record = coded["decisions"], coded["record"]
        tumors = [t for t in record["tumors"] if t["reportable"] != NO] if record else []
        if record and record["reportable"] == NO:
            tumors = []
        labels = {task: decisions.get(task, {}).get("label", "") for task in self.choices}
        return {"tumors": [{name: t[name] for name in ASKED} for t in tumors], "labels": labels}

    def meant(self, task: str, typed: str) -> str:
        """The class that was typed in any case, the only one that starts so, or a new one."""
        start = typed.strip().casefold()
        starting = [own for own in self.choices[task] if start and own.casefold().startswith(start)]
        same = [own for own in starting if own.casefold() == start]
        return next(iter(same or starting * (len(starting) == 1)), typed.strip())

    def doubts(self, coded: Coded, answer: Answer) -> Iterator[str]:
        if coded["error"] and self.has_tumors and not answer["tumors"]:
            yield "The model could not read this report. Have you seen that it has no tumour?"
        for task, label in answer["labels"].items():
            if label and label not in self.choices[task]:
                yield f"{label!r} would be a new class of {task}."

    def labels(self, answer: Answer) -> dict[str, str]:
        """As a table to train on has them: by task, and by code, those of the first tumour."""
        if not self.has_tumors:
            return answer["labels"]
        first = next(iter(answer["tumors"]), dict.fromkeys(ASKED, ""))
        codes = {"site": first["subsite"][:3], **first}
        by_task = {
            task: "/".join(filter(None, map(codes.get, own))) for task, own in self.coded.items()
        }
        return codes | by_task | answer["labels"]

    def agrees(self, route: str, coded: Coded, answer: Answer) -> bool | None:
        """Whether what the model would have let go unread was right."""
        proposal = self.proposal(coded)
        if route == DROPPED:
            return not answer["tumors"] if self.has_tumors else answer == proposal
        if route != ACCEPTED:
            return None
        labels = self.labels(answer)
        accepted = {
            task: own["label"] for task, own in coded["decisions"].items() if own["accepted"]
        }
        same = all(labels[task] == label for task, label in accepted.items())
        return same and len(answer["tumors"]) == len(proposal["tumors"])


def _part_of_tumor(task: Task) -> list[str]:
    own = codes_of(task) if task.is_read or task.name in TASKS else []
    return list(own) if set(own) <= set(TASKS) else []
