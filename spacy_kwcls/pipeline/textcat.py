"""`kw_textcat`: a text classifier that also trains on each class's keywords."""

import json
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from scipy.special import softmax
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer

from ..corpus.reports import cat_name, for_tasks, gold_labels
from ..corpus.store import Texts
from ..errors import InputError
from ..models.wrapper import CNNShim
from ..text.vocabulary import Vocabulary
from ..text.words import Text
from .classifier import Classifier, Decision, decision
from .corpora import text_of, training_reports, training_seed
from .preparation import prepare
from .saved import Files, as_json
from .step import KeywordStep
from .task import Task, columns_of

Array = np.ndarray

logger = logging.getLogger(__name__)


class KeywordTextCategorizer(Classifier, TrainablePipe):
    format_name = "kw_textcat"

    def __init__(self, vocab: Vocab, model: Model, name: str, *, step: KeywordStep) -> None:
        if not (model.shims and isinstance(model.shims[0], CNNShim)):
            raise InputError("kw_textcat's model must be spacy_kwcls.WordCNN.v1.")
        self.vocab = vocab
        self.model = model
        self.name = name
        self.cfg: dict[str, Any] = {}
        self.shim: CNNShim = model.shims[0]
        self.step = step
        self.text_columns = ["text"]
        self._set_tasks([])

    @property
    def labels(self) -> tuple[str, ...]:
        """The keys of `Doc.cats`."""
        return self._cats

    def predict(self, docs: Iterable[Doc]) -> list[Array]:
        return self.probabilities([text_of(doc) for doc in docs])

    def probabilities(self, texts: Sequence[Text]) -> list[Array]:
        """For each task, a row of class probabilities per text."""
        logits = self.shim.predict(texts)
        return [softmax(logits[:, columns], axis=1) for columns in columns_of(self.tasks)]

    def classify(self, texts: Sequence[str]) -> list[dict[str, Decision]]:
        return self.decide(self.probabilities(texts))

    def decide(self, probabilities: list[Array]) -> list[dict[str, Decision]]:
        decisions: list[dict[str, Decision]] = [{} for _ in probabilities[0]]
        for task, scores in zip(self.tasks, probabilities, strict=True):
            best = zip(scores.argmax(axis=1).tolist(), scores.max(axis=1).tolist(), strict=True)
            for by_task, (index, confidence) in zip(decisions, best, strict=True):
                by_task[task.name] = decision(task.labels[index], confidence)
        return decisions

    def set_annotations(self, docs: Iterable[Doc], scores: list[Array]) -> None:
        rows = np.concatenate(scores, axis=1).tolist()
        for doc, row, decisions in zip(docs, rows, self.decide(scores), strict=True):
            doc.cats.update(zip(self._cats, row, strict=True))
            doc._.kwcls = (doc._.kwcls or {}) | decisions

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        keywords: str = "auto",
        terms: Path | None = None,
        npmi_top: int = 10,
        start_from: Path | None = None,
    ) -> None:
        reports = training_reports(get_examples, nlp)
        earlier = _saved_component(start_from) if start_from else None
        tasks, words = prepare(reports, keywords=keywords, terms=terms, npmi_top=npmi_top)
        if earlier:
            words = list(dict.fromkeys(words + earlier.shim.network.vocabulary.words))
        self._set_tasks(tasks)
        self.text_columns = list(reports[0].text_columns)
        seed = training_seed(nlp)
        self.step.rng = np.random.default_rng(seed)
        self.shim.build(Vocabulary(words), [len(task.labels) for task in tasks])
        if earlier:
            self._inherit(earlier)
        else:
            logger.info("Starting the embeddings of %s words.", f"{len(words):,}")
            self.shim.pretrain(Texts(reports), self.vocab, seed)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        examples = list(examples)
        if examples:
            texts = [text_of(example.predicted) for example in examples]
            gold = np.array([self._classes(example.reference) for example in examples])
            losses[self.name] += self.step.add_reports(self.shim, self.tasks, texts, gold, drop)
        if sgd:
            self.finish_update(sgd)
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        self.step.finish(self.shim, self.tasks)
        self.model.finish_update(sgd)

    def to_files(self) -> tuple[dict[str, Any], Files]:
        # Numbered, since a task's name need not be a legal file name.
        tasks = {f"tasks/{i}.json": as_json(task.to_json()) for i, task in enumerate(self.tasks)}
        settings = {"tasks": list(tasks), "text_columns": self.text_columns}
        return settings, tasks | self.shim.to_files()

    def from_files(self, header: Mapping[str, Any], files: Files) -> None:
        self._set_tasks([Task.from_json(json.loads(files[name])) for name in header["tasks"]])
        self.text_columns = header["text_columns"]
        self.shim.from_files(files)

    def _set_tasks(self, tasks: list[Task]) -> None:
        self.tasks = tasks
        self._cats = tuple(
            cat_name(task.name, label, len(tasks)) for task in tasks for label in task.labels
        )

    def _classes(self, reference: Doc) -> list[int]:
        labels = for_tasks(gold_labels(reference), [task.name for task in self.tasks])
        classes = [task.index(labels.get(task.name)) for task in self.tasks]
        if sum(index >= 0 for index in classes) < len(labels):
            raise InputError(
                "A training report has a class that the model lacks. To add classes to a saved "
                "pipeline, name it in --paths.start_from instead of sourcing its component."
            )
        return classes

    def _inherit(self, earlier: "KeywordTextCategorizer") -> None:
        """Take over the weights of every word and class that `earlier` knows too."""
        known = {task.name: (position, task) for position, task in enumerate(earlier.tasks)}
        origins = {
            position: (known[task.name][0], [known[task.name][1].index(x) for x in task.labels])
            for position, task in enumerate(self.tasks)
            if task.name in known
        }
        self.shim.network.inherit(earlier.shim.network, origins)


def _saved_component(folder: Path) -> KeywordTextCategorizer:
    for _, pipe in spacy.load(folder).components:
        if isinstance(pipe, KeywordTextCategorizer):
            return pipe
    raise InputError(f"{folder} has no kw_textcat component to go on from.")
