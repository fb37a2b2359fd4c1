"""What a reviewer does to the store: listing, deciding, skipping and undoing."""

import json
import sqlite3
from collections.abc import Collection
from typing import Any

from .forms import Answer, Form
from .store import OPEN, REVIEWED, WITH_CONTENT, WITHDRAWN, Store, now

PAGE = 50
DECIDE, SKIP, UNDO = "decide", "skip", "undo"
_LISTED = "SELECT report.number, id, laboratory, month, state, reasons FROM"


class ConflictError(Exception):
    """The report has changed since the reviewer saw it."""


def reason_counts(store: Store) -> dict[str, int]:
    return dict(
        store.execute("SELECT reason, count(*) FROM waiting GROUP BY reason ORDER BY 2 DESC")
    )


def waiting_count(store: Store) -> int:
    return store.value("SELECT count(*) FROM report WHERE state = ?", OPEN)


def listed(store: Store, reason: str, search: str, page: int = 0, size: int = PAGE) -> list[Any]:
    """The open reports in order. A search is of all reports, by any part of their id."""
    values: list[object]
    if search:
        pattern = "%{}%".format(search.replace("!", "!!").replace("%", "!%").replace("_", "!_"))
        found = "SELECT number FROM report WHERE id LIKE ? ESCAPE '!' ORDER BY id"
        values, order = [pattern], "id"
    elif reason:
        found = "SELECT report FROM waiting WHERE reason = ? ORDER BY position"
        values, order = [reason], "position"
    else:
        found = "SELECT number FROM report WHERE state = ? ORDER BY position"
        values, order = [OPEN], "position"
    query = f"{_LISTED} report WHERE number IN ({found} LIMIT ? OFFSET ?) ORDER BY {order}"
    return store.execute(query, [*values, size, page * PAGE]).fetchall()


def next_report(store: Store, reason: str, taken: Collection[int]) -> int | None:
    """The first that nobody else has open, if there is one."""
    numbers = [row["number"] for row in listed(store, reason, "", size=len(taken) + 1)]
    return next((number for number in numbers if number not in taken), next(iter(numbers), None))


def report_of(store: Store, number: int) -> sqlite3.Row | None:
    return store.one(
        f"SELECT report.*, text, coded, answer FROM {WITH_CONTENT} "
        "LEFT JOIN decision ON decision.number = decision WHERE report.number = ?",
        number,
    )


def history(store: Store, number: int) -> list[sqlite3.Row]:
    return store.execute(
        "SELECT * FROM decision WHERE report = ? ORDER BY number DESC", [number]
    ).fetchall()


def decide(store: Store, number: int, version: int, answer: Answer, reviewer: str) -> None:
    with store.writing():
        report = _unchanged(store, number, version)
        _stand(store, report, _log(store, report, DECIDE, reviewer, answer=json.dumps(answer)))


def skip(store: Store, number: int, version: int, reviewer: str) -> None:
    with store.writing():
        report = _unchanged(store, number, version)
        if report["state"] == OPEN:
            _log(store, report, SKIP, reviewer)
            store.change(number, position=report["position"] + 1)


def undo(store: Store, reviewer: str) -> int:
    """Take back the reviewer's last action that still stands, and return its report's number.

    One that another reviewer or a correction has overtaken is passed over.
    """
    standing = "action != 'undo' AND NOT EXISTS (SELECT 1 FROM decision WHERE undoes = own.number)"
    last = f"SELECT * FROM decision AS own WHERE {standing} AND {{}} ORDER BY number DESC"
    with store.writing():
        refusal = "There is nothing to undo."
        for action in store.execute(last.format("reviewer = ?"), [reviewer]):
            number = action["report"]
            report, latest = report_of(store, number), store.one(last.format("report = ?"), number)
            assert report is not None
            same = (latest["number"], report["content"]) == (action["number"], action["content"])
            if same and report["state"] != WITHDRAWN:
                break
            refusal = f"Report {report['id']} has changed since, so that can't be undone."
        else:
            raise ConflictError(refusal)
        _log(store, report, UNDO, reviewer, undoes=action["number"])
        if action["action"] == SKIP:
            store.change(number, position=report["position"] - 1)
        else:
            of_content = "report = ? AND content = ? AND action = 'decide'"
            _stand(store, report, store.value(last.format(of_content), number, report["content"]))
    return number


def _unchanged(store: Store, number: int, version: int) -> sqlite3.Row:
    report = report_of(store, number)
    if report is None or report["state"] == WITHDRAWN:
        raise ConflictError("This report has been withdrawn.")
    if report["version"] != version:
        last = next(iter(history(store, number)), None)
        cause = (
            f"by {last['reviewer']}"
            if last and last["content"] == report["content"]
            else "by a new version"
        )
        raise ConflictError(f"Not saved: this report was changed {cause}. Reload to see it.")
    return report


def _log(store: Store, report: sqlite3.Row, action: str, reviewer: str, **values: object) -> int:
    place = {"report": report["number"], "content": report["content"], "model": report["model"]}
    return store.insert("decision", action=action, reviewer=reviewer, time=now(), **place, **values)


def _stand(store: Store, report: sqlite3.Row, decision: int | None) -> None:
    """Make that decision the report's. With none, the report is open again."""
    agrees = None
    if decision is not None:
        answer = json.loads(store.value("SELECT answer FROM decision WHERE number = ?", decision))
        agrees = Form.saved(store, report["model"]).agrees(
            report["route"], json.loads(report["coded"]), answer
        )
    store.change(
        report["number"], state=REVIEWED if decision else OPEN, decision=decision, agrees=agrees
    )
