"""The paper's bigram probe: which pairs of words, alone, make the model surest of each class."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from ..corpus.reports import MAX_CHARACTERS, Report
from ..corpus.store import Texts, store_reports
from ..pipeline.ensemble import Ensemble
from ..text.pairs import HALF, spell_term, terms_above_floor, text_terms

Array = np.ndarray
# For each class, its pairs and their probabilities, the likeliest first.
TopPairs = list[list[tuple[str, float]]]

_CELLS = 500_000


def shareable_pairs(ensemble: Ensemble, reports: Iterable[Report]) -> list[str]:
    """The reports' pairs of known words that are above the privacy floor or in the model."""
    usable = (report for report in reports if len(report.text) <= MAX_CHARACTERS)
    stored = store_reports(usable, "The table", need_labels=False)
    vocabulary, texts = ensemble.shim.network.vocabulary, Texts(stored)
    phrases = (phrase for task in ensemble.tasks for own in task.phrases for phrase in own)
    held = [text_terms(phrase, vocabulary) for phrase in phrases]
    if ensemble.ngrams:
        held.append(ensemble.ngrams.terms)
    exempt = np.unique(np.concatenate([np.empty(0, np.uint64), *held]))
    occurs = np.zeros(len(exempt) + 1, bool)
    for terms in (text_terms(text, vocabulary) for text in texts if len(exempt)):
        places = np.searchsorted(exempt, terms).clip(max=len(exempt) - 1)
        occurs[places[exempt[places] == terms]] = True
    common, _ = terms_above_floor(texts, [report.group for report in stored], vocabulary)
    chosen = np.union1d(common, exempt[occurs[:-1]])
    return [spell_term(term, vocabulary) for term in chosen[chosen >= HALF].tolist()]


def probe(ensemble: Ensemble, pairs: Sequence[str], top: int) -> list[TopPairs]:
    """By task, each class's `top` pairs, each scored as a text of its own."""
    best = [np.zeros((0, len(task.labels)), np.float32) for task in ensemble.tasks]
    which = [np.zeros(scores.shape, int) for scores in best]
    step = max(_CELLS // sum(len(task.labels) for task in ensemble.tasks), 1)
    for start, end in pairwise([*range(0, len(pairs), step), len(pairs)]):
        readings = ensemble.read(ensemble.encode(pairs[start:end]))
        for t, (scores, *_) in enumerate(ensemble.predict(readings)):
            numbers = np.broadcast_to(np.arange(start, end)[:, None], scores.shape)
            scores, numbers = np.concatenate([best[t], scores]), np.concatenate([which[t], numbers])
            kept = np.argpartition(-scores, min(top, len(scores)) - 1, axis=0)[:top]
            best[t], which[t] = (np.take_along_axis(x, kept, axis=0) for x in (scores, numbers))
    return [
        [
            [(pairs[i], -p) for p, i in sorted(zip((-own).tolist(), numbers.tolist(), strict=True))]
            for own, numbers in zip(scores.T, indices.T, strict=True)
        ]
        for scores, indices in zip(best, which, strict=True)
    ]
