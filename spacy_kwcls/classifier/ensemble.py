"""The network, n-grams, keyword matches and reader of all tasks, joined into predictions."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from ..corpus.reports import Report
from ..corpus.store import Texts
from ..icdo.codes import SITE, SUBSITE, parent_code
from ..icdo.nesting import nest
from ..io.outputs import Files
from ..io.saved import as_json
from ..keywords.matching import Matcher
from ..networks.output import Output
from ..regression import log_softmax
from ..text.vocabulary import WordBatch
from ..text.words import Words
from ..tumors.assembly import Coded
from ..tumors.coder import Coder
from ..tumors.knowledge import builtin_files
from .confidence import Signals, signals_of
from .joining import Features, Lift, class_features, combine, unseen_score
from .ngram_svm import NgramSVM, Vectors
from .seen import SeenReports
from .task import Task, columns_of, gold_classes
from .trust import Opinion, consult, opinion_of

Array = np.ndarray

_CHUNK = 500
_READER = "reader/"


# For each task, the joining weight of each feature. None stands for the tasks' own.
Weights = Sequence[Mapping[str, float]] | None


class Channels(NamedTuple):
    """What the network, the n-grams and the keyword matches each say of a batch."""

    batch: WordBatch
    output: Output
    vectors: Vectors | None
    shares: Array | None
    """These three are the workings that evidence is drawn from."""
    features: list[Features]
    """By task."""
    coded: Sequence[Coded] = ()
    """By text, what the reader makes of it, if it was asked."""


class Prediction(NamedTuple):
    """One task's results for a batch."""

    probabilities: Array
    best: Array
    """The class, or -1 for a subsite where the model knows none of the predicted site."""
    signals: Signals
    labels: Sequence[str]
    """The task's, then any that only the reader knows."""


@dataclass
class Ensemble:
    """All that `kw_textcat` has learnt. It works on strings, and needs no pipeline."""

    shim: Any
    """A `NetworkShim`; or, for prediction alone, a `SavedCNN`."""
    tasks: list[Task] = field(default_factory=list)
    ngrams: NgramSVM | None = None
    matcher: Matcher | None = None
    together: dict[str, Array] = field(default_factory=dict)
    """Under "a,b", how many training reports have each pair of classes of tasks a and b."""
    coder: Coder | None = None
    """The tumour reader, if any task is read."""
    seen: SeenReports = field(default_factory=SeenReports)

    def add_channels(self, reports: Sequence[Report], *, ngrams: bool, matching: bool) -> None:
        gold = gold_classes(self.tasks, reports)
        self.seen.add(report.fingerprint for report in reports)
        vocabulary = self.shim.network.vocabulary
        if ngrams:
            self.fit_ngrams(reports)
        if matching:
            phrases = [own for task in self.tasks for own in task.phrases]
            self.matcher = Matcher.fit(phrases, vocabulary, self._labelled_batches(reports, gold))
        if ngrams or matching:
            for a, b in permutations(range(len(self.tasks)), 2):
                counts = np.zeros((self.tasks[a].trained, len(self.tasks[b].labels)), np.int32)
                np.add.at(counts, tuple(gold[(gold[:, [a, b]] >= 0).all(axis=1)][:, [a, b]].T), 1)
                self.together[f"{a},{b}"] = counts

    def fit_ngrams(self, reports: Sequence[Report]) -> None:
        """Where the reader is joined, it knows the rare words, and pieces would only cost time."""
        gold, groups = gold_classes(self.tasks, reports), [report.group for report in reports]
        pieces = not any(task.is_joined for task in self.tasks)
        self.ngrams = NgramSVM.fit(
            Texts(reports), groups, self.shim.network.vocabulary, gold, pieces
        )

    def read(self, texts: Sequence[str] | Words) -> list[Coded]:
        return self.coder.code(texts, rivals=True) if self.coder else []

    def encode(self, texts: Sequence[str]) -> WordBatch:
        return self.shim.network.encode(texts)

    def run_channels(self, batch: WordBatch, coded: Sequence[Coded] = ()) -> Channels:
        output = self.shim.predict(batch)
        vectors = ngrams = shares = matches = None
        if self.ngrams:
            ngrams = self.ngrams.scores(vectors := self.ngrams.vectorize(batch))
        if self.matcher:
            matches = self.matcher.features(shares := self.matcher.shares(batch))
        by_task, first_guesses = [], []
        for task, columns, everything in self.places:
            own_logits = output.logits[:, columns]
            own_ngrams = None if ngrams is None else ngrams[:, columns]
            own_matches = None if matches is None else matches[:, :, everything]
            features = class_features(log_softmax(own_logits), own_ngrams, own_matches, task.sizes)
            if task.trained < len(task.labels):
                features["unseen"] = unseen_score(features, task.families, task.trained)
            by_task.append(features)
            if self.together:
                scores = 0.6 * own_logits + (0 if own_ngrams is None else 3 * own_ngrams)
                first_guesses.append(np.exp(log_softmax(scores)))
        for (a, b), lift in self._lifts:
            by_task[b][f"other_task:{a}"] = lift(first_guesses[a])
        return Channels(batch, output, vectors, shares, by_task, coded)

    def join(self, channels: Channels, weights: Weights = None) -> list[Prediction]:
        weights = weights or [task.weights for task in self.tasks]
        logs = list(map(combine, channels.features, weights, (t.trained for t in self.tasks)))
        opinions: dict[int, Opinion] = {}
        for t, task in enumerate(self.tasks):
            if task.is_joined and channels.coded and self.coder:
                opinions[t] = opinion_of(task, channels.coded)
                logs[t] = consult(task, logs[t], opinions[t], self.coder.groups, weights[t])
        labels = [opinions.get(t, task).labels for t, task in enumerate(self.tasks)]
        known_words = self.shim.network.vocabulary.known_share(channels.batch)
        predictions = []
        for t, (task, columns, _) in enumerate(self.places):
            if task.level == SUBSITE and (site := self._site_task) is not None:
                sites = {label: i for i, label in enumerate(labels[site])}
                parents = np.array([sites.get(parent_code(label), -1) for label in labels[t]])
                probabilities = nest(logs[t], logs[site], parents)
                best = probabilities.argmax(axis=1)
                best[parents[best] != logs[site].argmax(axis=1)] = -1
            else:
                probabilities, best = np.exp(logs[t]), logs[t].argmax(axis=1)
            logits = channels.output.logits[:, columns]
            signals = signals_of(channels.features[t], probabilities, best, task.sizes) | {
                "known_words": known_words,
                "activation": logits.max(axis=1) - logits.sum(axis=1) / task.trained,
            }
            if t in opinions:
                chosen = np.arange(len(best)), best
                signals["reader"] = opinions[t].probabilities[chosen]
                others = np.arange(len(labels[t])) != best[:, None]
                signals["reader_rival"] = (opinions[t].probabilities * others).max(axis=1)
                signals["reader_agrees"] = opinions[t].chosen[chosen]
            predictions.append(Prediction(probabilities, best, signals, labels[t]))
        return predictions

    def inherit(self, other: "Ensemble") -> None:
        """Take over the network's weights for every word and class that `other` knows too."""
        known, origins = {task.name: t for t, task in enumerate(other.tasks)}, {}
        for t, task in enumerate(self.tasks):
            if (source := known.get(task.name)) is not None:
                earlier = other.tasks[source]
                classes = map(earlier.index, task.labels[: task.trained])
                origins[t] = source, [i if i < earlier.trained else -1 for i in classes]
        self.shim.network.inherit(other.shim.network, origins)
        self.seen.inherit(other.seen)

    def to_files(self) -> Files:
        # Numbered, since a task's name need not be a legal file name.
        files = {f"tasks/{i}.json": as_json(task.to_json()) for i, task in enumerate(self.tasks)}
        arrays = {
            "ngrams": self.ngrams and self.ngrams.arrays(),
            "matching": self.matcher and self.matcher.arrays(),
            "together": self.together,
            "seen": self.seen.arrays(),
        }
        files |= {_READER + k: v for k, v in self.coder.files.items()} if self.coder else {}
        files |= {f"{k}.safetensors": safetensors.numpy.save(v) for k, v in arrays.items() if v}
        return files | self.shim.to_files()

    @classmethod
    def from_files(cls, shim: Any, files: Files) -> "Ensemble":
        def arrays(name: str) -> dict[str, Any]:
            data = files.get(f"{name}.safetensors")
            return safetensors.numpy.load(data) if data else {}

        shim.from_files(files)
        count = sum(name.startswith("tasks/") for name in files)
        ngrams, matching = arrays("ngrams"), arrays("matching")
        tasks = [Task.from_json(json.loads(files[f"tasks/{i}.json"])) for i in range(count)]
        # Format 1 has no reader of its own.
        tables = {k.removeprefix(_READER): v for k, v in files.items() if k.startswith(_READER)}
        return cls(
            shim,
            tasks,
            NgramSVM(**ngrams) if ngrams else None,
            Matcher(**matching) if matching else None,
            dict(sorted(arrays("together").items())),
            Coder(tables or builtin_files()) if any(task.is_read for task in tasks) else None,
            SeenReports(**arrays("seen")),
        )

    def _labelled_batches(
        self, reports: Sequence[Report], gold: Array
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
    def _lifts(self) -> list[tuple[list[int], Lift]]:
        return [
            (list(map(int, pair.split(","))), Lift(counts))
            for pair, counts in self.together.items()
        ]

    @cached_property
    def _site_task(self) -> int | None:
        return next((t for t, task in enumerate(self.tasks) if task.level == SITE), None)
