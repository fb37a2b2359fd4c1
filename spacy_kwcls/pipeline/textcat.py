"""`kw_textcat`: a text classifier that also trains on each class's keywords."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import spacy
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer

from ..compiled import working_ahead
from ..corpus.docbins import gold_labels
from ..corpus.reports import cat_name, for_tasks
from ..corpus.store import StoredReport, Texts
from ..errors import InputError
from ..evaluation.acceptance import Acceptance
from ..models.shim import NetworkShim
from ..outputs import Files
from ..text.docs import is_stand_in, text_of
from ..text.vocabulary import Vocabulary, WordBatch
from .calibration import check_target, fit_combiners, fit_thresholds
from .classifier import Classifier, Decision, decision
from .corpora import training_reports, training_seed
from .ensemble import Ensemble, Prediction
from .evidence import find_evidence
from .preparation import prepare
from .step import KeywordStep
from .task import Task


class Batch(NamedTuple):
    predictions: list[Prediction]
    """By task."""
    decisions: list[dict[str, Decision]]
    """By text."""


class KeywordTextCategorizer(Classifier, TrainablePipe):
    format_name = "kw_textcat"

    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str,
        *,
        step: KeywordStep,
        target_accuracy: float | None,
    ) -> None:
        if not (model.shims and isinstance(model.shims[0], NetworkShim)):
            raise InputError("kw_textcat's model must be one of spacy_kwcls's architectures.")
        check_target(target_accuracy)
        self.vocab = vocab
        self.model = model
        self.name = name
        self.cfg: dict[str, Any] = {}
        self.shim: NetworkShim = model.shims[0]
        self.step = step
        self.target_accuracy = target_accuracy
        self.text_columns = ["text"]
        self.needs_calibration = False
        self._use(Ensemble(self.shim))

    @property
    def labels(self) -> tuple[str, ...]:
        """The keys of `Doc.cats`."""
        return tuple(self._cats)

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        """Classifies a batch on another core while spaCy tokenises the next."""
        jobs = ((docs, self._encode(docs)) for docs in minibatch(stream, batch_size))
        outcomes = working_ahead(
            lambda job: self._predict(job[1], self.evidence),
            jobs,
            # The zone could end, and free the next batch's words, before that batch is asked for.
            may_draw=lambda: not self.vocab.in_memory_zone,  # type: ignore[attr-defined]
        )
        for (docs, _), outcome in outcomes:
            try:
                self.set_annotations(docs, outcome.result())
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def predict(self, docs: Iterable[Doc]) -> Batch:
        return self._predict(self._encode(docs), self.evidence)

    def set_annotations(self, docs: Iterable[Doc], scores: Batch) -> None:
        rows = np.concatenate([own.probabilities for own in scores.predictions], axis=1)
        for doc, row, decisions in zip(docs, rows, scores.decisions, strict=True):
            if is_stand_in(doc):
                # spaCy holds the whole dev set, and `cats` take 15 times the memory.
                doc.user_data[self.name] = row
            else:
                doc.cats.update(zip(self._cats, row.tolist(), strict=True))
            self.annotate(doc, decisions)

    def probability(self, doc: Doc, cat: str) -> float | None:
        if is_stand_in(doc) and cat in self._cats:
            return float(doc.user_data[self.name][self._cats[cat]])
        return super().probability(doc, cat)

    def classify(
        self, texts: Sequence[str], *, top: int = 0, evidence: bool = False
    ) -> list[dict[str, Decision]]:
        predictions, decisions = self._predict(self.ensemble.encode(texts), evidence)
        for task, (probabilities, _, signals) in zip(self.tasks, predictions, strict=True):
            for by_task, relevant in zip(decisions, task.acceptance.relevant(signals), strict=True):
                by_task[task.name]["relevant"] = bool(relevant)
            if top:
                ranks = np.argsort(-probabilities, axis=1, kind="stable")[:, :top].tolist()
                for by_task, row, ranked in zip(decisions, probabilities, ranks, strict=True):
                    by_task[task.name]["top"] = [
                        {"label": task.labels[i], "probability": float(row[i])} for i in ranked
                    ]
        return decisions

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        keywords: str = "auto",
        terms: Path | None = None,
        npmi_top: int = 10,
        ngrams: bool = False,
        matching: bool = False,
        all_codes: bool = False,
        start_from: Path | None = None,
    ) -> None:
        if all_codes and not (terms and matching and keywords not in ("npmi", "none")):
            raise InputError("--all-codes needs --terms, their keywords, and the default preset.")
        reports = training_reports(get_examples, nlp)
        earlier = _saved_component(start_from) if start_from else None
        tasks, words = prepare(
            reports, keywords=keywords, terms=terms, npmi_top=npmi_top, all_codes=all_codes
        )
        saved = {}
        if earlier:
            if type(earlier.shim) is not type(self.shim):
                raise InputError("The saved network is of another architecture than this config's.")
            words = list(dict.fromkeys(words + earlier.shim.network.vocabulary.words))
            saved = earlier.shim.to_files()
        self._use(Ensemble(self.shim, tasks))
        self.text_columns = list(reports[0].text_columns)
        seed = training_seed(nlp)
        self.step.rng = np.random.default_rng(seed)
        self.shim.build(Vocabulary(words), [task.trained for task in tasks], saved)
        self.ensemble.add_channels(reports, ngrams=ngrams, matching=matching and keywords != "none")
        if earlier:
            self.ensemble.inherit(earlier.ensemble)
        else:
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
            losses[self.name] += self.step.add_reports(self.ensemble, texts, gold, drop)
        if sgd:
            self.finish_update(sgd)
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        self.step.finish(self.ensemble, sgd.learn_rate)
        self.model.finish_update(sgd)
        # What was fitted to the earlier weights no longer holds.
        self.needs_calibration = True
        for task in self.tasks:
            task.weights, task.acceptance = {}, Acceptance()

    def calibrate(self, reports: Sequence[StoredReport]) -> None:
        """Fit the combining weights and thresholds on reports that training has not seen."""
        self.needs_calibration = False
        joins = reports and (self.ensemble.ngrams or self.ensemble.matcher)
        weights_by_fold = fit_combiners(self.ensemble, reports) if joins else None
        if reports and self.target_accuracy:
            fit_thresholds(self.ensemble, reports, self.target_accuracy, weights_by_fold)

    def to_files(self) -> tuple[dict[str, Any], Files]:
        return {"text_columns": self.text_columns}, self.ensemble.to_files()

    def from_files(self, header: Mapping[str, Any], files: Files) -> None:
        self._use(Ensemble.from_files(self.shim, files))
        self.text_columns = header["text_columns"]

    def _use(self, ensemble: Ensemble) -> None:
        self.ensemble = ensemble
        self.tasks: list[Task] = ensemble.tasks
        cats = (
            cat_name(task.name, label, len(self.tasks))
            for task in self.tasks
            for label in task.labels
        )
        self._cats = {cat: column for column, cat in enumerate(cats)}

    def _encode(self, docs: Iterable[Doc]) -> WordBatch:
        return self.ensemble.encode(list(map(text_of, docs)))

    def _predict(self, batch: WordBatch, evidence: bool) -> Batch:
        readings = self.ensemble.read(batch)
        predictions = self.ensemble.predict(readings)
        decisions = self._decide(predictions)
        if evidence:
            found = find_evidence(self.ensemble, readings, predictions)
            for task, by_text in zip(self.tasks, found, strict=True):
                for by_task, spans in zip(decisions, by_text, strict=True):
                    by_task[task.name]["evidence"] = spans
        return Batch(predictions, decisions)

    def _decide(self, predictions: list[Prediction]) -> list[dict[str, Decision]]:
        decisions: list[dict[str, Decision]] = [{} for _ in predictions[0].best]
        for task, (_, best, signals) in zip(self.tasks, predictions, strict=True):
            confidence = np.where(best >= 0, task.acceptance.confidence(signals), 0)
            accepted = task.acceptance.accepts(signals, confidence)
            results = zip(best.tolist(), confidence.tolist(), accepted.tolist(), strict=True)
            for by_task, (index, sure, taken) in zip(decisions, results, strict=True):
                by_task[task.name] = decision(task.labels[index] if index >= 0 else "", sure, taken)
        return decisions

    def _classes(self, reference: Doc) -> list[int]:
        labels = for_tasks(gold_labels(reference), [task.name for task in self.tasks])
        classes = [task.index(labels.get(task.name)) for task in self.tasks]
        learnable = [0 <= i < task.trained for i, task in zip(classes, self.tasks, strict=True)]
        if sum(learnable) < len(labels):
            raise InputError(
                "A training report has a class that the model lacks. To add classes to a saved "
                "pipeline, name it in --paths.start_from instead of sourcing its component."
            )
        return classes


def _saved_component(folder: Path) -> KeywordTextCategorizer:
    for _, pipe in spacy.load(folder).components:
        if isinstance(pipe, KeywordTextCategorizer):
            return pipe
    raise InputError(f"{folder} has no kw_textcat component to go on from.")
