"""Fitting each task's combining weights and acceptance threshold on held-out reports."""

from collections.abc import Mapping, Sequence

import numpy as np
from spacy.language import Language

from ..corpus.splits import units_of
from ..corpus.store import StoredReport, Texts
from ..errors import InputError
from ..evaluation.acceptance import fit_acceptance
from ..models.combiner import Features, fit_weights
from .corpora import configured_corpus, reports_of
from .ensemble import Ensemble
from .task import Task, gold_classes, gold_labels_of

Array = np.ndarray
Weights = Sequence[Mapping[str, float]]


# What registries ask of codes that nobody reads.
DEFAULT_TARGET = 0.97
FOLDS = 5
# A dozen weights need no more reports times classes than this.
_MAX_CELLS = 3_000_000
_CHUNK = 500


def check_target(target: float | None) -> None:
    if target is not None and not 0.5 <= target < 1:
        raise InputError(
            f"--target-accuracy must be from 0.5 to under 1, as 0.97 is, not {target}."
        )


def calibrate_before_saving(nlp: Language) -> Language:
    """Calibrate on the dev set each classifier that has trained since it last was."""
    for _, pipe in nlp.pipeline:
        if getattr(pipe, "needs_calibration", False):
            pipe.calibrate(reports_of(configured_corpus(nlp, "dev")(nlp)))  # type: ignore[attr-defined]
    return nlp


def fit_combiners(ensemble: Ensemble, reports: Sequence[StoredReport]) -> list[Weights]:
    """Fit the tasks' weights. Returns, for each fold, weights that have not seen that fold."""
    classes = sum(len(task.labels) for task in ensemble.tasks)
    chosen = np.random.default_rng(0).permutation(len(reports))[: _MAX_CELLS // classes]
    sample, folds = [reports[i] for i in chosen], _folds(reports)[chosen]
    gold = gold_classes(ensemble.tasks, sample)
    readings = ensemble.read(ensemble.encode(Texts(sample))).by_task

    def fit(used: Array) -> list[dict[str, float]]:
        known = np.where(used[:, None], gold, -1)
        return [
            _fit_task(task, reading.features, own)
            for task, reading, own in zip(ensemble.tasks, readings, known.T, strict=True)
        ]

    for task, weights in zip(ensemble.tasks, fit(folds >= 0), strict=True):
        task.weights = weights
    return [fit(folds != fold) for fold in range(FOLDS)]


def fit_thresholds(
    ensemble: Ensemble,
    reports: Sequence[StoredReport],
    target: float,
    weights_by_fold: Sequence[Weights] | None = None,
) -> None:
    """A task for which `reports` have no label keeps the threshold that it had."""
    folds, order, batches = _folds(reports), [], []
    for fold in range(FOLDS):
        members = np.flatnonzero(folds == fold).tolist()
        order += members
        for start in range(0, len(members), _CHUNK):
            texts = Texts([reports[i] for i in members[start : start + _CHUNK]])
            readings = ensemble.read(ensemble.encode(texts))
            predictions = ensemble.predict(
                readings, weights_by_fold[fold] if weights_by_fold else None
            )
            batches.append([(prediction.best, prediction.signals) for prediction in predictions])
    reports = [reports[i] for i in order]
    gold, labels = gold_classes(ensemble.tasks, reports), gold_labels_of(ensemble.tasks, reports)
    for t, task in enumerate(ensemble.tasks):
        labelled = np.array([task.name in own for own in labels])
        if not labelled.any():
            continue
        bests, parts = zip(*(batch[t] for batch in batches), strict=True)
        signals = {name: np.concatenate([p[name] for p in parts])[labelled] for name in parts[0]}
        # A class that the model lacks is a miss, as it will be in use.
        right = (np.concatenate(bests) == gold[:, t]) & (gold[:, t] >= 0)
        task.acceptance = fit_acceptance(signals, right[labelled], folds[order][labelled], target)


def _fit_task(task: Task, features: Features, gold: Array) -> dict[str, float]:
    # A histology is stated by name. Where names are matched, n-grams only drown the rare ones.
    named = "share" in features and 2 * sum(map(bool, task.names)) > len(task.labels)
    muted = {"ngrams"} if named and task.level in ("histology", "morphology") else set()
    used = {name: values for name, values in features.items() if name not in muted}
    return dict.fromkeys(features, 0.0) | fit_weights(used, gold, task.trained)


def _folds(reports: Sequence[StoredReport]) -> Array:
    return units_of(reports) % FOLDS
