"""What a run has read, decided and left out, as counts and as a summary."""

from collections import Counter
from collections.abc import Iterable, Iterator

from ..tumors.screen import NO, REASONS
from .abstracts import ACCEPTED, NOT_ACCEPTED, REVIEWED
from .predictor import Result

_READING = {
    "messages": "HL7 messages",
    "resent": "  resent, and counted once",
    "replaced": "  replaced by a later version",
    "withdrawn": "  reports withdrawn, with no row",
    "files left out": "files left out",
}
_WRITING = {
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


def counted(results: Iterable[Result], tally: Counter[str]) -> Iterator[Result]:
    for result in results:
        record, decisions = result.decisions.record, result.decisions.values()
        tally["read"] += 1
        if result.error:
            tally["errors"] += 1
        elif record and record["reportable"] == NO:
            tally["not reportable"] += 1
        elif all(
            made.get("disease", "present") not in ("present", "suspected") for made in decisions
        ):
            tally["not flagged"] += 1
        elif record["accepted"] if record else all(made["accepted"] for made in decisions):
            tally["accepted"] += 1
        else:
            tally["for review"] += 1
            tally.update(f"reason {own}" for own in (record["reasons"] if record else ()))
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
