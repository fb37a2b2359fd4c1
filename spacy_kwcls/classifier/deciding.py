"""From a batch of texts to each task's decisions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..corpus.labels import NOT_REPORTABLE
from ..icdo.codes import HISTOLOGY, MORPHOLOGY, SITE, SUBSITE
from ..text.vocabulary import WordBatch
from ..tumors.assembly import TASKS, Coded
from ..tumors.verdicts import NO, UNSURE, YES
from .decisions import Decisions, Details, Record, decision
from .ensemble import Ensemble, Prediction, Weights
from .evidence import find_evidence
from .guard import Verdict, denied_words, judge, second_opinion
from .records import RowAcceptance, make_record
from .task import Task

Array = np.ndarray

# The most confidence in a code, by whether its report is reportable. A dev set of cancers alone
# can't teach this.
_CEILINGS = {YES: 1.0, UNSURE: 0.5, NO: 0.05}
_UNNAMED = 1e-12
_NO_ROWS = RowAcceptance()


class Decided(NamedTuple):
    predictions: list[Prediction]
    """By task."""
    decisions: list[Decisions]
    """By text."""


def decide(
    ensemble: Ensemble,
    batch: WordBatch,
    coded: Sequence[Coded],
    details: Details,
    row: RowAcceptance = _NO_ROWS,
    weights: Weights = None,
) -> Decided:
    """`coded` is what `ensemble.read` gives for the texts, or empty to do without the reader."""
    channels = ensemble.run_channels(batch, coded)
    predictions = ensemble.join(channels, weights)
    labels = [_labels(prediction) for prediction in predictions]
    verdicts = _verdicts(ensemble, coded, predictions, labels, row)
    coder = ensemble.coder if coded else None
    denied = denied_words(coder, batch) if coder and details.evidence else None
    by_text = [Decisions() for _ in range(len(batch))]
    for t, (task, prediction) in enumerate(zip(ensemble.tasks, predictions, strict=True)):
        probabilities, best, signals, classes = prediction
        signals["eligible"] &= np.array(labels[t]) != ""
        if verdicts and task.is_read:
            blocked = np.array([task.name in verdict.blocked for verdict in verdicts])
            signals["eligible"] &= ~blocked
            signals |= {"doubt": blocked} if task.is_joined else {}
        confidence = np.where(best >= 0, task.acceptance.confidence(signals), 0)
        if verdicts and task.is_joined:
            ceilings = [_CEILINGS[verdict.reportable] for verdict in verdicts]
            confidence = np.minimum(confidence, np.where(np.array(labels[t]) == "", 1, ceilings))
        accepted = task.acceptance.accepts(signals, confidence)
        made = list(map(decision, labels[t], confidence.tolist(), accepted.tolist()))
        extras: dict[str, list[Any]] = {}
        if details.evidence:
            own_denied = denied if task.is_read else None
            extras["evidence"] = find_evidence(ensemble, channels, t, prediction, own_denied)
        if details.columns:
            extras["relevant"] = task.acceptance.relevant(signals).tolist()
        if details.top:
            extras["top"] = [top_classes(task, classes, own, details.top) for own in probabilities]
        if details.signals:
            table = np.transpose(list(signals.values())).tolist()
            extras["signals"] = [dict(zip(signals, own, strict=True)) for own in table]
        for i, own in enumerate(made):
            own.update({name: values[i] for name, values in extras.items()})  # type: ignore[typeddict-item]
            by_text[i][task.name] = own
    for read, (reportable, reasons, _), decisions in zip(coded, verdicts, by_text, strict=False):
        decisions.record = make_record(Coded(reportable, reasons, read.tumors), decisions, row)
        _give_first_tumor(decisions.record, ensemble.tasks, decisions)
    return Decided(predictions, by_text)


def named_columns(task: Task, row: Array) -> list[int]:
    """Those of the codes that training lacks and this text names. The rest are other texts'."""
    return (len(task.labels) + np.flatnonzero(row[len(task.labels) :] > _UNNAMED)).tolist()


def top_classes(task: Task, labels: Sequence[str], row: Array, count: int) -> list[dict[str, Any]]:
    own = np.array([*range(len(task.labels)), *named_columns(task, row)])
    ranked = own[np.argsort(-row[own], kind="stable")[:count]].tolist()
    return [{"label": labels[i], "probability": float(row[i])} for i in ranked]


def _labels(prediction: Prediction) -> list[str]:
    labels = (prediction.labels[i] if i >= 0 else "" for i in prediction.best.tolist())
    return ["" if label == NOT_REPORTABLE else label for label in labels]


def _verdicts(
    ensemble: Ensemble,
    coded: Sequence[Coded],
    predictions: Sequence[Prediction],
    labels: Sequence[Sequence[str]],
    row: RowAcceptance,
) -> list[Verdict]:
    if not (coded and ensemble.coder):
        return []
    read = [(t, task) for t, task in enumerate(ensemble.tasks) if task.is_read]
    verdicts = [
        judge(own, [(task, labels[t][i]) for t, task in read], ensemble.coder)
        for i, own in enumerate(coded)
    ]
    t, task = read[0]
    if (column := task.index(NOT_REPORTABLE)) < 0:
        return verdicts
    benign = predictions[t].signals["not_reportable"] = predictions[t].probabilities[:, column]
    verdicts = [second_opinion(v, p, row.screen) for v, p in zip(verdicts, benign, strict=True)]
    everything = {task.name for _, task in read}
    return [v if v.reportable == YES else v._replace(blocked=everything) for v in verdicts]


def _give_first_tumor(record: Record, tasks: Sequence[Task], decisions: Decisions) -> None:
    """The first tumour is the row's, so it takes the model's codes in place of the reader's."""
    for tumor in record["tumors"][:1]:
        for task in sorted(tasks, key=lambda task: task.level != SUBSITE):
            label = decisions[task.name]["label"]
            if not label or not (task.is_read or task.name in TASKS[3:]):
                continue
            if task.level in (SITE, SUBSITE):
                own = label if task.level == SUBSITE else tumor["subsite"]
                tumor |= {"site": label[:3], "subsite": own if own[:3] == label[:3] else ""}
            elif task.level in (HISTOLOGY, MORPHOLOGY):
                tumor |= zip(("histology", "behavior"), label.split("/"), strict=False)
            else:
                tumor[task.name] = label
