"""`kw_textcat`: a text classifier that also trains on each class's keywords."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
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
from ..classifier.deciding import Decided, named_columns
from ..classifier.decisions import Details
from ..classifier.ensemble import Ensemble
from ..classifier.preparation import check_going_on, fit_reader, prepare
from ..classifier.records import RowAcceptance
from ..classifier.step import KeywordStep
from ..classifier.task import GUARDED, JOINED, OPEN, UNREAD
from ..classifier.trained import TrainedClassifier
from ..compiled import alongside, working_ahead
from ..corpus.examples import fingerprint_of, labels_of, reports_of, training_reports, training_seed
from ..corpus.reports import Report, cat_name
from ..corpus.store import Texts
from ..errors import InputError
from ..networks.shim import NetworkShim
from ..presets import presets
from ..text.docs import is_stand_in, text_of
from ..text.hashed import HashedWords
from ..text.vocabulary import Vocabulary, WordBatch
from ..tumors.assembly import Coded
from ..tumors.knowledge import builtin_files
from .component import Component


class KeywordTextCategorizer(Component, TrainedClassifier, TrainablePipe):
    """The report classifier. `registry.make_kw_textcat` has its settings and an example."""

    shim: NetworkShim

    def __init__(
        self, vocab: Vocab, model: Model, name: str, step: KeywordStep, target: float | None
    ) -> None:
        if not (model.shims and isinstance(model.shims[0], NetworkShim)):
            raise InputError("kw_textcat's model must be one of spacy_kwcls's architectures.")
        check_target(target)
        self.vocab = vocab
        self.model = model
        self.cfg: dict[str, Any] = {}
        self.step = step
        self.target_accuracy = target
        self.needs_calibration = False
        TrainedClassifier.__init__(self, name, model.shims[0])

    @property
    def labels(self) -> tuple[str, ...]:
        """The keys of `Doc.cats`, beside those of any untrained codes that its text names."""
        return tuple(self._cats)

    @property
    def learns_from_dev(self) -> bool:
        """Whether `refit_ngrams` is worth it: the n-grams matter where there is no reader."""
        return bool(self.ensemble.ngrams) and not any(task.is_joined for task in self.tasks)

    def pipe(
        self, stream: Iterable[Doc], *, batch_size: int = 128, details: Details | None = None
    ) -> Iterator[Doc]:
        """Classifies a batch on another core while spaCy tokenises the next."""
        outcomes = working_ahead(
            lambda job: self._decide_docs(*job, details or self.details_for_docs()),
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
        docs = list(docs)
        return self._decide_docs(docs, self._encode(docs), self.details_for_docs())

    def set_annotations(self, docs: Iterable[Doc], scores: Decided) -> None:
        tasks = list(zip(self.tasks, scores.predictions, strict=True))
        rows = np.concatenate([own.probabilities[:, : len(task.labels)] for task, own in tasks], 1)
        for i, (doc, row, decisions) in enumerate(zip(docs, rows, scores.decisions, strict=True)):
            if is_stand_in(doc):
                # spaCy holds the whole dev set, and `cats` take 15 times the memory.
                doc.user_data[self.name] = row
            else:
                doc.cats.update(zip(self._cats, row.tolist(), strict=True))
                for task, (probabilities, _, _, labels) in tasks:
                    for column in named_columns(task, probabilities[i]) if task.is_joined else ():
                        cat = cat_name(task.name, labels[column], len(tasks))
                        doc.cats[cat] = float(probabilities[i, column])
            self.annotate(doc, decisions)

    def probability(self, doc: Doc, cat: str) -> float | None:
        if is_stand_in(doc) and cat in self._cats:
            return float(doc.user_data[self.name][self._cats[cat]])
        return super().probability(doc, cat)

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
        reader: str = "join",
        all_codes: bool = True,
        rules: Path | None = None,
        start_from: Path | None = None,
        mend_spelling: bool = False,
    ) -> None:
        """Find the classes, keywords and words of the whole training set, and build the network.

        keywords: "cui" (from `terms`), "npmi" (from the reports), "none", or a table of your own.
            "auto" is "cui" with a terminology, and else "npmi".
        terms: A folder from `kwcls terms`.
        npmi_top: How many keywords a class takes from the reports.
        ngrams, matching: Whether an n-gram SVM, and keyword matches, are joined to the network.
        reader: For ICD-O tasks. With "guard", the tumour reader keeps codes from being accepted.
            With "join", it has a say in them too. With "none" it is left out.
        all_codes: Whether a joined reader may give a code that has no training report.
        rules: A table of what is reportable, in place of the United States' rules.
        start_from: A saved pipeline whose weights training goes on from.
        mend_spelling: Whether scispaCy may mend a label that is a misspelt name of a concept.
        """
        readings = {"none": UNREAD, "guard": GUARDED, "join": OPEN if all_codes else JOINED}
        if reader not in readings:
            raise InputError(f"The setting `reader` must be one of {', '.join(readings)}.")
        reports = training_reports(get_examples, nlp)
        saved_pipes = spacy.load(start_from).components if start_from else []
        earlier: Any = next((p for _, p in saved_pipes if isinstance(p, type(self))), None)
        if start_from and not earlier:
            raise InputError(f"{start_from} has no kw_textcat component to go on from.")
        tasks, words, to_hash = prepare(
            reports, keywords, terms, npmi_top, mend_spelling=mend_spelling
        )
        saved, hashed = {}, HashedWords()
        if earlier and start_from:
            if type(earlier.shim) is not type(self.shim):
                raise InputError("The saved network is of another architecture than this config's.")
            check_going_on(earlier.tasks, tasks, start_from)
            words = list(dict.fromkeys(words + earlier.shim.network.vocabulary.words))
            saved, hashed = earlier.shim.to_files(), earlier.shim.network.vocabulary.hashed
        self.text_columns = list(reports[0].text_columns)
        seed = training_seed(nlp)
        self.step.rng = np.random.default_rng(seed)
        vocabulary = Vocabulary(words, hashed=hashed.adding(to_hash))
        self.shim.build(vocabulary, [task.trained for task in tasks], saved)
        pretrain = partial(self.shim.pretrain, Texts(reports), self.vocab, seed)
        with nullcontext() if earlier else alongside(pretrain):
            paths = (Path(path) if path else None for path in (terms, rules))
            coder = fit_reader(tasks, reports, partial(builtin_files, *paths), readings[reader])
            self._use(Ensemble(self.shim, tasks, coder=coder))
            matching &= keywords != "none"
            self.ensemble.add_channels(reports, ngrams=ngrams, matching=matching)
        if earlier:
            self.ensemble.inherit(earlier.ensemble)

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
            self.ensemble.seen.add(map(fingerprint_of, examples))
            losses[self.name] += self.step.add_reports(self.ensemble, texts, gold, drop)
        if sgd:
            self.finish_update(sgd)
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        self.step.finish(self.ensemble)
        self.model.finish_update(sgd)
        # What was fitted to the earlier weights no longer holds.
        self.needs_calibration = True
        for task in self.tasks:
            task.weights, task.acceptance = {}, Acceptance()
        self.row_acceptance = self.row_acceptance and RowAcceptance()

    def calibrate(self, examples: Iterable[Example]) -> None:
        """Fit the joining weights and thresholds, on examples that training has not seen."""
        self.needs_calibration = False
        if reports := self.unseen(reports_of(examples)):
            row = calibrate_ensemble(self.ensemble, reports, self._read_once, self.target_accuracy)
            self.row_acceptance = self.row_acceptance and row
            return
        for task in self.tasks:
            reason = "no code is accepted, since every dev report has trained this model"
            task.acceptance = Acceptance(target=self.target_accuracy, summary=reason)

    def refit_ngrams(self, training: Sequence[Report], dev: Sequence[Report]) -> None:
        """Once the thresholds are fitted, let the n-grams learn from the dev reports too."""
        self.ensemble.fit_ngrams([*training, *dev])
        self.ensemble.seen.add((report.fingerprint for report in dev), "ngrams")

    def create_optimizer(self) -> Optimizer:
        """That of the `default` preset, at its starting rate."""
        settings = load_config(presets()["default"])["training"]["optimizer"]
        return registry.resolve({"optimizer": settings})["optimizer"]

    def _use(self, ensemble: Ensemble) -> None:
        super()._use(ensemble)
        self._readings: dict[bytes, Coded] = {}
        cats = (
            cat_name(task.name, label, len(self.tasks))
            for task in self.tasks
            for label in task.labels
        )
        self._cats = {cat: column for column, cat in enumerate(cats)}

    def _decide_docs(self, docs: Sequence[Doc], batch: WordBatch, details: Details) -> Decided:
        # Training picks its best epoch by what it has learnt, and is quicker without the reader.
        training = self.needs_calibration and any(map(is_stand_in, docs))
        return self._decide(batch, details, reads=not training)

    def _read_once(self, reports: Sequence[Report]) -> list[Coded]:
        """The dev set is calibrated on at every checkpoint."""
        new = [report for report in reports if report.fingerprint not in self._readings]
        coded = self.ensemble.read(Texts(new))
        self._readings |= zip((report.fingerprint for report in new), coded, strict=False)
        return [self._readings[report.fingerprint] for report in reports if self.ensemble.coder]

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
