"""One small model for each kind of choice: a weight for each feature, none of which names a class.

A candidate's probability is the softmax of its score among those of its tumour, and a score for
"none of these".
"""

import json
from collections.abc import Mapping

import numpy as np

from ..compiled import inner
from ..io.wordlists import packaged
from ..regression import fit_choices
from .tables import RANKERS, Row, columns

Array = np.ndarray
# By ranker, and then by feature.
Weights = Mapping[str, Mapping[str, float]]

WEIGHTS = "tumors/weights.json"
NONE = "none of these"
# A new feature is first listed there, with any weight.
FEATURES = tuple(
    dict.fromkeys(
        name
        for own in json.loads(packaged(WEIGHTS)[WEIGHTS]).values()
        for name in own
        if name != NONE
    )
)
_STRENGTH = 1.0


def _with_features(row: np.dtype) -> np.dtype:
    """Each of a row's `features` is also a column, under its own name."""
    fields = {name: field[:2] for name, field in (row.fields or {}).items()}
    start = fields["features"][1]
    fields |= {name: (np.dtype(np.float32), start + 4 * i) for i, name in enumerate(FEATURES)}
    formats, offsets = zip(*fields.values(), strict=True)
    layout = {"names": [*fields], "formats": formats, "offsets": offsets, "itemsize": row.itemsize}
    return np.dtype(layout, align=True)  # type: ignore[call-overload]


# A value that a tumour might take. It has the first and the end token of its best mention, or -1.
CANDIDATE = _with_features(
    columns(
        "tumor ranker value first_token end_token merit priority wholes",
        "origin plain_origin earlier",
        ("probability", np.float64),
        ("features", np.float32, len(FEATURES)),
    )
)


def weight_table(weights: Weights) -> Array:
    """By ranker and feature, with "none of these" last."""
    names = *FEATURES, NONE
    return np.array([[weights.get(own, {}).get(name, 0.0) for name in names] for own in RANKERS])


@inner
def tally(
    candidates: Array, count: int, value: int, span: tuple[int, int], merit: int
) -> tuple[int, int]:
    """The place of a mention's candidate, and the new count. They are kept in order of value.

    Of a candidate's mentions, the first of the greatest `merit` is its best.
    """
    place = 0
    while place < count and candidates[place].value < value:
        place += 1
    own = candidates[place]
    if place == count or own.value != value:
        for i in range(count, place, -1):
            candidates[i] = candidates[i - 1]
        for i in range(len(FEATURES)):
            own.features[i] = 0
        own.origin = own.plain_origin = own.earlier = False
        own.value, own.merit, own.priority, own.wholes, count = value, -1, 0, 0, count + 1
    if merit > own.merit:
        own.merit, (own.first_token, own.end_token) = merit, span
    return place, count


@inner
def take_logs(candidates: Array) -> None:
    """Turn each count into `log(1 + count)`."""
    for i in range(len(candidates)):
        features = candidates[i].features
        for j in range(len(FEATURES)):
            if features[j]:
                features[j] = np.log1p(features[j])


@inner
def keep_first_in_priority(candidates: Array) -> int:
    """Move those to the front, and return how many they are. Below 0, none is kept."""
    top = count = 0
    for i in range(len(candidates)):
        top = max(top, candidates[i].priority)
    for i in range(len(candidates)):
        if candidates[i].priority == top:
            candidates[count], count = candidates[i], count + 1
    return count


@inner
def choose(candidates: Array, ranker: int, weights: Array, tumor: Row, number: int) -> float:
    """Give a tumour its likeliest candidate. Returns the probability that any is right."""
    total, best = 0.0, 0
    for i in range(len(candidates)):
        own, score = candidates[i], 0.0
        for j in range(len(FEATURES)):
            score += own.features[j] * weights[ranker, j]
        own.tumor, own.ranker, own.probability = number, ranker, np.exp(score)
        total += own.probability
        best = i if own.probability > candidates[best].probability else best
    whole = total + np.exp(weights[ranker, len(FEATURES)])
    for i in range(len(candidates)):
        candidates[i].probability /= whole
    tumor.value[ranker] = tumor.first[ranker] = tumor.end[ranker] = -1
    if len(candidates):
        own = candidates[best]
        tumor.value[ranker], tumor.probability[ranker] = own.value, own.probability
        tumor.first[ranker], tumor.end[ranker] = own.first_token, own.end_token
    return total / whole


def fit_ranker(candidates: Array, right: Array, names: list[str]) -> dict[str, float]:
    """The weights under which the `right` candidates are likeliest. A tumour may have none."""
    _, starts, rows = np.unique(candidates["tumor"], return_index=True, return_inverse=True)
    places, names = 1 + np.arange(len(rows)) - starts[rows], [n for n in names if n != NONE]
    # The last feature marks the places that a tumour with fewer candidates leaves empty.
    table = np.zeros((len(names) + 2, len(starts), places.max() + 1))
    table[:-2, rows, places] = [candidates[name] for name in names]
    table[-2, :, 0] = table[-1, :, 1:] = 1
    table[-1, rows, places] = 0
    gold = np.zeros(len(starts), int)
    gold[rows[right]] = places[right]
    fitted = fit_choices(table, gold, np.append(np.zeros(len(names) + 1), -50), _STRENGTH)
    return dict(zip([*names, NONE], fitted.round(3).tolist(), strict=False))
