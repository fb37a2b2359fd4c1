"""Reports as the `Example`s that spaCy's training loop hands to a component."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import resolve_dot_names

from ..text.docs import stand_in, text_of
from .docbins import annotate, doc_report, gold_labels
from .reports import Report, for_tasks
from .store import fingerprint, store_reports

# The report behind each reference `Doc`. spaCy copies an example at every step, but not that.
_reports: WeakKeyDictionary[Doc, Report] = WeakKeyDictionary()


class ReportExample(Example):
    """An `Example` that makes a `Doc` only when asked, and tokens only where they are read.

    spaCy's loop holds a list of all examples, and copies `x` at every step. That would take more
    memory than the text, and as long as the CNN does. `spacy debug data` reads `reference`.
    """

    __slots__ = ("nlp", "report", "tasks", "tokenize")

    def __init__(self, report: Report, nlp: Language, tasks: list[str], tokenize: bool) -> None:
        self.report, self.nlp, self.tasks, self.tokenize = report, nlp, tasks, tokenize

    def __len__(self) -> int:
        return self.report.word_count

    @property
    def x(self) -> Doc:  # type: ignore[override]
        text = self.report.text
        return self.nlp.make_doc(text) if self.tokenize else stand_in(self.nlp.vocab, text)

    @property
    def y(self) -> Doc:  # type: ignore[override]
        doc = self.reference if self.tokenize else Doc(self.nlp.vocab)
        _reports[doc] = self.report
        return doc

    @property  # type: ignore[misc]
    def predicted(self) -> Doc:
        # `spacy debug data` looks these tokens up in the vectors.
        return self.nlp.make_doc(self.report.text) if self.nlp.vocab.vectors_length else self.x

    @property  # type: ignore[misc]
    def reference(self) -> Doc:
        return annotate(self.nlp.make_doc(self.report.text), self.report, self.tasks)

    @property
    def alignment(self) -> Any:
        return Example(doc := self.reference, doc).alignment


def labels_of(example: Example, tasks: Sequence[str]) -> dict[str, str]:
    """The labels by task: the report's own, or those in the `cats` of a user's example."""
    report = _reports.get(example.y)
    return for_tasks(report.labels if report else gold_labels(example.y), tasks)


def fingerprint_of(example: Example) -> bytes:
    report = _reports.get(example.y)
    if report:
        return report.fingerprint
    return fingerprint(text_of(example.y).encode("utf-8", "replace").lower().split())


def reports_of(examples: Iterable[Example]) -> list[Report]:
    """Our own examples' reports are stored already. Any others are drawn from their `Doc`s."""
    ours: list[Report] = []

    def others() -> Iterator[Report]:
        for row, example in enumerate(examples, 1):
            if isinstance(example, ReportExample):
                ours.append(example.report)
            else:
                yield doc_report(example.reference, row)

    return store_reports(others(), "The training data") + ours


def configured_corpus(nlp: Language, part: str) -> Callable[[Language], Iterable[Example]]:
    config = nlp.config.interpolate()
    return resolve_dot_names(config, [config["training"][f"{part}_corpus"]])[0]


def training_seed(nlp: Language | None) -> int:
    return (nlp.config.interpolate()["training"]["seed"] or 0) if nlp else 0


def training_reports(
    get_examples: Callable[[], Iterable[Example]], nlp: Language | None
) -> list[Report]:
    """The whole training set, even where spaCy offers only the start of a stream."""
    streamed = nlp and nlp.config["training"]["max_epochs"] == -1 and nlp.config["paths"]["train"]
    examples = configured_corpus(nlp, "train")(nlp) if nlp and streamed else get_examples()
    return reports_of(examples)
