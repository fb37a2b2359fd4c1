"""A result as a row of output."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import product
from typing import Any, cast

from ..classifier.decisions import Details
from ..classifier.records import TUMOR_FIELDS, unread_record
from ..clauses.finder import CLAUSE_FIELDS
from ..errors import InputError
from ..io.header import column_key
from ..text.identifiers import without_ssns
from .predictor import Predictor, Result

_FINDINGS = ("score", float, None), ("disease", str, "")
_SPAN = {"start": int, "end": int, "text": str, "weight": float}


class RowLayout:
    """The columns that a pipeline's results fill. `fields` has each one's type, by name."""

    def __init__(
        self,
        predictor: Predictor,
        details: Details,
        *,
        cases: bool = False,
        keep: Sequence[str] = (),
    ) -> None:
        finders = [t.name for t in predictor.tasks if not predictor.decider(t.name).ranks_classes]
        if details.top and len(finders) == len(predictor.tasks):
            raise InputError("--top does not apply to a clause model.")
        source = {"report": str} if cases else {}
        # Each column's name and type, the task and entry that fill it, and its value on an error.
        self._columns: list[tuple[str, Any, str, str, Any]] = []
        for task in (task.name for task in predictor.tasks):
            entries: list[Any] = [("confidence", float, None), ("accepted", bool, False)]
            if details.top and task not in finders:
                entries.append(("top", {"label": str, "probability": float}, []))
            if details.evidence:
                entries.append(("evidence", _SPAN | source, []))
            self._columns.append((task, str, task, "label", ""))
            self._columns += [(f"{task}_{x}", kind, task, x, empty) for x, kind, empty in entries]
        for task in finders:
            name = "clauses" if len(finders) == 1 else f"{task}_clauses"
            self._columns.append((name, CLAUSE_FIELDS | source, task, "clauses", []))
        self.fields = {"id": str, **{name: kind for name, kind, *_ in self._columns}, "error": str}
        if len(self.fields) < len(self._columns) + 2:
            raise InputError(
                "A task has the name of another output column. Rename it and train again."
            )
        for task, (entry, kind, empty) in product(finders, _FINDINGS):
            if (name := entry if len(finders) == 1 else f"{task}_{entry}") not in self.fields:
                self._columns.append((name, kind, task, entry, empty))
                self.fields[name] = kind
        whole: dict[str, Any] = {}
        if predictor.tumor_reader:
            tumor = TUMOR_FIELDS | source
            whole = {"reportable": str, "accepted": bool, "reasons": [str], "tumors": tumor}
        # A user's task of the same name wins.
        self._whole = [name for name in whole if name not in self.fields]
        self.fields |= {name: whole[name] for name in self._whole}
        taken = {*map(column_key, self.fields), "model"}
        self._kept = {name: "input_" * (column_key(name) in taken) + name for name in keep}
        self.fields |= dict.fromkeys(self._kept.values(), str)
        self._model = {} if "model" in self.fields else {"model": predictor.fingerprint}
        self.fields |= dict.fromkeys(self._model, str)

    def row(self, result: Result) -> dict[str, Any]:
        row, decisions = {"id": result.report.id}, cast(dict[str, Any], result.decisions)
        for name, _, task, entry, empty in self._columns:
            row[name] = decisions[task].get(entry, empty) if task in decisions else empty
        if result.error:
            row["error"] = result.error
        whole: Any = result.decisions.record or unread_record()
        for name in self._whole:
            row[name] = whole[name]
        for name, column in self._kept.items():
            row[column] = without_ssns(result.report.cells[name])
        return row | self._model


def kept_columns(names: Iterable[str], allowed: Collection[str] | None = None) -> tuple[str, ...]:
    """The columns of --keep, each once. With `allowed`, they must be among those."""
    distinct = {column_key(name).replace(" ", "_"): name for name in names}
    if any(re.search(r"(?<![a-z])ssn|social", key) for key in distinct):
        raise InputError("--keep can't copy a Social Security number.")
    if allowed is None:
        return tuple(name for key, name in distinct.items() if key != "id")
    if distinct.keys() - set(allowed):
        raise InputError(f"In NAACCR XML, --keep can add only {' and '.join(allowed)}.")
    return tuple(distinct)
