"""Fitting each task's joining weights and acceptance on reports that training has not seen."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from ..batches import batched
from ..corpus.folds import FOLDS, deal_folds
from ..corpus.reports import Report, for_tasks
from ..corpus.splits import clusters_of
from ..corpus.store import Texts
from ..icdo.codes import MORPHOLOGY_LEVELS
from ..tumors.assembly import Coded
from .confidence import DEFAULT_TARGET, fit_acceptance, held_out_confidence
from .deciding import decide
from .decisions import Decisions, Details
from .ensemble import Ensemble, Weights
from .joining import Features, combine, fit_weights
from .records import RowAcceptance, fit_row_acceptance
from .task import Task, gold_classes
from .trust import fit_trust, opinion_of

Array = np.ndarray
# Gives what the reader makes of reports.
Reads = Callable[[Sequence[Report]], list[Coded]]

# A dozen weights need no more reports times classes than this.
_MAX_CELLS = 3_000_000
_CHUNK = 500
# The least threshold of a trained screen, and the fewest cancers that it is fitted on.
_SURELY_BENIGN, _CANCERS = 0.99, 100


def calibrate_ensemble(
    ensemble: Ensemble, reports: Sequence[Report], read: Reads, target: float | None
) -> RowAcceptance:
    """Fit the joining weights. With a `target`, fit thresholds on cross-validated decisions."""
    folds = deal_folds(clusters_of(reports))
    by_fold = _fit_joining(ensemble, reports, read, folds)

    def decided() -> Iterator[tuple[Report, Decisions]]:
        for fold, weights in enumerate(by_fold):
            for chunk in batched(compress(reports, folds == fold), _CHUNK):
                batch, details = ensemble.encode(Texts(chunk)), Details(signals=True)
                made = decide(ensemble, batch, read(chunk), details, weights=weights).decisions
                yield from zip(chunk, made, strict=True)

    return fit_thresholds(ensemble.tasks, decided(), target) if target else RowAcceptance()


def fit_thresholds(
    tasks: Sequence[Task], decided: Iterable[tuple[Report, Decisions]], target: float | None
) -> RowAcceptance:
    """Fit the acceptance of the tasks that the reports have labels for, and return that of rows.

    The decisions must hold their signals. With no `target`, each task keeps its own.
    """
    reports: list[Report] = []
    cancers: list[float] = []
    rows: dict[str, list[tuple[int, bool, dict[str, float]]]] = {task.name: [] for task in tasks}
    for report, decisions in decided:
        labels = for_tasks(report.labels, list(rows))
        for task in tasks:
            if task.name in labels and (made := decisions.get(task.name)):
                # A class that the model lacks is a miss, as it will be in use.
                right = task.standard(labels[task.name]) == made["label"]
                rows[task.name].append((len(reports), right, made["signals"]))
                if "not_reportable" in made["signals"] and task.standard(labels[task.name]):
                    cancers.append(made["signals"]["not_reportable"])
        reports.append(report)
    fitted, folds = [task for task in tasks if rows[task.name]], deal_folds(clusters_of(reports))
    # For each task and report: its confidence, and whether it is right and accepted.
    table, targets = np.full((3, len(fitted), len(reports)), np.nan), [0.0]
    weights = np.array([report.weight for report in reports])
    for t, task in enumerate(fitted):
        places, rights, own = map(np.array, zip(*rows[task.name], strict=True))
        signals = {name: np.array([one[name] for one in own]) for name in own[0]}
        targets.append(target or task.acceptance.target or DEFAULT_TARGET)
        task.acceptance = fit_acceptance(
            signals, rights, folds[places], targets[-1], weights[places]
        )
        confidence = held_out_confidence(signals, rights, folds[places])
        table[:, t, places] = confidence, rights, task.acceptance.accepts(signals, confidence)
    whole = ~np.isnan(table[0]).any(axis=0)
    confidence, right_rows, accepted = table[:, :, whole].prod(axis=1)
    names = [task.name for task in fitted]
    row = fit_row_acceptance(
        names, confidence, right_rows > 0, accepted > 0, max(targets), weights[whole]
    )
    # The screen drops a doubtful report only if it looks more benign than every one of the cancers.
    return replace(row, screen=max(_SURELY_BENIGN, *cancers)) if len(cancers) >= _CANCERS else row


def _fit_joining(
    ensemble: Ensemble, reports: Sequence[Report], read: Reads, folds: Array
) -> list[Weights]:
    """Sets the tasks' weights. Returns, for each fold, weights that have not seen that fold."""
    tasks, coder = ensemble.tasks, ensemble.coder
    joined = any(task.is_joined for task in tasks)
    if not (ensemble.ngrams or ensemble.matcher or joined):
        return [None] * FOLDS
    classes = sum(len(task.labels) for task in tasks)
    chosen = np.random.default_rng(0).permutation(len(reports))[: _MAX_CELLS // classes]
    sample, folds = [reports[i] for i in chosen], folds[chosen]
    gold, coded = gold_classes(tasks, sample), read(sample) if joined else []
    labels = [for_tasks(report.labels, [task.name for task in tasks]) for report in sample]
    features = ensemble.run_channels(ensemble.encode(Texts(sample))).features
    opinions = {t: opinion_of(task, coded) for t, task in enumerate(tasks) if task.is_joined}

    def fit(t: int, used: Array) -> dict[str, float]:
        task = tasks[t]
        weights = _fit_task(task, features[t], np.where(used, gold[:, t], -1))
        if coder and t in opinions:
            logs = combine(features[t], weights, task.trained)
            own = (
                row.get(task.name) if use else None for row, use in zip(labels, used, strict=True)
            )
            truth = [label and task.standard(label) for label in own]
            weights |= fit_trust(task, logs, opinions[t], coder.groups, truth)
        return weights

    for t, task in enumerate(tasks):
        task.weights = fit(t, folds >= 0)
    return [[fit(t, folds != fold) for t in range(len(tasks))] for fold in range(FOLDS)]


def _fit_task(task: Task, features: Features, gold: Array) -> dict[str, float]:
    # A histology is stated by name. Where names are matched, n-grams only drown the rare ones.
    named = "share" in features and 2 * sum(map(bool, task.names)) > len(task.labels)
    muted = {"ngrams"} if named and task.level in MORPHOLOGY_LEVELS else set()
    used = {name: values for name, values in features.items() if name not in muted}
    return dict.fromkeys(features, 0.0) | fit_weights(used, gold, task.trained)
