"""Reports that come as documents, as the rows of a table: HL7 feeds, PDFs and text files."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Any

from ..errors import InputError
from .files import MAX_CHARACTERS, naming_failures, open_binary, open_text
from .grouping import grouped
from .header import as_text
from .hl7.accessions import Accession, settle
from .hl7.observations import codes
from .hl7.orders import Order, Patient, read_orders
from .hl7.syntax import Message, field, is_hl7, split_feed
from .pdf import MAX_BYTES, PdfReader

Document = dict[str, str]
# Given an accession's key and its versions here, it gives the others that earlier feeds had.
Earlier = Callable[[str, Sequence[Order]], list[Order]]
# Beside the columns, a row may say what is wrong with it; why its codes may not be accepted; that
# it is cancelled; and among whom its patient's number is unique.
BROKEN, DOUBTS, WITHDRAWN, SCOPE = "\nbroken", "\ndoubts", "\nwithdrawn", "\nscope"
COLUMNS = (
    *("id", "text", "patient", "laboratory", "collected", "accession", "laboratory_id"),
    *("birth_date", "sex", "last_name", "first_name", "report_type", "confirmation"),
)
HL7, PDF, TEXT = "hl7", "pdf", "text"


def kind_of(path: Path) -> str | None:
    """By its content if that tells, and else by its name."""
    with suppress(InputError), naming_failures(path):
        if path.is_file():
            with open_binary(path) as file:
                start = file.read(4096)
            if start.lstrip().startswith(b"%PDF-"):
                return PDF
            if is_hl7(start):
                return HL7
    return {".hl7": HL7, ".pdf": PDF, ".txt": TEXT}.get(path.suffix.lower())


def read_documents(
    files: Iterable[tuple[Path, str]],
    root: Path,
    encoding: str | None,
    tally: Counter[str],
    earlier: Earlier | None = None,
) -> Iterator[Document]:
    """`files` come with their kinds, and are named by their paths within `root`.

    The feeds come last, since any of them may correct a report of any other.
    """
    feeds = []
    with closing(PdfReader()) as pdfs:
        for path, kind in files:
            name = as_text(path.relative_to(root).as_posix())
            if kind == HL7:
                feeds.append((path, name))
            else:
                yield {"id": name} | _read_file(path, kind, encoding, pdfs)
        orders = (own for feed in feeds for own in _read_feed(*feed, encoding, pdfs, tally))
        yield from documents_of(orders, tally, earlier)


def read_stream(file: IO[bytes], tally: Counter[str]) -> Iterator[Document]:
    """The reports of one feed that is no file."""
    with closing(PdfReader()) as pdfs:
        yield from documents_of(_orders(file, "the feed", None, pdfs, tally), tally)


def documents_of(
    orders: Iterable[tuple[str, Order]], tally: Counter[str], earlier: Earlier | None = None
) -> Iterator[Document]:
    """Each order comes with its place in the feeds."""
    keyed = ((accession_key(own[1]), own) for own in orders)
    for group in grouped(keyed):
        places = {id(order): place for place, order in group}
        versions = [order for _, order in group]
        if earlier and (key := accession_key(versions[0])):
            versions += earlier(key, versions)
        for accession in settle(versions, tally):
            yield _document(accession, places.get(id(accession.order), group[0][0]))


def accession_key(order: Order) -> str | None:
    laboratory = order.laboratory_id or order.laboratory
    return f"{laboratory}\n{order.accession}".casefold() if order.accession else None


def _read_file(path: Path, kind: str, encoding: str | None, pdfs: PdfReader) -> Document:
    try:
        with naming_failures(path):
            if kind == TEXT:
                with open_text(path, encoding) as file:
                    return {"text": file.read(MAX_CHARACTERS + 1)}
            with open_binary(path) as binary:
                text, problem, partial = pdfs.read(binary.read(MAX_BYTES + 1))
    except InputError as error:
        return {BROKEN: error.message.replace(str(path), "the file")}
    return {BROKEN: problem} if problem else {"text": text, DOUBTS: "unread" * partial}


def _read_feed(
    path: Path, name: str, encoding: str | None, pdfs: PdfReader, tally: Counter[str]
) -> Iterator[tuple[str, Order]]:
    try:
        with naming_failures(path), open_binary(path) as file:
            yield from _orders(file, name, encoding, pdfs, tally)
    except InputError as error:
        yield name, _problem(error.message.replace(str(path), "the file"))


def _orders(
    file: IO[bytes], name: str, encoding: str | None, pdfs: PdfReader, tally: Counter[str]
) -> Iterator[tuple[str, Order]]:
    number = in_batch = 0
    gives_statuses, is_feed = set[str](), False
    for message in split_feed(file, encoding):
        is_feed |= bool(message.segments)
        if message.has_header or message.problem or _has_results(message.segments):
            number, in_batch = number + 1, in_batch + 1
            tally["messages"] += 1
            for order in read_orders(message, pdfs, gives_statuses):
                yield f"{name}, message {number}", order
        missing, in_batch = _count_batch(message, in_batch)
        if missing:
            yield (
                name,
                _problem(f"a batch lacks {missing:,} of the messages that it counts (BTS-1)"),
            )
    if not is_feed:
        yield name, _problem("the file holds no HL7 message")


def _has_results(segments: Sequence[list[str]]) -> bool:
    return any(segment[0] in ("PID", "OBR", "OBX") for segment in segments)


def _count_batch(message: Message, count: int) -> tuple[int, int]:
    """How many messages a batch that ends here lacks, and how many the open one has."""
    missing = 0
    for segment in message.segments[-4:]:
        if segment[0] == "BTS" and (said := field(segment, 1)[:9]).isdecimal():
            missing = max(int(said) - count, 0)
        count = 0 if segment[0] in ("BTS", "BHS") else count
    return missing, count


def _problem(problem: str) -> Order:
    return Order("", "", "", Patient(), problem=problem)


def _document(accession: Accession, place: str) -> Document:
    order, text, doubts, is_withdrawn = accession
    patient = order.patient
    issuer = patient.issuer or order.laboratory_id or order.laboratory
    values: tuple[Any, ...] = (
        *(order.accession or place, text, patient.patient, order.laboratory, order.collected),
        *(order.accession, order.laboratory_id, patient.birth_date, patient.sex),
        *(patient.last_name, patient.first_name, order.report_type),
        codes().get(order.report_type, {}).get("confirmation", ""),
    )
    document = dict(zip(COLUMNS, values, strict=True))
    # A laboratory serves several hospitals, whose record numbers may clash.
    document |= {DOUBTS: " ".join(doubts), SCOPE: f"{issuer}\n{patient.birth_date}".casefold()}
    if order.problem:
        document[BROKEN] = f"{place}: {order.problem}"
    return document | {WITHDRAWN: "yes"} if is_withdrawn else document
