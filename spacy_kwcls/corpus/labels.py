"""Labels as people type them, to classes."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache

from ..icdo.codes import MORPHOLOGY, SUBSITE, icdo_code, icdo_level, mostly_codes, parent_code
from ..io.header import column_key

_WHOLE_NUMBER = re.compile(r"(\d+)\.0+")
_CELL_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])", re.IGNORECASE)
# The class of a row that has no codes, and is marked as not reportable.
NOT_REPORTABLE = "not reportable"
# The column that says so.
MARK = "reportable"
_DENIALS = {"no", "n", "false", "0", NOT_REPORTABLE}
_MISSING = {"", "na", "n/a", "nan", "null", "\\n", "."}


def is_missing(label: str) -> bool:
    return label.strip().casefold() in _MISSING or bool(_CELL_ERROR.fullmatch(label.strip()))


def _plain(label: str) -> str:
    label = " ".join(label.split())
    number = _WHOLE_NUMBER.fullmatch(label)
    return number[1] if number else label


@lru_cache(maxsize=65_536)
def label_key(label: str) -> str:
    """Labels with the same key are one class."""
    return icdo_code(label) or _plain(label).casefold()


def count_classes(labels: Iterable[str]) -> dict[str, int]:
    """Each class's name and count, in order of name.

    Where most classes are ICD-O codes, these take their standard form. Any other class takes its
    commonest spelling, so that a column of postcodes is not rewritten as morphology.
    """
    spellings: dict[str, Counter[str]] = {}
    for label, count in sorted(Counter(labels).items()):
        spellings.setdefault(label_key(label), Counter())[_plain(label)] += count
    coded = mostly_codes(spellings)
    classes = {
        (coded and icdo_code(key)) or seen.most_common(1)[0][0]: seen.total()
        for key, seen in spellings.items()
    }
    return dict(sorted(classes.items()))


def doubtful_labels(classes: Collection[str]) -> list[str]:
    """In a column of ICD-O codes, what may be one class under two names, and why."""
    if not mostly_codes(classes):
        return []
    levels = {label: icdo_level(label) for label in classes}
    doubts = []
    for level, detail in ((SUBSITE, "a subsite"), (MORPHOLOGY, "a behaviour")):
        full = {parent_code(label): label for label in levels if levels[label] == level}
        if bare := [label for label in levels if label in full]:
            doubts.append(
                f"{_listed(bare)} also occur with {detail}, as in {full[bare[0]]}, and are kept as "
                "classes of their own. Write every label in one form if they are not"
            )
    if others := [label for label in levels if not levels[label] and label != NOT_REPORTABLE]:
        doubts.append(
            f"{_listed(others)} are not ICD-O codes as the other labels are, and are kept as "
            "classes of their own. A spreadsheet may have made dates or numbers of them"
        )
    return doubts


def _listed(labels: list[str]) -> str:
    return f"labels {', '.join(map(repr, labels[:8]))}{' and more' * (len(labels) > 8)}"


def labels_in(cells: Mapping[str, str], tasks: Sequence[str]) -> dict[str, str]:
    """Those of a table's row."""
    labels = {task: cells[task] for task in tasks if not is_missing(cells.get(task, ""))}
    marked = label_key(cells.get(MARK, "")) in _DENIALS and MARK not in map(column_key, tasks)
    if marked and not any(map(icdo_code, labels.values())):
        return {task: labels.get(task, NOT_REPORTABLE) for task in tasks if task in cells}
    return labels
