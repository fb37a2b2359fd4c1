"""What prediction needs of any model. It needs no spaCy, which takes a second to import."""

from collections.abc import Iterable, Sequence

from ..corpus.reports import Report
from ..errors import InputError
from ..io.saved import SavedAsFiles
from .decisions import Decisions, Details
from .records import RowAcceptance
from .task import Task


def claim_tasks(deciders: dict[str, str], component: "Classifier") -> None:
    """Note the component's name under each of its tasks, none of which another may have."""
    for task in component.tasks:
        if (other := deciders.setdefault(task.name, component.name)) != component.name:
            raise InputError(
                f"The components {other!r} and {component.name!r} both decide {task.name!r}. "
                "Disable one, or train it on a column of another name."
            )


def needs_docs(tokenizer: object, components: Iterable[tuple[str, object]]) -> bool:
    """Whether a pipeline has any part that may read tokens, or change the text."""
    from spacy.tokenizer import Tokenizer

    parts = [part for _, part in components] + [tokenizer] * (type(tokenizer) is not Tokenizer)
    return any(getattr(part, "needs_doc", True) for part in parts)


class Classifier(SavedAsFiles):
    """It decides tasks from texts."""

    needs_doc = False
    ranks_classes = True
    """Whether it gives the `top` candidates, and says if a text is `relevant`."""
    joins_cases = True
    """Whether it codes a case from its joined reports, and not by the most telling one."""
    row_acceptance: RowAcceptance | None = None
    """A classifier that has one gives each report a `Record`."""

    name: str
    tasks: list[Task]
    text_columns: list[str]

    def classify(self, texts: Sequence[str], details: Details) -> list[Decisions]:
        """The decisions that its component would put on each text's `Doc`."""
        raise NotImplementedError

    def unseen(self, reports: Sequence[Report]) -> list[Report]:
        """Those that it has not trained on."""
        return list(reports)
