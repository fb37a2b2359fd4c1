"""The words behind a code: the network's winning windows, the n-grams and the keyword matches."""

from typing import Any

import numpy as np

from ..compiled import kernel
from ..keywords.matching import FEATURES as MATCH_FEATURES
from .decisions import MAX_SPANS, evidence_span
from .ensemble import Channels, Ensemble, Prediction
from .joining import prior_weights

Array = np.ndarray

MAX_WORDS = 8
# A span takes in the neighbours that have this share of its peak's credit.
_SHOULDER = 0.2
# A span with less than this share of the first one's credit is noise.
_NEGLIGIBLE = 0.05


def find_evidence(
    ensemble: Ensemble, channels: Channels, t: int, prediction: Prediction, denied: Array | None
) -> list[list[dict[str, Any]]]:
    """For each text, the spans that speak most for its best class in task number `t`.

    No span takes in a `denied` word. A code that only the reader knows has the reader's span.
    """
    best = np.where(prediction.best < len(ensemble.tasks[t].labels), prediction.best, -1)
    network, ngrams, matcher = ensemble.shim.network, ensemble.ngrams, ensemble.matcher
    (task, columns, everything), features = ensemble.places[t], channels.features[t]
    batch, lengths = channels.batch, np.diff(channels.batch.bounds)
    weights = task.weights or prior_weights(list(features))
    learnt = (best >= 0) & (best < task.trained)
    classes = np.where(learnt, best, 0)
    credit = weights["network"] * network.word_credit(batch, channels.output, t, classes)
    if ngrams and channels.vectors is not None and weights["ngrams"]:
        parts = ngrams.word_credit(batch, channels.vectors, columns.start + classes)
        credit += weights["ngrams"] * parts
    credit *= np.repeat(learnt, lengths)
    if matcher and channels.shares is not None:
        names = [n for n in features if n.startswith((*MATCH_FEATURES, "close")) and n != "absence"]
        gain = sum(weights[name] * features[name][np.arange(len(best)), best] for name in names)
        matched = np.where(best >= 0, everything.start + best, -1)
        marks = matcher.matched_words(batch, channels.shares, matched)
        credit += marks * np.repeat(np.maximum(gain, 0), lengths)
    if denied is not None:
        credit[denied] = 0
    found = [
        _spans(text, places, credit[start : start + len(places)])
        for text, places, start in zip(batch.texts, batch.offsets, batch.bounds[:-1], strict=True)
    ]
    for i, coded in enumerate(channels.coded if task.is_read else ()):
        for choice in coded.tumors[0].choices.values() if coded.tumors and not found[i] else ():
            label = prediction.labels[prediction.best[i]].partition("/")[0]
            if choice.label == label and choice.span[0] >= 0:
                found[i] = [evidence_span(batch.texts[i], choice.span[0], choice.span[1], 1.0)]
    return found


def _spans(text: str, places: Array, credit: Array) -> list[dict[str, Any]]:
    """Each span's weight is its share of all the credit in the text."""
    return [
        evidence_span(text, int(places[first, 0]), int(places[last, 1]), weight)
        for weight, first, last in sorted(_peaks(np.maximum(credit, 0)), reverse=True)
    ]


@kernel
def _peaks(credit: Array) -> list[tuple[float, int, int]]:
    found = [(0.0, 0, 0)][:0]
    total = credit.sum()
    while total > 0 and len(found) < MAX_SPANS:
        first = last = int(credit.argmax())
        shoulder = credit[first] * _SHOULDER
        while last - first + 1 < MAX_WORDS:
            left = credit[first - 1] if first > 0 else 0.0
            right = credit[last + 1] if last + 1 < len(credit) else 0.0
            if max(left, right) <= shoulder:
                break
            if left > right:
                first -= 1
            else:
                last += 1
        weight = float(credit[first : last + 1].sum() / total)
        if len(found) and weight < _NEGLIGIBLE * found[0][0]:
            break
        found.append((weight, first, last))
        credit[first : last + 1] = 0
    return found
