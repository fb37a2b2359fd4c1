"""A report, and the columns of a table that it is read from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..io.files import MAX_CHARACTERS as MAX_CHARACTERS
from ..io.header import column_key
from ..io.spool import Spooled
from .labels import is_missing

# The task of a `.spacy` file that does not name one.
UNNAMED_TASK = "label"
# The column of `Report.weight`.
WEIGHT = "sample_weight"


@dataclass(frozen=True)
class Columns:
    """Which columns of a table hold what. With no `id` named, one called `id` serves, if any."""

    labels: tuple[str, ...] = ()
    text: tuple[str, ...] = ("text",)
    id: str | None = None
    group: str | None = None
    labels_optional: bool = False
    encoding: str | None = None
    keep_broken: bool = False
    """Whether a row that lacks the header's shape gets a `problem`, and is no error."""
    extra: tuple[str, ...] = ()
    wanted: tuple[str, ...] = ()
    """The columns for `Report.cells`: those that must be there, and those that may."""
    label_table: Path | None = None
    """Where the labels are, by id, if not beside the text."""

    def __post_init__(self) -> None:
        """A column that is named twice, in any spelling, is one task."""
        first = {column_key(name): name for name in reversed(self.labels)}
        distinct = dict.fromkeys(first[column_key(name)] for name in self.labels)
        object.__setattr__(self, "labels", tuple(distinct))


@dataclass(slots=True, eq=False)
class Report:
    """One row of a table, from where it is read to where it is predicted or trained on."""

    row: int
    id: str
    content: str | Spooled
    """The text, which `store_reports` moves to disk."""
    labels: dict[str, str]
    """By task. A task with no label here is absent."""
    group: str | None = None
    text_columns: Sequence[str] = ("text",)
    word_count: int = 0
    fingerprint: bytes = b""
    """The same for reports that differ only in case and spacing. `store_reports` sets these two."""
    problem: str | None = None
    """Why its row can't be taken as a whole report."""
    doubts: Sequence[str] = ()
    """Reasons not to accept its codes that its text does not show."""
    scope: str = ""
    """Among whom its `group` is unique."""
    cells: dict[str, str] = field(default_factory=dict)
    is_withdrawn: bool = False
    has_id: bool = True
    """Or else its id is just its place in the file."""
    weight: float = 1.0
    """How many reports it stands for, in a sample that is not even. Thresholds take this in."""

    @property
    def text(self) -> str:
        return self.content if isinstance(self.content, str) else self.content.read()


def join_text(cells: Iterable[str]) -> str:
    return "\n".join(map(filled, cells))


def cat_name(task: str, label: str, task_count: int) -> str:
    """The key of a class in `Doc.cats`."""
    return label if task_count == 1 else f"{task}:{label}"


def for_tasks(labels: dict[str, str], tasks: Sequence[str]) -> dict[str, str]:
    """The labels that belong to `tasks`, under those names."""
    if labels.keys() <= set(tasks):
        return labels
    by_key = {column_key(task): label for task, label in labels.items()}
    if len(tasks) == 1 and list(labels) == [UNNAMED_TASK]:
        return {tasks[0]: labels[UNNAMED_TASK]}
    return {task: by_key[column_key(task)] for task in tasks if column_key(task) in by_key}


def filled(cell: str) -> str:
    """Databases write an empty cell as NULL or the like."""
    return "" if len(cell) < 12 and is_missing(cell) else cell
