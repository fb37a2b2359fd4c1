"""Reports written as HL7 messages and PDFs, for the tests and benchmarks."""

import base64
from collections.abc import Iterable, Sequence

DIAGNOSIS = "22637-3^Path report.final diagnosis^LN"
SURGICAL = "11529-5^Surgical pathology study^LN"
_ESCAPES = str.maketrans(
    {mark: f"\\{code}\\" for mark, code in zip("\\|^~&\n", [*"EFSRT", ".br"], strict=True)}
)


def observation(text: str, code: str = DIAGNOSIS, status: str = "F", part: str = "") -> str:
    return f"OBX|1|FT|{code}|{part}|{text.translate(_ESCAPES)}||||||{status}"


def attachment(content: bytes) -> str:
    return (
        f"OBX|1|ED|{SURGICAL}||^application^pdf^Base64^{base64.b64encode(content).decode()}||||||F"
    )


def message(
    accession: str,
    segments: str | Iterable[str],
    *,
    status: str = "F",
    time: str = "20260102",
    kind: str = SURGICAL,
    patient: str = "1^^^^MR",
    laboratory: str = "LAB^00D0000000^CLIA",
) -> str:
    """A string in place of `segments` is the diagnosis."""
    lines = [
        f"MSH|^~\\&|LIS|{laboratory}|||20260301||ORU^R01^ORU_R01|1|P|2.5.1",
        f"PID|1||{patient}||DOE^JO||19500607|F",
        f"OBR|1||{accession}|{kind}|||20260101{'|' * 15}{time}|||{status}",
        *([observation(segments)] if isinstance(segments, str) else segments),
    ]
    return "\r".join(lines) + "\r"


def pdf(pages: Sequence[bytes], stream_options: bytes = b"") -> bytes:
    """Each page is a content stream, such as `text_page` gives."""
    kids = b" ".join(b"%d 0 R" % (4 + 2 * i) for i in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[%b]/Count %d>>" % (kids, len(pages)),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for i, content in enumerate(pages):
        objects += [
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents %d 0 R" % (5 + 2 * i)
            + b"/Resources<</Font<</F 3 0 R>>>>>>",
            b"<</Length %d%b>>\nstream\n%b\nendstream" % (len(content), stream_options, content),
        ]
    body = b"".join(b"%d 0 obj\n%b\nendobj\n" % pair for pair in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer\n<</Root 1 0 R>>\n%%EOF\n"


def text_page(text: str) -> bytes:
    lines = (f"({line}) Tj T*" for line in text.split("\n"))
    return f"BT /F 10 Tf 12 TL 50 740 Td {' '.join(lines)} ET".encode()


SCANNED_PAGE = b"612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID \x80 EI"
