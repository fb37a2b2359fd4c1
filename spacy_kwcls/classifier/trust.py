"""Joining the reader's opinion to what training has taught, for a task of ICD-O codes.

The reader's candidates raise the classes that they name, and may add codes that training lacks. A
dev set holds few such codes, so the weights are also fitted on copies of its rarer reports in which
the true class is struck from the model.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..corpus.reports import Report
from ..icdo.codes import HISTOLOGY, MORPHOLOGY, SITE, SUBSITE, family_of, icdo_level, parent_code
from ..icdo.groups import Groups
from ..icdo.groups import refines as refines_number
from ..icdo.ranges import code_number
from ..regression import fit_choices, log_softmax
from ..tumors.assembly import Coded, candidates_of
from ..tumors.coder import Coder
from .task import OPEN, Task

Array = np.ndarray

# Where fitting starts, and what it falls back on where the dev set says little.
PRIOR = {
    "reader:model": 0.9,
    "reader:named": 0.7,
    "reader:chosen": 1.0,
    "reader:probability": 2.5,
    "reader:chosen_by_count": -0.8,
    "reader:chosen_by_record": 0.4,
    "reader:untrained": -2.5,
    "reader:untrained_refused": -1.0,
    "reader:untrained_probability": 1.5,
    "reader:untrained_vague": -2.0,
    "reader:untrained_subtype": -0.5,
    "reader:untrained_beside_named": -2.0,
    "reader:untrained_beside_sure": -1.0,
}
_STRENGTH = 1.0
# The share of the training reports, from the rarest class up, whose classes are struck.
_STRUCK_SHARE = 0.25
# More finds more untrained codes, and gives more of them wrongly.
_STRUCK_WEIGHT = 0.15
_NEVER, _LEAST = -60.0, -12.0
# The fit looks at this many classes of each report.
_CHOICES = 12


class Opinion(NamedTuple):
    """The reader's, on one task of a batch."""

    labels: list[str]
    """The task's, then the codes that training lacks and some text of the batch names."""
    probabilities: Array
    """By text and label. It is 0 for all but the text's candidates."""
    chosen: Array


def named_codes(coded: Coded, level: str | None) -> dict[str, float]:
    """The first tumour's candidates as codes of that level, the chosen one first."""
    if not coded.tumors:
        return {}
    tumor = coded.tumors[0]
    if level != MORPHOLOGY:
        return candidates_of(tumor, str(level))
    behavior = tumor.choices["behavior"].label
    return {f"{code}/{behavior}": p for code, p in candidates_of(tumor, HISTOLOGY).items()}


def opinion_of(task: Task, coded: Sequence[Coded]) -> Opinion:
    columns, entries = {label: i for i, label in enumerate(task.labels)}, []
    for text, own in enumerate(coded):
        for rank, (code, probability) in enumerate(named_codes(own, task.level).items()):
            code = task.aliases.get(code, code)
            if code in columns or task.reading == OPEN:
                entries.append(
                    (text, columns.setdefault(code, len(columns)), probability, not rank)
                )
    table = np.zeros((2, len(coded), len(columns)), np.float32)
    for text, column, probability, first in reversed(entries):
        table[:, text, column] = max(probability, 1e-6), first
    return Opinion(list(columns), *table)


def record_of(
    task: Task, reports: Sequence[Report], coded: Sequence[Coded]
) -> dict[str, list[int]]:
    record: dict[str, list[int]] = {}
    for report, own in zip(reports, coded, strict=True):
        for code in list(named_codes(own, task.level))[: task.name in report.labels]:
            record.setdefault(code, [0, 0])[task.standard(report.labels[task.name]) == code] += 1
    return record


def aliases_of(task: Task, coder: Coder) -> dict[str, str]:
    """A registry that codes lentigo maligna as plain melanoma says so with a keyword."""
    own = [
        (label, keyword.phrase)
        for label, keywords in zip(task.labels, task.keywords, strict=True)
        for keyword in keywords
        if keyword.source == "user" and task.level in (HISTOLOGY, MORPHOLOGY)
    ]
    return {
        code: label
        for (label, _), coded in zip(own, coder.code([phrase for _, phrase in own]), strict=True)
        for code in named_codes(coded, task.level)
        if task.index(code) < 0 and refines(code, label, coder.groups)
    }


def consult(
    task: Task, logs: Array, opinion: Opinion, groups: Groups, weights: Mapping[str, float]
) -> Array:
    """Log probabilities of `opinion.labels`, from the model's own `logs` of the task's."""
    padded = np.pad(logs, [(0, 0), (0, len(opinion.labels) - logs.shape[1])])
    trained = np.broadcast_to(np.arange(padded.shape[1]) < task.trained, padded.shape)
    features, possible = _features(task, padded, trained, opinion, groups)
    scores = sum(np.float32(weights.get(name, PRIOR[name])) * features[name] for name in PRIOR)
    return log_softmax(np.where(possible, scores, np.float32(_NEVER)))


def fit_trust(
    task: Task, logs: Array, opinion: Opinion, groups: Groups, gold: Sequence[str | None]
) -> dict[str, float]:
    """The weights of greatest likelihood. A report whose label is None takes no part."""
    columns = {task.standard(label): i for i, label in enumerate(opinion.labels)}
    truth = np.array([-1 if label is None else columns.get(label, -1) for label in gold])
    rows = np.flatnonzero(truth >= 0)
    ranked = np.sort(task.sizes)
    rare = ranked[np.searchsorted(ranked.cumsum(), _STRUCK_SHARE * ranked.sum())]
    struck = rows[(truth[rows] < task.trained) & (task.reading == OPEN)]
    struck = struck[task.sizes[truth[struck]] <= rare]
    both, copies = np.append(rows, struck), len(rows) + np.arange(len(struck))
    truth = truth[both]
    padded = np.pad(logs[both], [(0, 0), (0, len(opinion.labels) - logs.shape[1])])
    trained = np.tile(np.arange(padded.shape[1]) < task.trained, (len(both), 1))
    trained[copies, truth[copies]] = False
    own = Opinion(opinion.labels, opinion.probabilities[both], opinion.chosen[both])
    features, possible = _features(task, padded, trained, own, groups)
    # The true class comes first, then the reader's candidates, then the model's likeliest.
    merit = features["reader:model"] + 100 * features["reader:named"] - 1000 * ~possible
    merit[np.arange(len(both)), truth] = np.inf
    kept = np.argsort(-merit, axis=1, kind="stable")[:, :_CHOICES]
    table = np.stack(
        [np.take_along_axis(x, kept, 1) for x in (*map(features.get, PRIOR), ~possible)]
    )
    usable, emphasis = table[-1, :, 0] == 0, np.ones(len(both))
    emphasis[copies] = _STRUCK_WEIGHT
    if not usable.any():
        return dict(PRIOR)
    prior, first = np.array([*PRIOR.values(), _NEVER]), np.zeros(usable.sum(), int)
    fitted = fit_choices(table[:, usable], first, prior, _STRENGTH, emphasis[usable])
    return dict(zip(PRIOR, fitted.tolist(), strict=False))


def _features(
    task: Task, logs: Array, trained: Array, opinion: Opinion, groups: Groups
) -> tuple[dict[str, Array], Array]:
    """Each by text and label, and whether that label is possible for that text."""
    logs = log_softmax(np.where(trained, logs, np.float32(-np.inf)))
    named, top = opinion.probabilities > 0, logs.argmax(axis=1)
    texts, new = np.arange(len(logs)), (named & ~trained).astype(np.float32)
    counts = np.pad(task.sizes, (0, logs.shape[1] - len(task.labels)))
    count = np.log(np.maximum(counts, 1)).astype(np.float32) / 3
    record = [task.reader_record.get(label, (0, 0)) for label in opinion.labels]
    misses, hits = np.log1p(np.array(record, np.float32).T)
    vague, subtype = np.zeros((2, *logs.shape), np.float32)
    for text, column in np.argwhere(new).tolist():
        code, rival = opinion.labels[column], opinion.labels[top[text]]
        vague[text, column] = is_vague(code, groups)
        subtype[text, column] = refines(code, rival, groups) or (
            task.level == SUBSITE and family_of(code) == family_of(rival)
        )
    features = {
        "reader:model": np.where(trained, np.maximum(logs, _LEAST), 0),
        "reader:named": named.astype(np.float32),
        "reader:chosen": opinion.chosen,
        "reader:probability": opinion.probabilities,
        "reader:chosen_by_count": opinion.chosen * trained * count,
        "reader:chosen_by_record": opinion.chosen * trained * (hits - misses),
        "reader:untrained": new,
        # A code that training reports state and never have is one that this registry does not use.
        "reader:untrained_refused": new * misses,
        "reader:untrained_probability": new * opinion.probabilities,
        "reader:untrained_vague": vague,
        "reader:untrained_subtype": subtype,
        "reader:untrained_beside_named": new * named[texts, top][:, None],
        "reader:untrained_beside_sure": new * np.exp(logs[texts, top])[:, None],
    }
    return features, trained | named


@lru_cache(maxsize=1 << 12)
def is_vague(code: str, groups: Groups) -> bool:
    """Whether it says only "carcinoma", or "unknown site", or the like."""
    if code.startswith("C"):
        return code[:3] in ("C76", "C80")
    return bool(groups.vague[int(code[:4])])


@lru_cache(maxsize=1 << 14)
def refines(specific: str, general: str, groups: Groups) -> bool:
    """Whether a histology is a subtype of the other, or a site what a report may mean by it."""
    codes = parent_code(specific), parent_code(general)
    if {icdo_level(code) for code in codes} not in ({SITE}, {HISTOLOGY}):
        return False
    return bool(refines_number(groups.codes, groups.specific, *map(code_number, codes)))
