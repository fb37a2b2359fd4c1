"""The network, the n-grams and the keyword matches of all tasks, joined into predictions."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from ..corpus.labels import site_of
from ..corpus.store import StoredReport, Texts
from ..evaluation.acceptance import Signals
from ..keywords.matching import Matcher
from ..models import combiner
from ..models.combiner import Features, log_softmax
from ..models.network import Output
from ..models.ngrams import NgramModel, Vectors
from ..models.shim import NetworkShim
from ..outputs import Files
from ..text.vocabulary import WordBatch
from .saved import as_json
from .signals import lead_over_mean, signals_of
from .task import Task, columns_of, gold_classes

Array = np.ndarray

_CHUNK = 500


class Reading(NamedTuple):
    """What the channels say of a batch, for one task."""

    features: Features
    relevance: Signals


class Readings(NamedTuple):
    """What the channels say of a batch, and the workings that evidence is drawn from."""

    batch: WordBatch
    output: Output
    vectors: Vectors | None
    shares: Array | None
    by_task: list[Reading]


class Prediction(NamedTuple):
    """One task's results for a batch."""

    probabilities: Array
    best: Array
    """The class, or -1 for a subsite where the model knows none of the predicted site."""
    signals: Signals


@dataclass
class Ensemble:
    shim: NetworkShim
    tasks: list[Task] = field(default_factory=list)
    ngrams: NgramModel | None = None
    matcher: Matcher | None = None
    together: dict[str, Array] = field(default_factory=dict)
    """Under "a,b", how many training reports have each pair of classes of tasks a and b."""

    def add_channels(
        self, reports: Sequence[StoredReport], *, ngrams: bool, matching: bool
    ) -> None:
        texts, gold = Texts(reports), gold_classes(self.tasks, reports)
        vocabulary = self.shim.network.vocabulary
        if ngrams:
            outputs = sum(task.trained for task in self.tasks)
            self.ngrams = NgramModel.untrained(
                texts, [r.group for r in reports], vocabulary, outputs
            )
        if matching:
            phrases = [own for task in self.tasks for own in task.phrases]
            self.matcher = Matcher.fit(phrases, vocabulary, self._labelled_batches(reports, gold))
        if ngrams or matching:
            for a, b in permutations(range(len(self.tasks)), 2):
                counts = np.zeros((self.tasks[a].trained, len(self.tasks[b].labels)), np.int32)
                np.add.at(counts, tuple(gold[(gold[:, [a, b]] >= 0).all(axis=1)][:, [a, b]].T), 1)
                self.together[f"{a},{b}"] = counts

    def encode(self, texts: Sequence[str]) -> WordBatch:
        return self.shim.network.encode(texts)

    def read(self, batch: WordBatch) -> Readings:
        output = self.shim.predict(batch)
        vectors = ngrams = shares = matches = None
        if self.ngrams:
            ngrams = self.ngrams.scores(vectors := self.ngrams.vectorize(batch))
        if self.matcher:
            matches = self.matcher.features(shares := self.matcher.shares(batch))
        known_words = self.shim.network.vocabulary.known_share(batch)
        readings, first_guesses = [], []
        for task, columns, everything in self.places:
            own_logits = output.logits[:, columns]
            own_ngrams = None if ngrams is None else ngrams[:, columns]
            features = combiner.class_features(
                log_softmax(own_logits),
                own_ngrams,
                None if matches is None else matches[:, :, everything],
                task.sizes,
            )
            if task.trained < len(task.labels):
                features["unseen"] = combiner.unseen_score(features, task.families, task.trained)
            activation = lead_over_mean(own_logits)
            readings.append(
                Reading(features, {"known_words": known_words, "activation": activation})
            )
            if self.together:
                scores = 0.6 * own_logits + (0 if own_ngrams is None else 3 * own_ngrams)
                first_guesses.append(np.exp(log_softmax(scores)))
        for (a, b), lift in self._lifts:
            readings[b].features[f"other_task:{a}"] = lift(first_guesses[a])
        return Readings(batch, output, vectors, shares, readings)

    def predict(
        self, readings: Readings, weights: Sequence[Mapping[str, float]] | None = None
    ) -> list[Prediction]:
        logs = [
            combiner.combine(features, own or combiner.prior_weights(list(features)), task.trained)
            for task, (features, _), own in zip(
                self.tasks,
                readings.by_task,
                weights or [task.weights for task in self.tasks],
                strict=True,
            )
        ]
        predictions = []
        for task, reading, own in zip(self.tasks, readings.by_task, logs, strict=True):
            if task.name in self._nesting:
                site, parents = self._nesting[task.name]
                probabilities = combiner.nest(own, logs[site], parents)
                best = probabilities.argmax(axis=1)
                best[parents[best] != logs[site].argmax(axis=1)] = -1
            else:
                probabilities, best = np.exp(own), own.argmax(axis=1)
            signals = signals_of(task, reading.features, probabilities, best) | reading.relevance
            predictions.append(Prediction(probabilities, best, signals))
        return predictions

    def inherit(self, other: "Ensemble") -> None:
        """Take over the weights of every word and class that `other` knows too."""
        known = {task.name: position for position, task in enumerate(other.tasks)}
        origins, outputs = {}, []
        for position, task in enumerate(self.tasks):
            classes = np.full(task.trained, -1)
            if (source := known.get(task.name)) is not None:
                earlier = other.tasks[source]
                classes[:] = [earlier.index(label) for label in task.labels[: task.trained]]
                classes[classes >= earlier.trained] = -1
                origins[position] = source, classes.tolist()
                classes[classes >= 0] += columns_of(other.tasks)[source].start
            outputs.append(classes)
        self.shim.network.inherit(other.shim.network, origins)
        if self.ngrams and other.ngrams:
            old = other.shim.network.vocabulary
            rows = np.pad(self.shim.network.vocabulary.encode(old.words).rows, (old.first_word, 0))
            self.ngrams.inherit(other.ngrams, rows, np.concatenate(outputs))

    def to_files(self) -> Files:
        # Numbered, since a task's name need not be a legal file name.
        files = {f"tasks/{i}.json": as_json(task.to_json()) for i, task in enumerate(self.tasks)}
        arrays = {
            "ngrams": self.ngrams and self.ngrams.arrays(),
            "matching": self.matcher and self.matcher.arrays(),
            "together": self.together,
        }
        files |= {f"{k}.safetensors": safetensors.numpy.save(v) for k, v in arrays.items() if v}
        return files | self.shim.to_files()

    @classmethod
    def from_files(cls, shim: NetworkShim, files: Files) -> "Ensemble":
        def arrays(name: str) -> dict[str, Any]:
            data = files.get(f"{name}.safetensors")
            return safetensors.numpy.load(data) if data else {}

        shim.from_files(files)
        count = sum(name.startswith("tasks/") for name in files)
        ngrams, matching = arrays("ngrams"), arrays("matching")
        return cls(
            shim,
            [Task.from_json(json.loads(files[f"tasks/{i}.json"])) for i in range(count)],
            NgramModel(**ngrams) if ngrams else None,
            Matcher(**matching) if matching else None,
            dict(sorted(arrays("together").items())),
        )

    def _labelled_batches(
        self, reports: Sequence[StoredReport], gold: Array
    ) -> Iterator[tuple[WordBatch, Array]]:
        for start in range(0, len(reports), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            marks = [
                gold[chunk, [t]] == np.arange(len(task.labels)) for t, task in enumerate(self.tasks)
            ]
            yield self.encode(Texts(reports[chunk])), np.concatenate(marks, axis=1)

    @cached_property
    def places(self) -> list[tuple[Task, slice, slice]]:
        """Each task, with its columns among the network's outputs and among all classes."""
        columns = columns_of(self.tasks), columns_of(self.tasks, unseen=True)
        return list(zip(self.tasks, *columns, strict=True))

    @cached_property
    def _lifts(self) -> list[tuple[list[int], combiner.Lift]]:
        return [
            (list(map(int, pair.split(","))), combiner.Lift(counts))
            for pair, counts in self.together.items()
        ]

    @cached_property
    def _nesting(self) -> dict[str, tuple[int, Array]]:
        """For each subsite task, the site task and the site of each class there, or -1."""
        sites = [(t, task) for t, task in enumerate(self.tasks) if task.level == "site"]
        return {
            task.name: (t, np.array([site.index(site_of(label)) for label in task.labels]))
            for t, site in sites[:1]
            for task in self.tasks
            if task.level == "subsite"
        }
