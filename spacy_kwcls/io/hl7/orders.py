"""What an ORU^R01 message says: for each order in it, whose it is and what was reported."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from ...text.identifiers import SSN, digits_of, has_ssn, without_ssns
from ..pdf import PdfReader
from .observations import ADDENDUM, Section, codes, read_content
from .syntax import DamagedError, Message, field

PRELIMINARY, FINAL, CORRECTED, CANCELLED = range(4)
_STATUSES = dict.fromkeys("PRAISO", PRELIMINARY) | {"C": CORRECTED, "X": CANCELLED, "D": CANCELLED}
_TIME = re.compile(r"(\d{4,14})(?:\.\d+)?([+-]\d{4})?")


class Patient(NamedTuple):
    patient: str = ""
    issuer: str = ""
    """Who gave that number."""
    last_name: str = ""
    first_name: str = ""
    birth_date: str = ""
    sex: str = ""
    is_record_number: bool = False
    ssns: tuple[str, ...] = ()
    """To blank out of the text. An `Order`'s patient has none."""


class Order(NamedTuple):
    """One version of one report of an accession."""

    accession: str
    laboratory: str
    laboratory_id: str
    patient: Patient
    collected: str = ""
    report_type: str = ""
    status: int = FINAL
    time: str = ""
    """When its status last changed, or else when it was sent. It sorts as text."""
    is_dated: bool = False
    """Whether that is the first of these."""
    sections: tuple[Section, ...] = ()
    struck: tuple[str, ...] = ()
    is_partial: bool = False
    problem: str | None = None
    sent: str = ""
    """When its message was sent, which orders versions of the same `time`."""

    @property
    def is_addendum(self) -> bool:
        typed = codes().get(self.report_type, {}).get("role") == ADDENDUM
        return typed or (bool(self.sections) and all(s.role == ADDENDUM for s in self.sections))


def read_orders(message: Message, pdfs: PdfReader, gives_statuses: set[str]) -> list[Order]:
    """`gives_statuses` has the laboratories whose observations have had one so far.

    A message that can't be read gives one order, with its `problem`.
    """
    sender = message.field("MSH", 4)
    laboratory = message.part(sender) or message.part(sender, 2), message.part(sender, 2)
    try:
        _check(message, laboratory[0], gives_statuses)
        return _joined(list(_orders(message, laboratory, pdfs)))
    except DamagedError as error:
        patient = next((_patient(message, s) for s in message.segments if s[0] == "PID"), Patient())
        accession = without_ssns(message.part(message.field("OBR", 3))[:50], patient.ssns)
        collected = _date(message.field("OBR", 7))
        return [
            Order(accession, *laboratory, patient._replace(ssns=()), collected, problem=str(error))
        ]


def _check(message: Message, laboratory: str, gives_statuses: set[str]) -> None:
    if message.problem:
        raise DamagedError(message.problem)
    if not message.has_header:
        raise DamagedError("the message's header (MSH) is missing or damaged")
    kind = message.field("MSH", 9)
    if message.part(kind)[:3].upper() != "ORU":
        raise DamagedError("the message is not a result (ORU^R01)")
    if not any(segment[0] == "OBR" for segment in message.segments):
        raise DamagedError("the message has no order (OBR), and may be cut short")
    observations = [segment for segment in message.segments if segment[0] == "OBX"]
    if observations and len(observations[0]) > 11:
        gives_statuses.add(laboratory)
    unended = not message.is_ended and message.field("OBR", 25)
    if observations and len(observations[-1]) <= 11 and (laboratory in gives_statuses or unended):
        raise DamagedError("the message is cut short: its last observation has no status (OBX-11)")


def _orders(message: Message, laboratory: tuple[str, str], pdfs: PdfReader) -> Iterator[Order]:
    patient, control, groups = Patient(), [""], []
    for segment in message.segments:
        if segment[0] == "PID":
            patient = _patient(message, segment)
        elif segment[0] == "ORC":
            control = segment
        elif segment[0] == "OBR":
            groups.append((patient, control, segment, list[list[str]]()))
        elif groups:
            groups[-1][3].append(segment)
    for patient, control, request, segments in groups:
        request = request + [""] * 26
        accession = (
            message.part(request[3]) or message.part(field(control, 3)) or message.part(request[2])
        )
        if not accession:
            raise DamagedError("the message has no accession number (OBR-3)")
        report_type = message.part(request[4])
        content = read_content(
            message, segments, codes().get(report_type, {}).get("role", ""), pdfs
        )
        status = _STATUSES.get(request[25].strip().upper(), FINAL)
        if field(control, 1) in ("CA", "OC", "CR"):
            status = CANCELLED
        elif status == FINAL and content.is_corrected:
            status = CORRECTED
        time, sent = (
            _instant(own, status >= CORRECTED) for own in (request[22], message.field("MSH", 7))
        )
        yield Order(
            without_ssns(accession, patient.ssns),
            *laboratory,
            patient._replace(ssns=()),
            _date(request[7]),
            report_type,
            status,
            time or sent,
            bool(time),
            tuple(s._replace(text=without_ssns(s.text, patient.ssns)) for s in content.sections),
            tuple(without_ssns(line, patient.ssns) for line in content.struck),
            content.is_partial,
            sent=sent,
        )


def _joined(orders: list[Order]) -> list[Order]:
    """Within a message, orders of one kind are parts of one version."""
    joined: dict[tuple, list[Order]] = {}
    for order in orders:
        key = order.accession, order.patient, order.report_type, order.status, order.is_addendum
        joined.setdefault(key, []).append(order)
    return [
        own[0]._replace(
            sections=tuple(section for order in own for section in order.sections),
            struck=tuple(line for order in own for line in order.struck),
            is_partial=any(order.is_partial for order in own),
        )
        if own[1:]
        else own[0]
        for own in joined.values()
    ]


def _patient(message: Message, segment: list[str]) -> Patient:
    segment = segment + [""] * 20
    ssns, others = {digits_of(message.part(segment[19]))}, []
    for written in (own for n in (3, 4, 2) for own in segment[n].split(message.repeat, 20) if own):
        value, issuer, kind = (message.part(written, n) for n in (1, 4, 5))
        if (
            kind.upper().startswith("SS")
            or "SSA" in issuer.upper().removeprefix("US")[:3]
            or SSN.fullmatch(value)
        ):
            ssns.add(digits_of(value))
        elif value:
            others.append((kind.upper() in ("MR", "MRN"), value, issuer))
    known = tuple(sorted(own for own in ssns if len(own) == 9 and own.isascii() and own.isdigit()))
    # Some laboratories use the SSN as the record number too.
    usable = [own for own in others if not has_ssn(own[1].lstrip("0").zfill(9), known)]
    is_record_number, value, issuer = max(usable, key=lambda own: own[0], default=(False, "", ""))
    names = message.part(segment[5]).partition(message.marks[4])[0], message.part(segment[5], 2)
    return Patient(
        value, issuer, *names, _date(segment[7]), message.part(segment[8]), is_record_number, known
    )


def _date(written: str) -> str:
    """As much of 2026-01-31 as is given."""
    digits = (
        match[1]
        if (match := _TIME.match(written.strip().replace("-", "", 2 * (written[4:5] == "-"))))
        else ""
    )
    return "-".join(filter(None, (digits[:4], digits[4:6], digits[6:8])))


def _instant(written: str, late: bool) -> str:
    """A day with no hour is taken at its start; or if `late`, as for a change, at its end."""
    if not (match := _TIME.match(written.strip())):
        return ""
    digits = match[1] + ("00001231235959" if late else "0" * 14)[len(match[1]) :]
    if match[2]:
        try:
            instant = datetime.fromisoformat(f"{digits[:8]}T{digits[8:]}{match[2]}")
            return instant.astimezone(UTC).strftime("%Y%m%d%H%M%S")
        except (ValueError, OverflowError):
            pass
    return digits
