"""Coding reports and adding them to a store."""

import hashlib
import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from ..batches import batched
from ..classifier.decisions import Details
from ..corpus.reports import MAX_CHARACTERS, Report
from ..io.header import as_text
from ..io.hl7.accessions import has_two_patients
from ..io.hl7.observations import Section
from ..io.hl7.orders import Order, Patient
from ..prediction.abstracts import iso_date
from ..prediction.cases import case_key
from ..prediction.predictor import Predictor, Result
from ..prediction.tally import counted, outcome_of
from ..text.identifiers import has_ssn, without_ssns
from .forms import Form
from .store import ACCEPTED, CLOSED, DROPPED, OPEN, REVIEW, WITH_CONTENT, WITHDRAWN, Store, now

# An audited report has the same reason as one that is only under its threshold, so it doesn't show.
ROUTINE, CORRECTED = "routine_check", "corrected"
_THRESHOLD_REASONS = {"low_confidence", "uncalibrated"}
_ROUTES = {"accepted": ACCEPTED, "not reportable": DROPPED, "not flagged": DROPPED}
_DETAILS = Details(top=5, evidence=True)
_BATCH = 200


class Queue:
    """One run. `tally` counts what it has added, and what it had already."""

    def __init__(
        self, store: Store, predictor: Predictor, audit: float, tally: Counter[str]
    ) -> None:
        self.store, self.predictor, self.audit, self.tally = store, predictor, audit, tally
        self.model, self._secret = predictor.fingerprint, store.setting("secret")
        self._new_versions: list[tuple[str, str]] = []
        self._of_two_patients: set[str] = set()
        with store.writing():
            form = json.dumps(Form.of(predictor)._asdict())
            store.execute("INSERT OR IGNORE INTO model VALUES (?, ?)", (self.model, form))
            self._run = int(store.setting("run")) + 1
            store.set("run", self._run)
            store.set("model", self.model)

    def earlier(self, accession: str, versions: Sequence[Order]) -> list[Order]:
        """The other HL7 versions that the store has of an accession. It will keep these too."""
        query = "SELECT sent FROM message WHERE accession = ?"
        kept = {sent for (sent,) in self.store.execute(query, [as_text(accession)])}
        sent = {_as_json(order) for order in versions if not order.problem}
        self._new_versions += [(as_text(accession), own) for own in sorted(sent - kept)]
        others = list(map(_as_order, sorted(kept - sent)))
        if len(kept | sent) > 1 and has_two_patients([*versions, *others]):
            self._of_two_patients.add(as_text(f"{accession}\n"))
        return others

    def add(self, reports: Iterable[Report]) -> None:
        withdrawn: list[Report] = []

        def standing() -> Iterator[Report]:
            for report in reports:
                if report.is_withdrawn:
                    withdrawn.append(report)
                else:
                    report.content = without_ssns(report.text)
                    yield report

        results = counted(self.predictor.predict(standing(), _DETAILS), self.tally)
        # The last, empty batch is for a feed that ends in cancellations.
        for batch in chain(batched(results, _BATCH), [list[Result]()]):
            with self.store.writing():
                self.store.executemany("INSERT INTO message VALUES (?, ?)", self._new_versions)
                for report in withdrawn:
                    self._withdraw(report)
                for result in batch:
                    self._add(result)
            self._new_versions.clear()
            withdrawn.clear()

    def _key(self, report: Report, digest: str) -> str:
        """Where two patients have one accession, the later one's key has the patient too."""
        if (key := _key(report, digest)) not in self._of_two_patients:
            return key
        coded = self.store.value(f"SELECT coded FROM {WITH_CONTENT} WHERE key = ?", key)
        patient = self._about(report)["patient_key"]
        is_first = not coded or json.loads(coded)["patient_key"] == patient
        return key if is_first else as_text(f"{key}{patient}")

    def _about(self, report: Report) -> dict[str, Any]:
        """Whose it is. A patient who is known by an SSN gets a name that this store alone gives."""
        patient, key = report.group or "", case_key(report)
        if has_ssn(patient):
            patient = key = f"P{_digest(f'{self._secret}{key}')[:12]}"
        cells = {name: without_ssns(value) for name, value in report.cells.items() if value}
        return {"cells": cells, "patient": patient, "patient_key": key}

    def _withdraw(self, report: Report) -> None:
        row = self.store.one(
            "SELECT number, state FROM report WHERE key = ?", self._key(report, "")
        )
        if row and row["state"] != WITHDRAWN:
            self.store.change(row["number"], state=WITHDRAWN)

    def _add(self, result: Result) -> None:
        report, store = result.report, self.store
        text = as_text(report.text[: MAX_CHARACTERS + 1])
        digest = _digest(text) + _digest(f"{report.doubts}{result.error}")
        key, row = self._find(
            self._key(report, digest if result.error or not report.has_id else ""), digest
        )
        if row is None:
            self.tally["added"] += 1
            values: dict[str, Any] = self._routing(result, key) | {
                "version": 0,
                "content": 0,
                "changed": now(),
            }
            number = store.insert("report", key=key, id=as_text(report.id), run=self._run, **values)
            content = self._keep(result, number, text, digest)
            store.execute("UPDATE report SET content = ? WHERE number = ?", (content, number))
            store.list_reasons(number)
            return
        number = row["number"]
        values = {}
        store.execute("UPDATE report SET run = ? WHERE number = ?", (self._run, number))
        if self._is_changed(row, digest, is_feed=bool(report.scope)):
            self.tally["corrected"] += 1
            values = self._routing(result, key) | {"decision": None, "agrees": None}
            # What a registrar has decided, or a model let go, no longer holds.
            lets_go = values["state"] != OPEN and "preliminary" not in row["reasons"]
            if row["state"] != OPEN or CORRECTED in row["reasons"] or lets_go:
                own = values["reasons"].removesuffix(ROUTINE)
                values |= {
                    "state": OPEN,
                    "route": REVIEW,
                    "audited": False,
                    "reasons": f"{CORRECTED} {own}".strip(),
                }
        elif _awaits_a_better_model(row, digest) and row["model"] != self.model:
            self.tally["recoded"] += 1
            values = self._routing(result, key)
        else:
            self.tally["corrected" if self._correct_patient(row, report) else "known"] += 1
        if values:
            store.change(number, content=self._keep(result, number, text, digest), **values)

    def _correct_patient(self, row: sqlite3.Row, report: Report) -> bool:
        """Take a new patient or date for a known text. Its codes and its review still hold."""
        query = "SELECT * FROM content WHERE report = ? ORDER BY number"
        contents, about = self.store.execute(query, [row["number"]]).fetchall(), self._about(report)
        coded = json.loads(contents[-1]["coded"])
        # An older table may be queued again. A feed's versions have settled what stands.
        for known in [coded] if report.scope else (json.loads(own["coded"]) for own in contents):
            same_patient = about["patient"] in ("", known["patient"])
            if same_patient and about["cells"].items() <= known["cells"].items():
                return False
        coded |= (about if about["patient"] else {}) | {"cells": coded["cells"] | about["cells"]}
        values = dict(contents[-1]) | {"number": None, "coded": json.dumps(coded), "queued": now()}
        month = iso_date(coded["cells"].get("collected", ""))[:7] or row["month"]
        self.store.change(
            row["number"], content=self.store.insert("content", **values), month=month
        )
        return True

    def _find(self, key: str, digest: str) -> tuple[str, sqlite3.Row | None]:
        """Two texts with one id are two reports within a run, and else a correction."""
        query = f"SELECT report.*, digest FROM {WITH_CONTENT} WHERE key = ?"
        if own := self.store.one(query, f"{key}\n{digest}"):
            return own["key"], own
        row = self.store.one(query, key)
        if row and row["run"] == self._run and not self._has_had(row["number"], digest):
            return f"{key}\n{digest}", None
        return key, row

    def _has_had(self, number: int, digest: str) -> bool:
        return bool(
            self.store.one("SELECT 1 FROM content WHERE report = ? AND digest = ?", number, digest)
        )

    def _is_changed(self, row: sqlite3.Row, digest: str, *, is_feed: bool) -> bool:
        """An older table may be queued again. A feed's versions have settled which text stands."""
        if is_feed and (row["state"] == WITHDRAWN or row["digest"][:16] != digest[:16]):
            return True
        return not self._has_had(row["number"], digest)

    def _routing(self, result: Result, key: str) -> dict[str, Any]:
        route, record, cells = (
            _ROUTES.get(outcome_of(result), REVIEW),
            result.decisions.record,
            result.report.cells,
        )
        draw = int(_digest(f"{self._secret}{self.model}{key}"), 16) / 16**16
        reasons = record["reasons"] if record else result.report.doubts
        reasons = (
            ["unread"] if result.error else [r for r in reasons if r not in _THRESHOLD_REASONS]
        )
        shown = reasons if route == REVIEW and reasons else [ROUTINE]
        return {
            "laboratory": as_text(cells.get("laboratory", "").strip()),
            "month": (iso_date(cells.get("collected", "")) or now())[:7],
            "route": route,
            "state": OPEN if route == REVIEW or draw < self.audit else CLOSED,
            "audited": route != REVIEW and draw < self.audit,
            "reasons": " ".join(shown),
            "position": draw,
            "model": self.model,
        }

    def _keep(self, result: Result, number: int, text: str, digest: str) -> int:
        report, decisions, error = result
        coded = {"decisions": decisions, "record": decisions.record, "error": error}
        coded |= self._about(report)
        values = {"digest": digest, "model": self.model, "queued": now(), "text": text}
        return self.store.insert("content", report=number, coded=json.dumps(coded), **values)


def _awaits_a_better_model(row: sqlite3.Row, digest: str) -> bool:
    waits = (row["state"], row["route"], row["digest"]) == (OPEN, REVIEW, digest)
    return waits and CORRECTED not in row["reasons"]


def _key(report: Report, digest: str) -> str:
    """A row's number is no id: the next file has the same ones. Such a report goes by its text."""
    laboratory = report.cells.get("laboratory_id") or report.cells.get("laboratory", "")
    name = report.id if report.has_id else without_ssns(report.group or "")
    return as_text("\n".join([laboratory.strip(), name, digest]).casefold())


def _digest(text: str) -> str:
    return hashlib.blake2b(as_text(text).encode(), digest_size=8).hexdigest()


def _as_json(order: Order) -> str:
    return json.dumps(order._asdict() | {"patient": order.patient._asdict()})


def _as_order(saved: str) -> Order:
    values = json.loads(saved)
    values["patient"] = Patient(**values["patient"] | {"ssns": ()})
    values["sections"] = tuple(map(Section._make, values["sections"]))
    return Order(**values | {"struck": tuple(values["struck"])})
