"""A store's reports as a table to train on, or as the entries of a registry's file."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from ..classifier.decisions import Record
from ..corpus.labels import MARK
from ..corpus.reports import WEIGHT
from ..prediction.abstracts import Entry
from ..tumors.assembly import TASKS
from ..tumors.verdicts import NO, YES
from .forms import ASKED, Answer, Form
from .store import ACCEPTED, DROPPED, REVIEW, REVIEWED, WITH_CONTENT, WITHDRAWN, Store

_STATUSES = {ACCEPTED: "accepted", DROPPED: "screened_out", REVIEW: "waiting"}
# The reports of one stratum had the same chance of being reviewed.
_STRATUM = "report.model, route, reasons"


def table_fields(store: Store) -> dict[str, Any]:
    forms = [
        Form.saved(store, model)
        for (model,) in store.execute("SELECT fingerprint FROM model").fetchall()
    ]
    has_tumors = any(form.has_tumors for form in forms)
    tasks = [
        *TASKS * has_tumors,
        *(task for form in forms for task in (*form.coded, *form.choices)),
    ]
    fields: dict[str, Any] = dict.fromkeys(
        ["id", "patient", "laboratory", "collected", "status", *tasks], str
    )
    if has_tumors:
        fields |= {MARK: str, "tumors": dict.fromkeys(ASKED, str)}
    fields |= {WEIGHT: float, "reviewer": str, "reviewed_at": str}
    return fields | dict.fromkeys([*(f"model_{task}" for task in tasks), "model", "text"], str)


def table_rows(store: Store, since: str, tally: Counter[str]) -> Iterator[dict[str, Any]]:
    """Only a reviewed row has labels. What the model said is in the `model_` columns."""
    weights = _weights(store)
    for row, form, coded in _reports(store, since, tally):
        status = REVIEWED if row["state"] == REVIEWED else _STATUSES[row["route"]]
        tally[f"rows {status}"] += 1
        said = form.labels(form.proposal(coded))
        said |= {task: made["label"] for task, made in coded["decisions"].items()}
        values: dict[str, Any] = {f"model_{task}": label for task, label in said.items()}
        if status == REVIEWED:
            answer = json.loads(row["answer"])
            values |= form.labels(answer) | {
                "reviewer": row["reviewer"],
                "reviewed_at": row["time"],
            }
            values[WEIGHT] = weights[row["model"], row["route"], row["reasons"]]
            if form.has_tumors:
                values |= {MARK: YES if answer["tumors"] else NO, "tumors": answer["tumors"]}
        yield {
            "id": row["id"],
            "patient": coded["patient"],
            "laboratory": row["laboratory"],
            "collected": coded["cells"].get("collected", ""),
            "status": status,
            "model": row["model"],
            "text": row["text"],
        } | values


def entries(store: Store, since: str, tally: Counter[str]) -> Iterator[Entry]:
    """Those that a registrar has reviewed, or the model accepted.

    A patient with a change has all their reports, or a known tumour would seem a new one.
    """
    patient = "json_extract(coded, '$.patient_key')"
    changed = f"SELECT {patient} FROM {WITH_CONTENT} WHERE changed >= ?1"
    for row, form, coded in _reports(store, since, tally, f"OR {patient} IN ({changed})"):
        reviewed, record = row["state"] == REVIEWED, coded["record"]
        if not form.has_tumors or (row["route"] == REVIEW and not reviewed):
            tally["left waiting"] += form.has_tumors
            continue
        record = _reviewed_record(json.loads(row["answer"]), record) if reviewed else record
        tally["left unreportable"] += record["reportable"] == NO
        accepted = [
            name
            for task, names in form.coded.items()
            for name in names
            if not reviewed and coded["decisions"][task]["accepted"]
        ]
        yield Entry(
            *(row["id"], coded["patient"], coded["patient_key"], row["text"], coded["cells"]),
            *(record, accepted, row["model"], reviewed),
        )


def _reviewed_record(answer: Answer, proposed: Record | None) -> Record:
    start = next((tumor["start"] for tumor in (proposed["tumors"] if proposed else ())), 0)
    shared = {"reportable": YES, "start": start}
    tumors = [tumor | shared | {"site": tumor["subsite"][:3]} for tumor in answer["tumors"]]
    return {"reportable": YES if tumors else NO, "accepted": True, "reasons": [], "tumors": tumors}


def _reports(
    store: Store, since: str, tally: Counter[str], also: str = ""
) -> Iterator[tuple[Any, Form, Any]]:
    form = cache(partial(Form.saved, store))
    rows = store.execute(
        f"SELECT report.*, text, coded, answer, reviewer, time FROM {WITH_CONTENT} "
        "LEFT JOIN decision ON decision.number = decision "
        f"WHERE changed >= ?1 {also} ORDER BY report.number",
        [since],
    )
    for row in rows:
        if row["state"] == WITHDRAWN:
            tally["rows withdrawn"] += 1
        else:
            yield row, form(row["model"]), json.loads(row["coded"])


def _weights(store: Store) -> dict[tuple[str, ...], float]:
    """How many reports of its stratum each reviewed one stands for."""
    rows = store.execute(
        f"SELECT {_STRATUM}, count(*), sum(state = 'reviewed') FROM report "
        f"WHERE state != 'withdrawn' GROUP BY {_STRATUM}"
    )
    return {tuple(stratum): round(total / done, 3) for *stratum, total, done in rows if done}
