"""Choosing each class's keywords: a user's file, then the terminology, then NPMI."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..corpus.labels import label_key
from ..errors import InputError
from ..icdo.codes import icdo_code
from ..io.header import column_key
from ..io.tables import read_table
from ..io.writers import as_typed
from ..terms.linking import link_names
from ..terms.names import FILLER
from ..terms.records import concept_identifier
from ..terms.terminology import Terminology
from ..text.words import split_words

logger = logging.getLogger(__name__)

SOURCES = ("auto", "cui", "npmi", "none")


class Keyword(NamedTuple):
    phrase: str
    source: str
    cui: str | None = None


Keywords = dict[str, list[Keyword]]


def check_source(source: str, terminology: Terminology | None) -> None:
    if source == "cui" and terminology is None:
        raise InputError("CUI keywords need a terminology. Give --terms, from `kwcls terms`.")
    if source not in SOURCES and not Path(source).is_file():
        raise InputError(f"--keywords {source} is not cui, npmi, none or a file that exists.")


def choose_keywords(
    task: str,
    labels: Sequence[str],
    *,
    source: str,
    own: Keywords,
    terminology: Terminology | None,
    by_npmi: Callable[[], Mapping[int, list[str]]],
    mend_spelling: bool = False,
) -> list[list[Keyword]]:
    """Each class's keywords, from the first source that knows the class."""
    if source == "none":
        return [[] for _ in labels]
    chosen = dict(own)
    _say(task, "your file", list(own), name_them=False)
    if terminology and source != "npmi":
        named = terminology_keywords(
            terminology, [x for x in labels if x not in chosen], mend_spelling
        )
        _say(task, "the terminology", list(named), name_them=False)
        chosen |= named
    if rest := [label for label in labels if label not in chosen]:
        _say(task, "NPMI", rest, name_them=bool(chosen))
        mined = by_npmi()
        for index, label in enumerate(labels):
            chosen.setdefault(label, [Keyword(phrase, "npmi") for phrase in mined.get(index, [])])
    _say(task, "nowhere", [label for label in labels if not chosen[label]], name_them=True)
    return [chosen[label] for label in labels]


def terminology_keywords(
    terminology: Terminology, labels: Sequence[str], mend_spelling: bool = False
) -> Keywords:
    """The names of each label that is an ICD-O code, a CUI or itself the name of a concept."""
    named = [label for label in labels if not (icdo_code(label) or concept_identifier(label))]
    concepts = dict(zip(named, link_names(terminology, named, mend_spelling), strict=True))
    keywords = {}
    for label in labels:
        if concept := concepts.get(label):
            names = terminology.names_of_concept(concept.id)
        elif concept_identifier(label):
            names = terminology.names_of_concept(label)
        else:
            names = terminology.names_of_code(label)
        if names:
            keywords[label] = _distinct(Keyword(FILLER.sub("", n), "cui", cui) for n, cui in names)
    return keywords


def read_keyword_file(path: Path, tasks: Mapping[str, Sequence[str]]) -> dict[str, Keywords]:
    """Keywords by task and class, from a table with `label`, `keyword` and perhaps `task`."""
    classes = {(task, label_key(label)): label for task in tasks for label in tasks[task]}
    found: dict[str, Keywords] = {task: {} for task in tasks}
    others = set()
    for number, cells in read_table(path, ["label", "keyword"], ["task"]):
        place, key = f"{path}, row {number}", label_key(as_typed(cells["label"]))
        wanted = column_key(cells.get("task"))
        candidates = [task for task in tasks if wanted in ("", column_key(task))]
        if not candidates:
            others.add(cells["task"][:60])
            continue
        owners = [task for task in candidates if (task, key) in classes]
        if not owners:
            raise InputError(
                f"{place}: no training report has the class {cells['label'][:60]!r}. "
                "Correct the label or remove the row."
            )
        if len(owners) > 1:
            raise InputError(
                f"{place}: {' and '.join(owners)} share this label. Add a task column."
            )
        keywords = found[owners[0]].setdefault(classes[owners[0], key], [])
        keywords.append(Keyword(cells["keyword"], "user"))
    if not any(found.values()):
        raise InputError(f"{path} has no keywords for {' or '.join(tasks)}.")
    if others:
        logger.warning("%s: left out the rows of other tasks: %s.", path, ", ".join(sorted(others)))
    return {task: {label: _distinct(k) for label, k in own.items()} for task, own in found.items()}


def _distinct(keywords: Iterable[Keyword]) -> list[Keyword]:
    """Keywords as the network reads them, each once."""
    distinct: dict[str, Keyword] = {}
    for keyword in keywords:
        phrase = " ".join(split_words(keyword.phrase))
        if phrase and not (phrase in distinct and distinct[phrase].cui):
            distinct[phrase] = keyword._replace(phrase=phrase)
    return list(distinct.values())


def _say(task: str, origin: str, labels: list[str], *, name_them: bool) -> None:
    """Classes that fall short are named in a warning."""
    message = f"{task}: keywords from {origin} for {len(labels)} of the classes"
    if labels and name_them:
        logger.warning("%s: %s%s", message, ", ".join(labels[:50]), ", ..." * (len(labels) > 50))
    elif labels:
        logger.info("%s", message)
