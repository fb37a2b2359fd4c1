"""`kw_clause_svm`: marks the clauses of a report that reveal cancer."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import safetensors.numpy
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import minibatch

from ..clauses.assertion import NOT_FOUND, UNCERTAIN, Asserter, radiology_cues
from ..clauses.explaining import named_weights, unit_credit
from ..clauses.mentions import MentionModel, entity_mentions, link_to_umls
from ..clauses.reading import Clause, ClauseReader, Mention
from ..clauses.svm import Rows, Scorer, fit_scorer
from ..clauses.training import Settings, choose_positive, read_captions
from ..corpus.splits import units_of
from ..corpus.store import Texts, tasks_of
from ..errors import InputError
from ..evaluation.metrics import f1_scores
from ..extras import has_extra, require_extra
from ..outputs import Files
from ..terms.concepts import Concept, concept_names
from ..terms.linking import Linker
from ..terms.names import base_form
from ..terms.terminology import Terminology
from ..text.docs import is_stand_in, text_of
from ..text.words import split_words
from .classifier import MAX_SPANS, Classifier, Decision, char_span, decision, evidence_span
from .corpora import training_reports, training_seed
from .preparation import count_task, saveable_words
from .saved import as_json
from .task import Task

logger = logging.getLogger(__name__)

_MENTIONS = "mention_model/"

for _name, _default in [
    ("score", None),
    ("negex", False),
    ("uncertain", False),
    ("assertion", None),
    ("cue", None),
]:
    Span.set_extension(_name, default=_default, force=True)


class ClauseClassifier(Classifier):
    format_name = "kw_clause_svm"
    ranks_classes = False
    extra_fields: ClassVar = {"clauses": {"start": int, "end": int, "text": str, "score": float}}

    reader: ClauseReader
    scorer: Scorer

    def __init__(self, name: str, settings: Settings) -> None:
        self.name = name
        self.settings = settings
        self.tasks, self.text_columns = [], ["text"]
        self.positive = self.negative = ""
        self.cross_validated: dict[str, Any] = {}
        self.mention_model: MentionModel | None = None
        self.umls_linker = False

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(label for task in self.tasks for label in task.labels)

    def __call__(self, doc: Doc) -> Doc:
        text = text_of(doc)
        clauses = self.read(text, entity_mentions(doc))
        scores = list(map(self._probability, clauses))
        best = max(scores, default=0.0)
        doc.cats.update({self.positive: best, self.negative: 1 - best})
        self.annotate(doc, {self.tasks[0].name: self._decide(text, clauses, scores, self.evidence)})
        if not is_stand_in(doc):
            self._set_spans(doc, text, clauses, scores)
        return doc

    def classify(
        self, texts: Sequence[str], *, top: int = 0, evidence: bool = False
    ) -> list[dict[str, Decision]]:
        results = []
        for text, clauses in zip(texts, self._read_all(texts), strict=True):
            scores = list(map(self._probability, clauses))
            flagged = [
                {"start": start, "end": end, "text": text[start:end], "score": score}
                for (start, end, *_), score in zip(clauses, scores, strict=True)
                if score >= self.scorer.threshold
            ]
            made = self._decide(text, clauses, scores, evidence) | {"clauses": flagged}
            results.append({self.tasks[0].name: made})
        return results

    def named_weights(self) -> list[tuple[str, float]]:
        """Each term, spelt out, with what it adds to the log odds; the heaviest first."""
        return named_weights(self.scorer.weights, self.reader.linker.names)

    def read(self, text: str, mentions: Sequence[Mention] = ()) -> list[Clause]:
        if not self.tasks:
            raise ValueError("The component is not trained: call nlp.initialize() first.")
        if self.mention_model:
            mentions = [*mentions, *self.mention_model(text)]
        if self.umls_linker:
            own = (Mention(u.start, u.end) for u in self.reader.linker.units(text) if u.concept)
            mentions = link_to_umls(text, mentions or list(own))
        return self.reader(text, mentions)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        terms: Path | None = None,
        captions: Path | None = None,
        caption_query: str | None = None,
        positive: str | int | None = None,
        mend_spelling: bool | None = None,
        mention_model: str | None = None,
        umls_linker: bool = False,
    ) -> None:
        """Fits the whole model, so spaCy's training steps have nothing left to do."""
        reports = training_reports(get_examples, nlp)
        name, *others = tasks_of(reports, (), "The training data")
        if others:
            raise InputError("Clause mode takes one --label column.")
        if caption_query and not captions:
            raise InputError("--caption-query needs --captions.")
        task = count_task(name, reports)
        index = choose_positive(task.labels, None if positive is None else str(positive))
        caption_texts = read_captions(Path(captions), caption_query) if captions else []
        texts = Texts(reports)
        allowed = set(saveable_words(texts, [report.group for report in reports]))
        allowed.update(word for text in caption_texts for word in split_words(text))
        forms = set(map(base_form, allowed))
        names = concept_names(
            Terminology(Path(terms)) if terms else None, lambda key: forms.issuperset(key.split())
        )
        linker = Linker(
            names, mend_spelling=has_extra("umls") if mend_spelling is None else mend_spelling
        )
        self.reader = ClauseReader(linker, Asserter(radiology_cues()))
        self.tasks, self.text_columns = [task], list(reports[0].text_columns)
        self.positive, self.negative = task.labels[index], task.labels[1 - index]
        self.mention_model = MentionModel.load(mention_model) if mention_model else None
        self.umls_linker = umls_linker

        settings, allowed = self.settings, allowed | linker.words
        term_lists, rulings = [], []
        for clauses in self._read_all(texts):
            term_lists.append(settings.terms(clauses, allowed))
            rulings.append(settings.ruling(clauses))
        if not any(term_lists):
            raise InputError(
                "No word is above the privacy floor, so there is nothing to learn from."
            )
        gold = [task.standard(report.labels[name]) for report in reports]
        self.scorer, flags = fit_scorer(
            settings.recipe(list(self._read_all(caption_texts)), training_seed(nlp)),
            Rows(term_lists, np.array(gold) == self.positive),
            np.array(rulings),
            units_of(reports),
            settings.recall_target,
        )
        self.cross_validated = f1_scores(
            gold, [self.positive if f else self.negative for f in flags]
        )
        found = self.cross_validated["classes"][self.positive]
        logger.log(
            logging.INFO if found["r"] >= settings.recall_target else logging.WARNING,
            "At threshold %.2f, cross-validation gives recall %.2f (target %.2f), precision %.2f.",
            *(self.scorer.threshold, found["r"], settings.recall_target, found["p"]),
        )

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        """With no dev set, the scores of cross-validation."""
        if examples := list(examples):
            return super().score(examples)
        return {f"cats_{kind}_f": self.cross_validated[f"{kind}_f1"] for kind in ("micro", "macro")}

    def to_files(self) -> tuple[dict[str, Any], Files]:
        if not self.tasks:
            return {}, {}
        weights = np.array(list(self.scorer.weights.values()))
        files = {
            "tasks/0.json": as_json(self.tasks[0].to_json()),
            "concepts.json": as_json(self.reader.linker.names),
            "cues.json": as_json(self.reader.asserter.cues),
            "terms.json": as_json(list(self.scorer.weights)),
            "svm.safetensors": safetensors.numpy.save({"weights": weights}),
        }
        if self.mention_model:
            files |= {_MENTIONS + name: data for name, data in self.mention_model.files.items()}
        header = {
            "text_columns": self.text_columns,
            "positive": self.positive,
            "negative": self.negative,
            "bias": self.scorer.bias,
            "threshold": self.scorer.threshold,
            "cross_validated": self.cross_validated,
            "mend_spelling": self.reader.linker.speller is not None,
            "umls_linker": self.umls_linker,
        }
        return header, files

    def from_files(self, header: Mapping[str, Any], files: Files) -> None:
        if not files:
            return
        if header["umls_linker"]:
            require_extra("umls", "scispaCy's UMLS linker")
        names = {key: Concept(*entry) for key, entry in json.loads(files["concepts.json"]).items()}
        linker = Linker(names, mend_spelling=header["mend_spelling"])
        self.reader = ClauseReader(linker, Asserter(json.loads(files["cues.json"])))
        weights = safetensors.numpy.load(files["svm.safetensors"])["weights"].tolist()
        by_term = dict(zip(json.loads(files["terms.json"]), weights, strict=True))
        self.scorer = Scorer(by_term, header["bias"], header["threshold"])
        self.tasks = [Task.from_json(json.loads(files["tasks/0.json"]))]
        self.text_columns = header["text_columns"]
        self.positive, self.negative = header["positive"], header["negative"]
        self.cross_validated = header["cross_validated"]
        self.umls_linker = header["umls_linker"]
        own = {
            n.removeprefix(_MENTIONS): data for n, data in files.items() if n.startswith(_MENTIONS)
        }
        self.mention_model = MentionModel(own) if own else None

    def _read_all(self, texts: Iterable[str]) -> Iterator[list[Clause]]:
        for batch in minibatch(texts, 256):
            self.reader.linker.look_ahead(batch)
            yield from map(self.read, batch)

    def _probability(self, clause: Clause) -> float:
        return self.scorer.probability(
            self.settings.terms([clause]), self.settings.ruling([clause])
        )

    def _label(self, probability: float) -> str:
        return self.positive if probability >= self.scorer.threshold else self.negative

    def _decide(
        self, text: str, clauses: list[Clause], scores: list[float], evidence: bool
    ) -> Decision:
        best = max(scores, default=0.0)
        flagged = best >= self.scorer.threshold
        made = decision(self._label(best), best if flagged else 1 - best)
        if evidence:
            deciding = [
                c
                for c, s in zip(clauses, scores, strict=True)
                if s >= min(best, self.scorer.threshold)
            ]
            credit = unit_credit(deciding, self.settings, self.scorer, flagged)
            total = sum(weight for weight, _ in credit)
            made["evidence"] = [
                evidence_span(text, u.start, u.end, w / total) for w, u in credit[:MAX_SPANS]
            ]
        return made

    def _set_spans(self, doc: Doc, text: str, clauses: list[Clause], scores: list[float]) -> None:
        clause_spans, concept_spans = [], []
        for clause, score in zip(clauses, scores, strict=True):
            span = char_span(doc, clause.start, clause.end, self._label(score))
            span._.score = score
            clause_spans.append(span)
            for unit, (status, cue) in zip(clause.units, clause.assertions, strict=True):
                if unit.concept:
                    span = char_span(doc, unit.start, unit.end, unit.concept.kind, unit.concept.id)
                    values = span._
                    values.assertion, values.cue = status, cue and text[cue[0] : cue[1]]
                    values.negex, values.uncertain = status in NOT_FOUND, status == UNCERTAIN
                    concept_spans.append(span)
        doc.spans["clauses"], doc.spans["concepts"] = clause_spans, concept_spans
