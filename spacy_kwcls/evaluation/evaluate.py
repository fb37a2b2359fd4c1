"""Scoring a classifier on labelled reports."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ..classifier.decisions import decision
from ..classifier.task import Task
from ..corpus.labels import NOT_REPORTABLE, label_key
from ..corpus.reports import Report
from ..corpus.scores import f1_scores
from ..errors import InputError
from ..icdo.codes import icdo_code
from ..prediction.predictor import Predictor
from ..text.floor import under_floor
from ..tumors.verdicts import NO

# A class with fewer training reports than this is rare.
RARE = 20


class Outcome(NamedTuple):
    gold: str
    guess: str | None
    confidence: float
    accepted: bool
    row: int


def collect_outcomes(
    predictor: Predictor, reports: Iterable[Report]
) -> tuple[dict[str, list[Outcome]], Counter[str]]:
    """By task, over the reports that have its label. An unclassified report is a miss.

    Then counts of the rows: `skipped`, `coded` and `marked` as not reportable; how many of the last
    two are `dropped` by the screen; how many have any code `accepted`; and how many are
    `whole accepted`, and of those `whole right`.
    """
    outcomes: dict[str, list[Outcome]] = {task.name: [] for task in predictor.tasks}
    rows = Counter[str]()
    owners: defaultdict[tuple[str, str], list[str | None]] = defaultdict(list)

    def labelled() -> Iterator[Report]:
        for report in reports:
            rows["skipped"] += not report.labels
            yield from [report] * bool(report.labels)

    for report, decisions, _ in predictor.predict(labelled()):
        kind = "marked" if NOT_REPORTABLE in map(label_key, report.labels.values()) else "coded"
        rows[kind] += 1
        if decisions.record:
            rows[f"{kind} dropped"] += decisions.record["reportable"] == NO
            if decisions.record["accepted"]:
                rows["whole accepted"] += 1
                rows["whole right"] += all(
                    task.standard(report.labels[task.name]) == decisions[task.name]["label"]
                    for task in predictor.tasks
                    if task.name in report.labels
                )
        rows[f"{kind} accepted"] += any(made["accepted"] for made in decisions.values())
        for task in predictor.tasks:
            if gold := task.standard(report.labels.get(task.name, "")):
                made = decisions.get(task.name) or decision("", 0.0)
                guess = made["label"] or None
                outcome = Outcome(gold, guess, made["confidence"], made["accepted"], report.row)
                outcomes[task.name].append(outcome)
                if task.index(gold) < 0 and not icdo_code(gold):
                    owners[task.name, gold].append(report.group)
    for task in predictor.tasks:
        task.check_labels([one.gold for one in outcomes[task.name]])
        strays = {x for (name, x), own in owners.items() if name == task.name and under_floor(own)}
        outcomes[task.name] = list(_renamed(outcomes[task.name], strays))
    if not (any(outcomes.values()) or rows["marked"]):
        raise InputError(f"No row has a label for {' or '.join(map(repr, outcomes))}.")
    return {name: own for name, own in outcomes.items() if own}, rows


def _renamed(outcomes: Iterable[Outcome], strays: set[str]) -> Iterator[Outcome]:
    """A rare label that is neither a class nor a code may be a patient's name."""
    names: dict[str, str] = {}
    for one in outcomes:
        if one.gold in strays and one.gold != one.guess:
            one = one._replace(gold=names.setdefault(one.gold, f"(label of row {one.row})"))
        yield one


def task_scores(task: Task, outcomes: Sequence[Outcome]) -> dict[str, Any]:
    scores = f1_scores([one.gold for one in outcomes], [one.guess for one in outcomes])
    counts = dict(zip(task.labels, task.counts, strict=True))
    for label, own in scores["classes"].items():
        own["training_count"] = counts.get(label, 0)
    rare = [one for one in outcomes if counts.get(one.gold, 0) < RARE]
    return {
        **scores,
        "threshold": task.acceptance.threshold,
        "accepted": _accepted(outcomes),
        "accepted_rare": _accepted(rare),
    }


def _accepted(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    right = [one.gold == one.guess for one in outcomes if one.accepted]
    return {
        "reports": len(outcomes),
        "coverage": len(right) / len(outcomes) if outcomes else None,
        "accuracy": sum(right) / len(right) if right else None,
    }
