"""The paper's bigram probe: which pairs of words, alone, make the model surest of each class."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from ..classifier.ensemble import Ensemble
from ..classifier.task import Task
from ..classifier.trained import TrainedClassifier
from ..corpus.reports import MAX_CHARACTERS, Report
from ..corpus.store import Texts, store_reports
from ..prediction.predictor import Predictor
from ..text.ngrams import HALF, ngrams_above_floor, spell_ngram, text_ngrams

Array = np.ndarray
# For each class, its pairs and their probabilities, the likeliest first.
TopPairs = list[list[tuple[str, float]]]

_CELLS = 500_000


def ensembles_of(predictor: Predictor) -> list[Ensemble]:
    return [c.ensemble for c in predictor.classifiers if isinstance(c, TrainedClassifier)]


def shareable_pairs(ensembles: Sequence[Ensemble], reports: Iterable[Report]) -> list[str]:
    """The reports' pairs of known words that are above the privacy floor or in the model."""
    usable = (report for report in reports if len(report.text) <= MAX_CHARACTERS)
    stored = store_reports(usable, "The table", need_labels=False) if ensembles else []
    return list(dict.fromkeys(pair for one in ensembles for pair in _pairs_of(one, stored)))


def probe_all(
    ensembles: Sequence[Ensemble], pairs: Sequence[str], top: int
) -> Iterator[tuple[Task, TopPairs]]:
    for ensemble in ensembles:
        yield from zip(ensemble.tasks, probe(ensemble, pairs, top), strict=True)


def _pairs_of(ensemble: Ensemble, stored: Sequence[Report]) -> list[str]:
    vocabulary, texts = ensemble.shim.network.vocabulary, Texts(stored)
    phrases = (phrase for task in ensemble.tasks for own in task.phrases for phrase in own)
    held = [text_ngrams(phrase, vocabulary) for phrase in phrases]
    if ensemble.ngrams:
        held.append(ensemble.ngrams.keys)
    exempt = np.unique(np.concatenate([np.empty(0, np.uint64), *held]))
    occurs = np.zeros(len(exempt) + 1, bool)
    for ngrams in (text_ngrams(text, vocabulary) for text in texts if len(exempt)):
        places = np.searchsorted(exempt, ngrams).clip(max=len(exempt) - 1)
        occurs[places[exempt[places] == ngrams]] = True
    common, _ = ngrams_above_floor(texts, [report.group for report in stored], vocabulary)
    chosen = np.union1d(common, exempt[occurs[:-1]])
    spelt = (chosen >= HALF) & (
        np.maximum(*np.divmod(chosen, np.uint64(HALF))) < vocabulary.first_hashed
    )
    return [spell_ngram(ngram, vocabulary) for ngram in chosen[spelt].tolist()]


def probe(ensemble: Ensemble, pairs: Sequence[str], top: int) -> list[TopPairs]:
    """By task, each class's `top` pairs, each scored as a text of its own."""
    best = [np.zeros((0, len(task.labels)), np.float32) for task in ensemble.tasks]
    which = [np.zeros(scores.shape, int) for scores in best]
    step = max(_CELLS // sum(len(task.labels) for task in ensemble.tasks), 1)
    for start, end in pairwise([*range(0, len(pairs), step), len(pairs)]):
        channels = ensemble.run_channels(ensemble.encode(pairs[start:end]))
        for t, (scores, *_) in enumerate(ensemble.join(channels)):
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
