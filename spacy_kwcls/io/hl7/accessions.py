"""One report from all the versions of an accession, in whatever order they came."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .observations import (
    ADDENDUM,
    DIAGNOSIS,
    HISTORY,
    NAMED,
    SYNOPTIC,
    WHOLE,
    Section,
    is_diagnosis,
)
from .orders import CANCELLED, CORRECTED, FINAL, PRELIMINARY, Order, Patient

MAX_VERSIONS = 200
_VERDICTS = DIAGNOSIS, SYNOPTIC, WHOLE, NAMED
_PART = re.compile(r"^ *(?:part )?([a-z])[.):] ", re.IGNORECASE | re.MULTILINE)


class Accession(NamedTuple):
    order: Order
    """Its latest version, for the patient and the dates."""
    text: str = ""
    doubts: tuple[str, ...] = ()
    """Reasons not to accept its codes."""
    is_withdrawn: bool = False


def settle(orders: Sequence[Order], tally: Counter[str]) -> Iterator[Accession]:
    """A damaged version comes out as it is. As it may be a correction, the rest are in doubt."""
    if len(orders) == 1 and _is_plain(only := orders[0]):
        yield Accession(only, _text(only.sections))
        return
    damaged = [order for order in orders if order.problem]
    yield from map(Accession, damaged)
    distinct = _without_repeats(order for order in orders if not order.problem)
    tally["resent"] += len(orders) - len(damaged) - len(distinct)
    if len(distinct) > MAX_VERSIONS:
        problem = f"the accession is over the limit of {MAX_VERSIONS} versions"
        yield Accession(distinct[0]._replace(problem=problem))
        return
    for own in _by_patient(distinct):
        settled = _settle(own, tally)
        yield settled._replace(doubts=(*settled.doubts, "amended")) if damaged else settled


def _is_plain(order: Order) -> bool:
    """Most accessions are one such message, and need no closer look."""
    return (
        order.status == FINAL
        and bool(order.sections)
        and not (order.is_partial or order.is_addendum)
    )


def _without_repeats(orders: Iterable[Order]) -> list[Order]:
    """In order of time. A correction may go back to an earlier text, but a final can't."""
    distinct: dict[tuple, Order] = {}
    withdrawals = 0
    for order in sorted(orders, key=lambda own: (own.time, own.status, own.sent, own)):
        dated = order.is_dated and order.status >= CORRECTED
        key = order.patient[0], order.report_type, order.status, order.sections, order.struck
        # Only a final with a later time of its own undoes a cancellation.
        again = withdrawals if order.is_dated else 0
        distinct.setdefault((*key, order.time if dated else again), order)
        withdrawals += order.status == CANCELLED
    return list(distinct.values())


def has_two_patients(orders: Iterable[Order]) -> bool:
    return len(_by_patient(_without_repeats(own for own in orders if not own.problem))) > 1


def _by_patient(orders: list[Order]) -> list[list[Order]]:
    """A laboratory may use a number twice. A correction, though, may be of the patient."""
    groups: list[list[Order]] = []
    for order in orders:
        same = (own for own in groups if not _are_two(_latest(own).patient, order.patient))
        if own := next(same, groups[-1] if groups and order.status >= CORRECTED else None):
            own.append(order)
        else:
            groups.append([order])
    return groups


def _are_two(a: Patient, b: Patient) -> bool:
    def differ(first: str, second: str) -> bool:
        return bool(first and second) and first.casefold().lstrip("0") != second.casefold().lstrip(
            "0"
        )

    numbered = a.is_record_number and b.is_record_number and differ(a.patient, b.patient)
    return numbered or (differ(a.birth_date, b.birth_date) and differ(a.last_name, b.last_name))


def _settle(orders: list[Order], tally: Counter[str]) -> Accession:
    standing: list[Order] = []
    doubts = set()
    # With no time of its own, a final may be a late copy, and must not undo what has followed it.
    for order in sorted(
        orders, key=lambda own: own.is_dated or own.status > FINAL or own.is_addendum
    ):
        alike = [own for own in standing if _kind(own) == _kind(order)]
        reports = [own for own in standing if not own.is_addendum]
        if order.status == CANCELLED:
            whole = not order.is_addendum and (len(alike) == len(reports) or not order.report_type)
            gone = standing if whole else alike
            gone = [own for own in gone if not _are_two(own.patient, order.patient)]
            # It is of another test or another patient, or else it names this one badly.
            doubts.update(["amended"] * bool(standing and not gone))
        elif order.status == PRELIMINARY and any(own.status > PRELIMINARY for own in alike):
            tally["replaced"] += 1
            continue
        elif order.status < CORRECTED:
            gone = [own for own in alike if own.status == PRELIMINARY]
        elif order.is_addendum:
            # Some laboratories mark every addendum as a correction.
            gone = [own for own in alike if _is_rewording(order, own)][-1:]
            doubts.update(["amended"] * bool(alike and not gone))
        elif _restates(order, alike or reports):
            gone = alike or reports
        else:
            # It is a note on the diagnosis, and can't take its place.
            gone = []
            doubts.update(["amended"] * bool(order.sections))
        tally["replaced"] += len(gone) * (order.status != CANCELLED)
        kept = [own for own in standing if own not in gone]
        standing = [_struck(own, order.struck) for own in kept]
        # It marks as wrong what we can't find.
        doubts.update(["amended"] * bool(order.struck and kept and kept == standing and not gone))
        standing += [order] * (order.status != CANCELLED)
    standing = [own for own in standing if own.sections]
    latest = _latest(orders)
    latest = latest._replace(collected=latest.collected or max(own.collected for own in orders))
    if not standing and any(own.status == CANCELLED or own.struck for own in orders):
        tally["withdrawn" if any(own.sections for own in orders) else "withdrawn unseen"] += 1
        return Accession(latest, is_withdrawn=True)
    if not standing:
        return Accession(latest._replace(problem="the message has no text, and may be cut short"))
    sections, restated = _sections(standing, orders)
    doubts.update(["amended"] * restated, ["unread"] * any(own.is_partial for own in standing))
    doubts.update(["preliminary"] * any(own.status == PRELIMINARY for own in standing))
    return Accession(latest, _text(sections), tuple(sorted(doubts)))


def _kind(order: Order) -> tuple[str, bool]:
    return order.report_type, order.is_addendum


def _latest(orders: list[Order]) -> Order:
    """The version that says best who the patient is."""

    def merit(own: Order) -> tuple[bool, ...]:
        named = own.patient.is_record_number, bool(own.patient.patient)
        return own.status != CANCELLED, *named, not own.is_addendum

    return max(reversed(orders), key=merit)


def _restates(correction: Order, earlier: list[Order]) -> bool:
    """Whether it has a diagnosis for every specimen, and so can take the others' place."""
    new, old = _verdicts([correction]), _verdicts(earlier)
    parts = [
        {mark.upper() for own in one for mark in _PART.findall(own.text)} for one in (new, old)
    ]
    if not new or (parts[0] and parts[0] < parts[1]):
        return False
    return any(map(is_diagnosis, new)) or {s.heading for s in old} <= {s.heading for s in new}


def _verdicts(orders: list[Order]) -> list[Section]:
    return [own for order in orders for own in order.sections if own.role in _VERDICTS]


def _is_rewording(later: Order, earlier: Order) -> bool:
    """Whether they share half of the longer one's words."""
    first, second = (
        set(re.findall(r"\w+", " ".join(own.text for own in order.sections).lower()))
        for order in (later, earlier)
    )
    return 2 * len(first & second) >= max(len(first), len(second))


def _struck(order: Order, lines: Sequence[str]) -> Order:
    if not lines:
        return order
    gone = {line.strip() for text in lines for line in text.split("\n")}
    kept = (
        own._replace(text="\n".join(x for x in own.text.split("\n") if x.strip() not in gone))
        for own in order.sections
    )
    return order._replace(sections=tuple(own for own in kept if own.text.strip()))


def _sections(standing: list[Order], versions: list[Order]) -> tuple[list[Section], bool]:
    """Each once, with the addenda last; and whether a second final has another diagnosis."""
    sections, restated, kinds = list[Section](), False, set()
    seen: set[str] = set()
    for order in sorted(standing, key=lambda own: own.is_addendum):
        earlier = set(seen)
        if sections and any(own.role == ADDENDUM for own in order.sections) | order.is_addendum:
            # An addendum may repeat the whole report, even as it was before its correction.
            others = (own for own in versions if not own.is_addendum and own != order)
            earlier.update(section.text for own in others for section in own.sections)
        for role, heading, text in order.sections:
            seen.add(text)
            if text in earlier:
                continue
            repeated = max(
                (own for own in earlier if text.startswith(own + "\n")), key=len, default=""
            )
            text = text.removeprefix(repeated).strip()
            if order.is_addendum and role in (*_VERDICTS, ADDENDUM):
                role, heading = ADDENDUM, "Addendum"
            restated |= role in _VERDICTS and _kind(order) in kinds and not repeated
            sections.append(Section(role, heading, text))
        kinds.add(_kind(order))
    return sections, restated


def _text(sections: Sequence[Section]) -> str:
    if len(sections) == 1 and sections[0].role in (DIAGNOSIS, WHOLE):
        return sections[0].text  # It may be a whole report, with headings of its own.
    blocks, headed = [], False
    for role, heading, text in sorted(sections, key=lambda own: own.role != HISTORY):
        if role == HISTORY:
            text = text.replace(":", " =")  # "Diagnosis:" within it must not end it.
        if role in (NAMED, WHOLE) and headed:
            blocks.append(
                "Report:"
            )  # Or a heading that the reader lacks would go on with the last.
        blocks.append(f"{heading}:\n{text}" if heading else text)
        headed = True
    return "\n\n".join(blocks)
