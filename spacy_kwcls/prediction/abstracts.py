"""From coded reports to a registry's records: patients, each with their distinct tumours."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from functools import cache
from typing import Any, NamedTuple

from ..classifier.decisions import Record
from ..classifier.task import Task
from ..icdo.codes import HISTOLOGY, MORPHOLOGY, SITE, SUBSITE
from ..icdo.ranges import subsite_code
from ..io.grouping import grouped
from ..io.naaccr import Items, Patient, item_lengths
from ..io.wordlists import packaged
from ..terms.pathology import SITES, site_names
from ..text.identifiers import has_ssn
from ..tumors.primaries import group_primaries, merged
from ..tumors.verdicts import NO, REASONS
from .cases import case_key
from .predictor import Predictor, Result

# The input's columns that a record takes, if it has them.
REGISTRY_COLUMNS = "laboratory", "laboratory_id", "collected", "birth_date", "sex", "confirmation"
NAMES = {"last_name": "nameLast", "first_name": "nameFirst"}
CODES = "subsite", "histology", "behavior", "laterality"
# The values of `abstractedBy`.
REVIEWED, ACCEPTED, NOT_ACCEPTED = "KWR", "KWA", "KWN"

_COVERED = {SITE: ["site"], SUBSITE: ["subsite"], HISTOLOGY: ["histology"], MORPHOLOGY: CODES[1:3]}
_SEXES = {"m": "1", "male": "1", "1": "1", "f": "2", "female": "2", "2": "2"}
_DATE = re.compile(r"((?:18|19|20)\d\d)(?:[-/]?(\d\d)(?:[-/]?(\d\d)(?:[ T\d].*)?)?)?")
_REPORT_SLOTS = 5


class Entry(NamedTuple):
    """One report."""

    id: str
    patient: str
    key: str | None
    """The same for the reports of one patient."""
    text: str
    cells: Mapping[str, str]
    record: Record
    accepted: Sequence[str]
    """The codes of its first tumour that are accepted."""
    model: str
    reviewed: bool = False


def codes_of(task: Task) -> Sequence[str]:
    """The codes of a tumour that a task gives, or else its name."""
    return _COVERED.get(task.level or "", [task.name])


def entry_of(result: Result, predictor: Predictor) -> Entry:
    report, decisions, _ = result
    assert decisions.record is not None
    accepted = [
        name
        for task in predictor.tasks
        if decisions[task.name]["accepted"]
        for name in codes_of(task)
    ]
    patient = "" if not report.group or has_ssn(report.group) else report.group
    return Entry(
        *(report.id, patient, case_key(report), report.text, report.cells),
        *(decisions.record, accepted, predictor.fingerprint),
    )


def patients_of(entries: Iterable[Entry], tally: Counter[str]) -> Iterator[Patient]:
    """Those with a tumour that may be reportable. `tally` counts what is left out."""

    def with_tumors() -> Iterator[tuple[str | None, Entry]]:
        for entry in entries:
            verdict, tumors = entry.record["reportable"], entry.record["tumors"]
            if verdict != NO and any(tumor["reportable"] != NO for tumor in tumors):
                tally["reports with no patient"] += not entry.key
                yield entry.key, entry
            else:
                tally["reports with no tumour to write"] += verdict != NO

    for own in grouped(with_tumors()):
        own.sort(key=lambda entry: (iso_date(entry.cells.get("collected", "")) or "9", entry.id))
        tumors = [
            tumor | {"entry": entry, "first": not i}
            for entry in own
            for i, tumor in enumerate(entry.record["tumors"])
            if tumor["reportable"] != NO
        ]
        yield _patient(own, tally), [_tumor(same, tally) for same in group_primaries(tumors)]


def _patient(entries: Sequence[Entry], tally: Counter[str]) -> Items:
    cells = {name: value for entry in entries for name, value in entry.cells.items() if value}
    born = iso_date(cells.get("birth_date", ""))
    tally["dates not understood"] += "birth_date" in cells and not born
    items = {item: cells.get(column, "") for column, item in NAMES.items()}
    sex = _SEXES.get(cells.get("sex", "").strip().lower(), "9")
    return items | {"dateOfBirth": born.replace("-", ""), "sexAssignedAtBirth": sex}


def _tumor(same: Sequence[Mapping[str, Any]], tally: Counter[str]) -> Items:
    # A registrar's codes are not mixed with a model's.
    tumor = merged([own for own in same if own["entry"].reviewed] or same)
    lead: Entry = tumor["entry"]
    entries = list({id(own["entry"]): own["entry"] for own in same}.values())
    dates = [iso_date(entry.cells.get("collected", "")) for entry in entries]
    tally["dates not understood"] += sum(
        bool(entry.cells.get("collected")) and not own
        for entry, own in zip(entries, dates, strict=True)
    )
    tally["report numbers past the fifth"] += len(entries[_REPORT_SLOTS:])
    status, remarks = _status(tumor, same)
    tally[f"tumours {status}"] += 1
    remarks += [f"Grade as stated: {tumor['grade']}."] * (tumor["grade"] not in ("", "9"))
    # US rules may count as two what IARC's count as one, so a registrar must see what was merged.
    parts = {
        (own["subsite"], iso_date(own["entry"].cells.get("collected", ""))[:4]) for own in same
    }
    merged_from = ", ".join(" of ".join(filter(None, part)) for part in sorted(parts))
    remarks += [f"Merged by IARC's rules: {merged_from}."] * (len(parts) > 1)
    remarks += [f"Patient: {lead.patient}."] * (
        len(lead.patient) > item_lengths()["medicalRecordNumber"]
    )
    remarks.append(f"Reports: {', '.join(entry.id for entry in entries)}. Model {lead.model}.")
    confirmations = (entry.cells.get("confirmation", "") for entry in entries)
    items = {
        "medicalRecordNumber": lead.patient,
        "dateOfDiagnosis": min(filter(None, dates), default="").replace("-", ""),
        "primarySite": (tumor["subsite"] or unspecified_subsites().get(tumor["site"], "")).replace(
            ".", ""
        ),
        "laterality": _digits(tumor["laterality"]),
        "histologicTypeIcdO3": _digits(tumor["histology"]),
        "behaviorCodeIcdO3": _digits(tumor["behavior"]).replace("6", "3").replace("9", "3"),
        "diagnosticConfirmation": min(
            (own for own in confirmations if own in ("1", "2")), default=""
        ),
        "typeOfReportingSource": "3",
        "abstractedBy": status,
    }
    for slot, entry, collected in zip(range(1, _REPORT_SLOTS + 1), entries, dates, strict=False):
        items[f"pathReportNumber{slot}"], items[f"pathDateSpecCollect{slot}"] = entry.id, collected
        items[f"pathReportingFacId{slot}"] = entry.cells.get("laboratory_id") or entry.cells.get(
            "laboratory", ""
        )
    text = _passage(lead.text, tumor["start"])
    tally["texts cut"] += len(text) < len(lead.text)
    return items | {"textDxProcPath": text, "textRemarks": " ".join(remarks)}


def _status(tumor: Mapping[str, Any], same: Sequence[Mapping[str, Any]]) -> tuple[str, list[str]]:
    if tumor["entry"].reviewed:
        return REVIEWED, ["REVIEWED by a registrar."]
    reasons = {reason for own in same for reason in own["entry"].record["reasons"]}
    agreed = [
        name
        for name in ("site", *CODES)
        if all(
            own["first"] and name in own["entry"].accepted and own[name] == tumor[name]
            for own in same
        )
    ]
    differ = any(
        own[name] != tumor[name] for own in same for name in CODES if name in own["entry"].accepted
    )
    why = [*sorted(reasons, key=REASONS.index), *["reports_differ"] * differ]
    others = [name for name in CODES if name not in agreed]
    remarks = [f"NOT ACCEPTED, for review: {', '.join(why)}." if why else "ACCEPTED by the model."]
    remarks += [f"Accepted codes: {', '.join(agreed)}."] * bool(agreed)
    remarks += [f"Codes not accepted: {', '.join(others)}."] * bool(others)
    return NOT_ACCEPTED if why else ACCEPTED, remarks


def _passage(text: str, start: int) -> str:
    """As much as fits, from a little before the diagnosis."""
    length = item_lengths()["textDxProcPath"]
    first = max(min(start - length // 4, len(text) - length), 0)
    return text[first : first + length]


def _digits(code: str) -> str:
    return code if code.isascii() and code.isdigit() else ""


def iso_date(written: str) -> str:
    """Only with the year first: 01/02/2026 may be in January or in February."""
    if not (match := _DATE.fullmatch(written.strip())):
        return ""
    try:
        date(*(int(part or 1) for part in match.groups()))
    except ValueError:
        return ""
    return "-".join(filter(None, match.groups()))


@cache
def unspecified_subsites() -> dict[str, str]:
    """Each site's code where the subsite is not known."""
    sites = (s.subsite for s in site_names(packaged(SITES)[SITES]) if s.subsite >= 0)
    return {code[:3]: code for code in map(subsite_code, reversed(list(sites)))}
