"""What the commands need of either component."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from spacy.tokens import Doc, Span
from spacy.training import Example

from .saved import SavedAsFiles
from .scoring import score_tasks
from .task import Task

Decision = dict[str, Any]
"""One task's entry in `Doc._.kwcls`."""

MAX_SPANS = 5

Doc.set_extension("kwcls", default=None, force=True)


def decision(label: str, confidence: float, accepted: bool = False) -> Decision:
    return {"label": label, "confidence": confidence, "accepted": accepted, "evidence": []}


def evidence_span(text: str, start: int, end: int, weight: float) -> dict[str, Any]:
    return {"start": start, "end": end, "text": text[start:end], "weight": weight}


def char_span(doc: Doc, start: int, end: int, label: str, kb_id: str = "") -> Span:
    """The tokens that cover those characters."""
    span = doc.char_span(start, end, label=label, kb_id=kb_id, alignment_mode="expand")
    assert span is not None
    return span


class Classifier(SavedAsFiles):
    reads_text = True
    """Takes a string in place of a `Doc`, so a corpus need not tokenise for it."""
    ranks_classes = True
    """Gives the `top` candidates, and says whether a text is `relevant`."""
    extra_fields: ClassVar[dict[str, Any]] = {}
    """Entries of a decision that `kwcls predict` writes as columns of their own."""

    evidence = False
    """Set this to fill in the evidence of `Doc._.kwcls`, and `Doc.spans["evidence"]`."""

    tasks: list[Task]
    text_columns: list[str]

    def classify(
        self, texts: Sequence[str], *, top: int = 0, evidence: bool = False
    ) -> list[dict[str, Decision]]:
        """For each text, a decision by task, with its `top` candidates and evidence if asked."""
        raise NotImplementedError

    def annotate(self, doc: Doc, decisions: dict[str, Decision]) -> None:
        values = doc._
        values.kwcls = (values.kwcls or {}) | decisions
        if self.evidence:
            doc.spans["evidence"] = [
                char_span(doc, span["start"], span["end"], made["label"])
                for made in doc._.kwcls.values()
                for span in made["evidence"]
            ]

    def probability(self, doc: Doc, cat: str) -> float | None:
        return doc.cats.get(cat)

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        return score_tasks(examples, self.tasks, self.probability)
