"""`kw_clause_svm`: marks the clauses of a report that reveal cancer."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.training import Example

from ..classifier.preparation import count_task, saveable_words
from ..clauses.model import ClauseModel
from ..clauses.signs import with_lexicon
from ..clauses.training import ClauseSettings, choose_positive, read_captions
from ..corpus.examples import training_reports, training_seed
from ..corpus.store import Texts, tasks_of
from ..errors import InputError
from ..io.outputs import Files
from ..reading.entities import MentionModel
from ..reading.reader import Reader
from ..terms.concepts import concept_names
from ..terms.linking import name_words, scispacy_speller
from ..terms.terminology import Terminology
from ..text.stems import base_form
from ..text.words import split_words
from .casefinder import ClauseMarker


class ClauseClassifier(ClauseMarker):
    """Clause mode. `registry.make_clause_svm` has its settings and an example."""

    format_name = "kw_clause_svm"

    finder: ClauseModel

    def __init__(self, name: str, settings: ClauseSettings) -> None:
        self.name, self.settings = name, settings
        self.tasks, self.text_columns = [], ["text"]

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
        names = with_lexicon(names)
        mend = scispacy_speller(names).mend if mend_spelling else None
        reader = Reader(names, mend=mend, scores=True)
        mentions = MentionModel.load(mention_model) if mention_model else None
        self.finder = ClauseModel(
            self.settings, task, task.labels[index], reader, mentions, umls_linker
        )
        self.finder.fit(reports, caption_texts, allowed | name_words(names), training_seed(nlp))
        self.tasks, self.text_columns = [task], list(reports[0].text_columns)

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        """With no dev set, the scores of cross-validation."""
        if examples := list(examples):
            return super().score(examples)
        scores = self.finder.cross_validated
        return {f"cats_{kind}_f": scores[f"{kind}_f1"] for kind in ("micro", "macro")}

    def to_files(self) -> tuple[dict[str, Any], Files]:
        header, files = self.finder.to_files() if self.tasks else ({}, {})
        return {"text_columns": self.text_columns} | header, files

    def from_files(self, header: Mapping[str, Any], files: Files) -> None:
        if files:
            self.finder = ClauseModel.from_files(self.settings, header, files)
            self.tasks, self.text_columns = [self.finder.task], header["text_columns"]
