"""`kw_textcat`: a text classifier that also trains on each class's keywords."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import load_config, minibatch, registry
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer

from ..classifier.calibration import calibrate_ensemble
from ..classifier.confidence import Acceptance, check_target
from ..classifier.deciding import Decided, decide
from ..classifier.decisions import Decisions, Details
from ..classifier.ensemble import Ensemble
from ..classifier.preparation import prepare
from ..classifier.step import KeywordStep
from ..classifier.task import Task
from ..compiled import working_ahead
from ..corpus.examples import labels_of, reports_of, training_reports, training_seed
from ..corpus.reports import cat_name
from ..corpus.store import Texts
from ..errors import InputError
from ..io.outputs import Files
from ..networks.shim import NetworkShim
from ..presets import presets
from ..text.docs import is_stand_in, text_of
from ..text.vocabulary import Vocabulary, WordBatch
from .component import Classifier


class KeywordTextCategorizer(Classifier, TrainablePipe):
    """The report classifier. `registry.make_kw_textcat` has its settings and an example."""

    format_name = "kw_textcat"

    def __init__(
        self, vocab: Vocab, model: Model, name: str, step: KeywordStep, target: float | None
    ) -> None:
        if not (model.shims and isinstance(model.shims[0], NetworkShim)):
            raise InputError("kw_textcat's model must be one of spacy_kwcls's architectures.")
        check_target(target)
        self.vocab = vocab
        self.model = model
        self.name = name
        self.cfg: dict[str, Any] = {}
        self.shim: NetworkShim = model.shims[0]
        self.step = step
        self.target_accuracy = target
        self.text_columns = ["text"]
        self.needs_calibration = False
        self._use(Ensemble(self.shim))

    @property
    def labels(self) -> tuple[str, ...]:
        """The keys of `Doc.cats`."""
        return tuple(self._cats)

    def pipe(
        self, stream: Iterable[Doc], *, batch_size: int = 128, details: Details | None = None
    ) -> Iterator[Doc]:
        """Classifies a batch on another core while spaCy tokenises the next."""
        outcomes = working_ahead(
            lambda job: decide(self.ensemble, job[1], details or self.details_for_docs()),
            ((docs, self._encode(docs)) for docs in minibatch(stream, batch_size)),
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

    def predict(self, docs: Iterable[Doc]) -> Decided:
        return decide(self.ensemble, self._encode(docs), self.details_for_docs())

    def set_annotations(self, docs: Iterable[Doc], scores: Decided) -> None:
        rows = np.concatenate(scores.probabilities, axis=1)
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

    def classify(self, texts: Sequence[str], details: Details) -> list[Decisions]:
        return decide(self.ensemble, self.ensemble.encode(texts), details).decisions

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        keywords: str = "auto",
        terms: Path | None = None,
        npmi_top: int = 10,
        ngrams: bool = True,
        matching: bool = True,
        all_codes: bool = False,
        start_from: Path | None = None,
        mend_spelling: bool = False,
    ) -> None:
        """Find the classes, keywords and words of the whole training set, and build the network.

        keywords: "cui" (from `terms`), "npmi" (from the reports), "none", or a table of your own.
            "auto" is "cui" with a terminology, and else "npmi".
        terms: A folder from `kwcls terms`.
        npmi_top: How many keywords a class takes from the reports.
        ngrams, matching: Whether an n-gram SVM, and keyword matches, are joined to the network.
        all_codes: Whether codes of the terminology that have no training report are classes too.
        start_from: A saved pipeline whose weights training goes on from.
        mend_spelling: Whether scispaCy may mend a label that is a misspelt name of a concept.
        """
        if all_codes and not (terms and matching and keywords not in ("npmi", "none")):
            raise InputError("--all-codes needs --terms, their keywords, and the default preset.")
        reports = training_reports(get_examples, nlp)
        saved_pipes = spacy.load(start_from).components if start_from else []
        earlier: Any = next((p for _, p in saved_pipes if isinstance(p, type(self))), None)
        if start_from and not earlier:
            raise InputError(f"{start_from} has no kw_textcat component to go on from.")
        tasks, words = prepare(
            reports, keywords, terms, npmi_top, all_codes=all_codes, mend_spelling=mend_spelling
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
            gold = np.array(list(map(self._classes, examples)))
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

    def calibrate(self, examples: Iterable[Example]) -> None:
        """Fit the joining weights and thresholds, on examples that training has not seen."""
        self.needs_calibration = False
        if reports := reports_of(examples):
            calibrate_ensemble(self.ensemble, reports, self.target_accuracy)

    def create_optimizer(self) -> Optimizer:
        """That of the `default` preset, at its starting rate."""
        settings = load_config(presets()["default"])["training"]["optimizer"]
        return registry.resolve({"optimizer": settings})["optimizer"]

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

    def _classes(self, example: Example) -> list[int]:
        labels = labels_of(example, [task.name for task in self.tasks])
        classes = [task.index(labels.get(task.name)) for task in self.tasks]
        learnable = [0 <= i < task.trained for i, task in zip(classes, self.tasks, strict=True)]
        if sum(learnable) < len(labels):
            raise InputError(
                "A training report has a class that the model lacks. To add classes to a saved "
                "pipeline, name it in --paths.start_from instead of sourcing its component."
            )
        return classes
