"""What a run has read, decided and left out, as counts and as a summary."""

from collections import Counter
from collections.abc import Iterable, Iterator

from ..clauses.casefinding import CNS_TUMOR
from ..tumors.verdicts import NO, REASONS
from .abstracts import ACCEPTED, NOT_ACCEPTED, REVIEWED
from .predictor import Result

_READING = {
    "messages": "HL7 messages",
    "resent": "  resent, and counted once",
    "replaced": "  replaced by a later version",
    "withdrawn": "  reports withdrawn, with no row",
    "withdrawn unseen": "  cancellations of a report that no message gave",
    "files left out": "files left out",
}
_WRITING = {
    "added": "added to the store",
    "corrected": "corrected",
    "recoded": "still waiting, and coded again by this model",
    "known": "in the store already",
    "rows reviewed": "reviewed reports",
    "rows accepted": "reports that the model accepted",
    "rows screened_out": "reports that the model screened out",
    "rows waiting": "reports that wait for review",
    "rows withdrawn": "withdrawn reports, left out",
    "left waiting": "reports that wait for review, left out",
    "left unreportable": "reports that are not reportable, left out",
    "patients": "patients written",
    "tumors": "tumours written",
    f"tumours {REVIEWED}": f"  reviewed ({REVIEWED})",
    f"tumours {ACCEPTED}": f"  accepted ({ACCEPTED})",
    f"tumours {NOT_ACCEPTED}": f"  not accepted ({NOT_ACCEPTED})",
    "reports with no tumour to write": "reports for review, with no tumour to write",
    "reports with no patient": "reports that name no patient, each written as a patient",
    "texts cut": "texts cut to fit",
    "identifiers too long": "identifiers too long for their item, and left out of it",
    "report numbers past the fifth": "report numbers past a tumour's fifth, in remarks alone",
    "dates not understood": "dates left out, as not of the form 2026-01-31",
}


def outcome_of(result: Result) -> str:
    record, decisions = result.decisions.record, result.decisions.values()
    if result.error:
        return "errors"
    if record:
        return (
            "not reportable"
            if record["reportable"] == NO
            else "accepted"
            if record["accepted"]
            else "for review"
        )
    # A benign tumour of the brain is no cancer, but US registries report it.
    unflagged = (made.get("clauses") == [] and made["disease"] != CNS_TUMOR for made in decisions)
    if all(unflagged) and not result.report.doubts:
        return "not flagged"
    return "accepted" if all(made["accepted"] for made in decisions) else "for review"


def counted(results: Iterable[Result], tally: Counter[str]) -> Iterator[Result]:
    for result in results:
        tally["read"] += 1
        tally[outcome := outcome_of(result)] += 1
        if outcome == "for review" and result.decisions.record:
            tally.update(f"reason {own}" for own in result.decisions.record["reasons"])
        yield result


def summary(tally: Counter[str], unit: str = "reports") -> str:
    rows = [(tally[key], name) for key, name in _READING.items() if tally[key]]
    if "read" in tally:
        dropped = "not flagged" if tally["not flagged"] else "not reportable"
        rows += [(tally["read"], f"{unit} read")]
        rows += [(tally[key], f"  {key}") for key in (dropped, "accepted", "for review")]
        rows += [(count, f"    {own}") for own in REASONS if (count := tally[f"reason {own}"])]
        rows += [(tally["errors"], "  errors")]
    rows += [(tally[key], name) for key, name in _WRITING.items() if tally[key]]
    return "\n".join(f"{count:>10,}  {name}" for count, name in rows)
