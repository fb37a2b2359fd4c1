"""What our classifying components share."""

from collections.abc import Iterable
from typing import Any

from spacy.tokens import Doc, Span
from spacy.training import Example

from ..classifier.base import Classifier, claim_tasks
from ..classifier.decisions import Decisions, Details, joint_record
from .scoring import score_tasks

Doc.set_extension("kwcls", default=None, force=True)
Doc.set_extension("record", default=None, force=True)

# In `Doc.user_data`: the name of the component that decided each task.
_DECIDERS = "kwcls.deciders"


def char_span(doc: Doc, start: int, end: int, label: str, kb_id: str = "") -> Span:
    """The tokens that cover those characters."""
    span = doc.char_span(start, end, label=label, kb_id=kb_id, alignment_mode="expand")
    assert span is not None
    return span


class Component(Classifier):
    """A classifier in a pipeline. `pipe` and `__call__` take the `details` of `classify`."""

    evidence = False
    """Set this to fill in the evidence of `Doc._.kwcls`, and `Doc.spans["evidence"]`."""

    def details_for_docs(self) -> Details:
        return Details(evidence=self.evidence, columns=False)

    def annotate(self, doc: Doc, decisions: Decisions) -> None:
        claim_tasks(doc.user_data.setdefault(_DECIDERS, {}), self)
        values = doc._
        values.kwcls = (values.kwcls or {}) | decisions
        if decisions.record:
            values.record = joint_record(values.record, decisions.record)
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
