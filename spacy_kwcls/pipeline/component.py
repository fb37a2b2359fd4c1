"""What our classifying components share, and what prediction needs of them."""

from collections.abc import Iterable, Sequence
from typing import Any

from spacy.tokens import Doc, Span
from spacy.training import Example

from ..classifier.decisions import Decisions, Details, joint_record
from ..classifier.records import RowAcceptance
from ..classifier.task import Task
from ..corpus.reports import Report
from ..errors import InputError
from ..io.saved import SavedAsFiles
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


def claim_tasks(deciders: dict[str, str], component: "Classifier") -> None:
    """Note the component's name under each of its tasks, none of which another may have."""
    for task in component.tasks:
        if (other := deciders.setdefault(task.name, component.name)) != component.name:
            raise InputError(
                f"The components {other!r} and {component.name!r} both decide {task.name!r}. "
                "Disable one, or train it on a column of another name."
            )


class Classifier(SavedAsFiles):
    """A component that decides tasks. `pipe` and `__call__` take the `details` of `classify`."""

    needs_doc = False
    ranks_classes = True
    """Whether it gives the `top` candidates, and says if a text is `relevant`."""
    joins_cases = True
    """Whether it codes a case from its joined reports, and not by the most telling one."""
    row_acceptance: RowAcceptance | None = None
    """A classifier that has one gives each report a `Record`."""
    evidence = False
    """Set this to fill in the evidence of `Doc._.kwcls`, and `Doc.spans["evidence"]`."""

    name: str
    tasks: list[Task]
    text_columns: list[str]

    def classify(self, texts: Sequence[str], details: Details) -> list[Decisions]:
        """The decisions that it would put on each text's `Doc`."""
        raise NotImplementedError

    def unseen(self, reports: Sequence[Report]) -> list[Report]:
        """Those that it has not trained on."""
        return list(reports)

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
