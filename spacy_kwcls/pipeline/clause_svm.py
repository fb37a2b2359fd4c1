"""`kw_clause_svm`: marks the clauses of a report that reveal cancer."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..classifier.decisions import Decisions, Details
from ..classifier.preparation import count_task, saveable_words
from ..clauses.model import ClauseModel
from ..clauses.training import ClauseSettings, choose_positive, read_captions
from ..corpus.examples import training_reports, training_seed
from ..corpus.store import Texts, tasks_of
from ..errors import InputError
from ..io.outputs import Files
from ..reading.entities import MentionModel, entity_mentions
from ..reading.reader import Reader
from ..reading.units import Clause
from ..terms.concepts import concept_names
from ..terms.linking import name_words, scispacy_speller
from ..terms.terminology import Terminology
from ..text.docs import is_stand_in, text_of
from ..text.stems import base_form
from ..text.words import split_words
from .component import Classifier, char_span
from .findings import concept_spans


class ClauseClassifier(Classifier):
    """Clause mode. `registry.make_clause_svm` has its settings and an example."""

    format_name = "kw_clause_svm"
    ranks_classes = False

    fitted: ClauseModel

    def __init__(self, name: str, settings: ClauseSettings) -> None:
        self.name, self.settings = name, settings
        self.tasks, self.text_columns = [], ["text"]

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(label for task in self.tasks for label in task.labels)

    def __call__(self, doc: Doc, details: Details | None = None) -> Doc:
        if not self.tasks:
            raise ValueError("The component is not trained: call nlp.initialize() first.")
        text, model = text_of(doc), self.fitted
        (clauses,) = model.read_all([text], entity_mentions(doc))
        scores = list(map(model.probability, clauses))
        best = max(scores, default=0.0)
        doc.cats.update({model.positive: best, model.negative: 1 - best})
        self.annotate(doc, model.decide(text, clauses, scores, details or self.details_for_docs()))
        if not is_stand_in(doc):
            self._set_spans(doc, text, clauses, scores)
        return doc

    def classify(self, texts: Sequence[str], details: Details) -> list[Decisions]:
        return [
            self.fitted.decide(text, clauses, list(map(self.fitted.probability, clauses)), details)
            for text, clauses in zip(texts, self.fitted.read_all(texts), strict=True)
        ]

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        terms: Path | None = None,
        captions: Path | None = None,
        caption_query: str | None = None,
        positive: str | int | None = None,
        mend_spelling: bool | None = False,
        mention_model: str | None = None,
        umls_linker: bool = False,
    ) -> None:
        """Fit the whole model, so that spaCy's training steps have nothing left to do.

        terms: A folder from `kwcls terms`.
        captions, caption_query: A table of figure captions, and words that those to keep must hold.
        positive: The class that means cancer, if its name does not say so.
        mend_spelling: Whether scispaCy mends misspelt names. The pipeline then needs it to load.
        mention_model: A spaCy pipeline, by name or folder, whose entities are mentions too.
        umls_linker: Whether scispaCy's prebuilt linker gives mentions their UMLS identifiers.
        """
        reports = training_reports(get_examples, nlp)
        name, *others = tasks_of(reports, (), "The training data")
        if others:
            raise InputError("Clause mode takes one --label column.")
        if caption_query and not captions:
            raise InputError("--caption-query needs --captions.")
        task = count_task(name, reports)
        index = choose_positive(task.labels, None if positive is None else str(positive))
        caption_texts = read_captions(Path(captions), caption_query) if captions else []
        allowed = set(saveable_words(Texts(reports), [report.group for report in reports])[0])
        allowed.update(word for text in caption_texts for word in split_words(text))
        forms = set(map(base_form, allowed))
        names = concept_names(
            Terminology(Path(terms)) if terms else None, lambda key: forms.issuperset(key.split())
        )
        reader = Reader(names, mend=scispacy_speller(names).mend if mend_spelling else None)
        mentions = MentionModel.load(mention_model) if mention_model else None
        self.fitted = ClauseModel(
            self.settings, task, task.labels[index], reader, mentions, umls_linker
        )
        self.fitted.fit(reports, caption_texts, allowed | name_words(names), training_seed(nlp))
        self.tasks, self.text_columns = [task], list(reports[0].text_columns)

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        """With no dev set, the scores of cross-validation."""
        if examples := list(examples):
            return super().score(examples)
        scores = self.fitted.cross_validated
        return {f"cats_{kind}_f": scores[f"{kind}_f1"] for kind in ("micro", "macro")}

    def to_files(self) -> tuple[dict[str, Any], Files]:
        header, files = self.fitted.to_files() if self.tasks else ({}, {})
        return {"text_columns": self.text_columns} | header, files

    def from_files(self, header: Mapping[str, Any], files: Files) -> None:
        if files:
            self.fitted = ClauseModel.from_files(self.settings, header, files)
            self.tasks, self.text_columns = [self.fitted.task], header["text_columns"]

    def _set_spans(self, doc: Doc, text: str, clauses: list[Clause], scores: list[float]) -> None:
        spans = []
        for clause, score in zip(clauses, scores, strict=True):
            spans.append(char_span(doc, clause.start, clause.end, self.fitted.label(score)))
            spans[-1]._.score = score
        doc.spans["clauses"], doc.spans["concepts"] = spans, concept_spans(doc, text, clauses)
