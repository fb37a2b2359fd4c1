"""What the commands need of either component."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from spacy.tokens import Doc
from spacy.training import Example

from .saved import SavedAsFiles
from .scoring import score_tasks
from .task import Task

Decision = dict[str, Any]
"""One task's entry in `Doc._.kwcls`."""

Doc.set_extension("kwcls", default=None, force=True)


def decision(label: str, confidence: float, accepted: bool = False) -> Decision:
    return {"label": label, "confidence": confidence, "accepted": accepted, "evidence": []}


class Classifier(SavedAsFiles):
    reads_text = True
    """Takes a string in place of a `Doc`, so a corpus need not tokenise for it."""
    extra_fields: ClassVar[dict[str, Any]] = {}
    """Entries of a decision that `kwcls predict` writes as columns of their own."""

    tasks: list[Task]
    text_columns: list[str]

    def classify(self, texts: Sequence[str], top: int = 0) -> list[dict[str, Decision]]:
        """For each text, a decision by task, with its `top` candidates if asked for."""
        raise NotImplementedError

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        return score_tasks(examples, self.tasks)
