"""Fitting each task's joining weights and acceptance on reports that training has not seen."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress

import numpy as np
from spacy.util import minibatch

from ..corpus.folds import FOLDS, deal_folds
from ..corpus.reports import Report, for_tasks
from ..corpus.splits import clusters_of
from ..corpus.store import Texts
from ..icdo.codes import MORPHOLOGY_LEVELS
from .confidence import DEFAULT_TARGET, fit_acceptance, held_out_confidence
from .deciding import decide
from .decisions import Decisions, Details
from .ensemble import Ensemble, Weights
from .joining import Features, fit_weights
from .records import RowAcceptance, fit_row_acceptance
from .task import Task, gold_classes

Array = np.ndarray

# A dozen weights need no more reports times classes than this.
_MAX_CELLS = 3_000_000
_CHUNK = 500


def calibrate_ensemble(ensemble: Ensemble, reports: Sequence[Report], target: float | None) -> None:
    """Fit the joining weights. With a `target`, fit thresholds on cross-validated decisions."""
    folds = deal_folds(clusters_of(reports))
    by_fold = _fit_joining(ensemble, reports, folds)

    def decided() -> Iterator[tuple[Report, Decisions]]:
        for fold, weights in enumerate(by_fold):
            for chunk in minibatch(compress(reports, folds == fold), _CHUNK):
                batch = ensemble.encode(Texts(chunk))
                made = decide(ensemble, batch, Details(signals=True), weights).decisions
                yield from zip(chunk, made, strict=True)

    if target:
        fit_thresholds(ensemble.tasks, decided(), target)


def fit_thresholds(
    tasks: Sequence[Task], decided: Iterable[tuple[Report, Decisions]], target: float | None
) -> RowAcceptance:
    """Fit the acceptance of the tasks that the reports have labels for, and return that of rows.

    The decisions must hold their signals. With no `target`, each task keeps its own.
    """
    reports: list[Report] = []
    rows: dict[str, list[tuple[int, bool, dict[str, float]]]] = {task.name: [] for task in tasks}
    for report, decisions in decided:
        labels = for_tasks(report.labels, list(rows))
        for task in tasks:
            if task.name in labels and (made := decisions.get(task.name)):
                # A class that the model lacks is a miss, as it will be in use.
                right = task.standard(labels[task.name]) == made["label"]
                rows[task.name].append((len(reports), right, made["signals"]))
        reports.append(report)
    fitted, folds = [task for task in tasks if rows[task.name]], deal_folds(clusters_of(reports))
    # For each task and report: its confidence, and whether it is right and accepted.
    table, targets = np.full((3, len(fitted), len(reports)), np.nan), [0.0]
    for t, task in enumerate(fitted):
        places, rights, own = map(np.array, zip(*rows[task.name], strict=True))
        signals = {name: np.array([one[name] for one in own]) for name in own[0]}
        targets.append(target or task.acceptance.target or DEFAULT_TARGET)
        task.acceptance = fit_acceptance(signals, rights, folds[places], targets[-1])
        confidence = held_out_confidence(signals, rights, folds[places])
        table[:, t, places] = confidence, rights, task.acceptance.accepts(signals, confidence)
    confidence, right_rows, accepted = table[:, :, ~np.isnan(table[0]).any(axis=0)].prod(axis=1)
    names = [task.name for task in fitted]
    return fit_row_acceptance(names, confidence, right_rows > 0, accepted > 0, max(targets))


def _fit_joining(ensemble: Ensemble, reports: Sequence[Report], folds: Array) -> list[Weights]:
    """Sets the tasks' weights. Returns, for each fold, weights that have not seen that fold."""
    if not (ensemble.ngrams or ensemble.matcher):
        return [None] * FOLDS
    classes = sum(len(task.labels) for task in ensemble.tasks)
    chosen = np.random.default_rng(0).permutation(len(reports))[: _MAX_CELLS // classes]
    sample, folds = [reports[i] for i in chosen], folds[chosen]
    gold = gold_classes(ensemble.tasks, sample)
    features = ensemble.run_channels(ensemble.encode(Texts(sample))).features

    def fit(used: Array) -> list[dict[str, float]]:
        known = np.where(used[:, None], gold, -1)
        return list(map(_fit_task, ensemble.tasks, features, known.T))

    for task, weights in zip(ensemble.tasks, fit(folds >= 0), strict=True):
        task.weights = weights
    return [fit(folds != fold) for fold in range(FOLDS)]


def _fit_task(task: Task, features: Features, gold: Array) -> dict[str, float]:
    # A histology is stated by name. Where names are matched, n-grams only drown the rare ones.
    named = "share" in features and 2 * sum(map(bool, task.names)) > len(task.labels)
    muted = {"ngrams"} if named and task.level in MORPHOLOGY_LEVELS else set()
    used = {name: values for name, values in features.items() if name not in muted}
    return dict.fromkeys(features, 0.0) | fit_weights(used, gold, task.trained)
