import gzip
import io
import random
from collections import Counter
from itertools import permutations

import hl7
import pytest
from hl7apy.parser import parse_message
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.feeds import attachment, message, observation, pdf, text_page
from scripts import fuzz_hl7
from spacy_kwcls.corpus.reports import Columns
from spacy_kwcls.corpus.sources import read_reports
from spacy_kwcls.io.documents import BROKEN, DOUBTS, WITHDRAWN, read_stream
from spacy_kwcls.io.hl7 import syntax

ADDENDUM = "35265-8^Addendum^LN"


def read(*messages):
    feed = b"".join(own if isinstance(own, bytes) else own.encode() for own in messages)
    return list(read_stream(io.BytesIO(feed), Counter()))


def texts(*messages):
    return [row.get(BROKEN) or row.get(WITHDRAWN) or row["text"] for row in read(*messages)]


@given(st.text("ab1 |^~&\\.\nXTµ<", min_size=1).map(lambda text: f"a{text}b"))
def test_text_is_what_was_written_and_what_python_hl7_reads(text):
    written = message("S 1", text)
    theirs = hl7.parse(written)
    assert (
        texts(written)
        == [text]
        == [theirs.unescape(str(theirs.segment("OBX")[5])).replace("\r", "\n")]
    )


def test_fields_are_those_that_hl7apy_reads():
    written = message("97 81^LAB", "Melanoma.", patient="123456789^^^^SS~0046^^^^MR")
    theirs, (row,) = parse_message(written, find_groups=False), read(written)
    assert (row["id"], row["laboratory"]) == (
        theirs.obr.obr_3.ei_1.value,
        theirs.msh.msh_4.hd_1.value,
    )
    assert row["patient"] == theirs.pid.pid_3[1].cx_1.value == "0046"
    assert (row["collected"], row["birth_date"], row["sex"]) == ("2026-01-01", "1950-06-07", "F")


FEED = message("A", "Skin:\nmélanoma.") + message("B", "Cyst.")
LAYOUTS = {
    "lf": FEED.replace("\r", "\n").encode(),
    "crlf and blank lines": FEED.replace("\r", "\r\n\r\n").encode("utf-8-sig"),
    "literal": FEED.replace("\r", "<CR>\n").encode(),
    "batch": f"FHS|^~\\&\rBHS|^~\\&\r{FEED}BTS|2\rFTS|1".encode(),
    "framed": ("\x0b" + FEED.replace("\rMSH", "\r\x1c\r\x0bMSH") + "\x1c\r").encode(),
    "title": f"Export of 2 messages\n\n{FEED}".encode(),
    "hex": FEED.replace("\\.br\\", "\\X0D\\\\X0A\\").replace("é", "\\XE9\\").encode(),
    "repeats": FEED.replace("\\.br\\", "~").encode(),
    "unescaped break": FEED.replace("\\.br\\", "\n").encode(),
    "an observation a line": FEED.replace(
        "\\.br\\", "||||||F\rOBX|2|TX|22637-3^Path report.final diagnosis^LN||"
    ).encode(),
    "other marks": FEED.translate(str.maketrans("|^~", "#$*")).encode(),
    "windows": FEED.encode("cp1252"),
    "named": FEED.replace("2.5.1", "2.3.1||||||8859/15").encode("iso-8859-15"),
    "utf-16": FEED.encode("utf-16"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ["feed.csv", "feed", "feed.txt.gz"])
def test_each_layout_under_any_name(tmp_path, layout, name):
    (tmp_path / name).write_bytes(
        (gzip.compress if name.endswith("gz") else bytes)(LAYOUTS[layout])
    )
    for path in (tmp_path / name, tmp_path):
        found = [(r.id, r.text, r.group) for r in read_reports(path, Columns(keep_broken=True))]
        assert found == [("A", "Skin:\nmélanoma.", "1"), ("B", "Cyst.", "1")]


@given(st.integers(4, 400))
def test_a_message_may_lie_across_blocks(size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(syntax, "_BLOCK", size)
        assert texts(FEED) == ["Skin:\nmélanoma.", "Cyst."]


FINAL = message("A", "Left.", time="20260101")
CORRECTION = message("A", "Right.", status="C", time="20260103")
VERSIONS = {
    "resent": ([FINAL, FINAL, FINAL.replace("20260301", "20260309")], "Left."),
    "corrected": ([FINAL, CORRECTION, FINAL], "Right."),
    "corrected, with no times": (
        [message("A", "Left.", time=""), message("A", "Right.", status="C", time="")],
        "Right.",
    ),
    "corrected back": (
        [FINAL, CORRECTION, message("A", "Left.", status="C", time="20260104")],
        "Left.",
    ),
    "corrected by line": (
        [
            FINAL,
            message("A", [observation("Left.", status="W"), observation("Right.", status="C")]),
        ],
        "Right.",
    ),
    "preliminary": ([message("A", "Maybe.", status="P", time="20260109"), FINAL], "Left."),
    "in other time zones": (
        [
            message("A", "Old.", status="C", time="202601031200+0100"),
            message("A", "New.", status="C", time="202601030900-0500"),
        ],
        "New.",
    ),
    "added to": (
        [FINAL, CORRECTION, message("A", "More.", kind=ADDENDUM)],
        "Final diagnosis:\nRight.\n\nAddendum:\nMore.",
    ),
    "repeated in an addendum": (
        [FINAL, message("A", [observation("Left."), observation("More.", ADDENDUM)])],
        "Final diagnosis:\nLeft.\n\nAddendum:\nMore.",
    ),
    "cancelled": (
        [
            FINAL,
            message("A", "More.", kind=ADDENDUM),
            message("A", [], status="X", time="20260105"),
            FINAL,
        ],
        "yes",
    ),
    "deleted": ([FINAL, message("A", [observation("Left.", status="D")], status="C")], "yes"),
    "addendum cancelled": (
        [
            FINAL,
            message("A", "More.", kind=ADDENDUM),
            message("A", [], kind=ADDENDUM, status="X", time="20260105"),
        ],
        "Left.",
    ),
    "cancelled on the same day": (
        [message("A", "Left.", time="202601011030"), message("A", [], status="X", time="20260101")],
        "yes",
    ),
    "corrected twice in a day": (
        [CORRECTION, message("A", "Both.", status="C", time="20260103").replace("0301", "0302")],
        "Both.",
    ),
    "corrected, under the laboratory's codes": (
        [
            message("A", [observation("Left.", "1^Result^L")]),
            message("A", [observation("Right.", "1^Result^L")], status="C"),
        ],
        "Result:\nRight.",
    ),
    "addendum reworded": (
        [
            FINAL,
            message("A", "ER is positive.", kind=ADDENDUM),
            message("A", "ER is negative.", kind=ADDENDUM, status="C"),
        ],
        "Final diagnosis:\nLeft.\n\nAddendum:\nER is negative.",
    ),
    "the uncorrected text repeated beside an addendum": (
        [
            FINAL,
            CORRECTION,
            message("A", [observation("Left."), observation("More.", ADDENDUM)], time="20260104"),
        ],
        "Final diagnosis:\nRight.\n\nAddendum:\nMore.",
    ),
    "reinstated": (
        [FINAL, message("A", [], status="X"), message("A", "Left.", time="20260107")],
        "Left.",
    ),
}


@pytest.mark.parametrize("name", VERSIONS)
def test_versions_give_one_report_in_whatever_order(name):
    versions, expected = VERSIONS[name]
    for order in permutations(versions):
        assert texts(*order) == [expected]


def test_a_number_of_two_laboratories_or_two_patients_is_two_reports():
    assert len(read(FINAL, message("A", "Other.", laboratory="LAB 2"))) == 2
    assert len(read(FINAL, message("A", "Other.", patient="2^^^^MR"))) == 2


@pytest.mark.parametrize(
    ("versions", "doubts"),
    [
        ([message("A", "Maybe.", status="P")], "preliminary"),
        ([FINAL, message("A", "Something else.")], "amended"),
        ([FINAL, message("A", [observation("Wrong side.", "22638-1")], status="C")], "amended"),
        ([FINAL, CORRECTION[:-12]], "amended"),
        ([message("A", [observation("Left."), attachment(b"%PDF-1")])], "unread"),
    ],
)
def test_what_may_not_be_the_last_word_is_in_doubt(versions, doubts):
    assert read(*versions)[-1][DOUBTS] == doubts


@pytest.mark.parametrize(
    ("damaged", "reason"),
    [
        (message("X", "Secret.").replace("ORU^R01", "ADT^A01"), "not a result"),
        (message("", "Secret."), "no accession"),
        (message("X", "Secret.").replace("^~", "?"), "header (MSH)"),
        (message("X", ["NTE|1||Secret", observation("a"), "0" + observation("b")]), "has no name"),
        (message("X", "Secret.")[:70], "no order"),
        (message("X", []), "no text"),
        (message("X", "Secret, and no more")[:-14], "cut short"),
        (message("X", "Secret.").replace("Secret.", "Secret|more"), "not escaped"),
        (
            message("X", "Secret µ").replace("2.5.1", "2.5.1||||||UNICODE UTF-8").encode("cp1252"),
            "MSH-18",
        ),
        (message("X", [attachment(pdf([b""]))]), "no text layer"),
        (message("X", ["OBX|1|ED|1||^image^tiff^Base64^AAAA||||||F"]), "neither a PDF"),
        (message("X", ["NTE|1||Secret"] * 50_000), "50,000 lines"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_a_damaged_message_costs_its_own_row(damaged, reason):
    first, middle, last = texts(message("A", "One."), damaged, message("B", "Two."))
    assert (first, last) == ("One.", "Two.")
    assert "message 2: " in middle and reason in middle and "Secret" not in middle


LATER = {"time": "20260109"}


@pytest.mark.parametrize(
    "later",
    [
        message("A", [observation("Three cores.", "G^Gross description^L")], status="C", **LATER),
        message("A", [observation("Negative.", "H^HER2^L")], status="C", kind="FISH", **LATER),
        message("A", "B. Node: benign.", status="C", **LATER),
        message("A", [observation("Entered in error.", status="W")], status="C", **LATER),
        message("A", "ER is positive.", kind=ADDENDUM, status="C", **LATER),
        message("A", [], status="X", kind="FISH", **LATER),
        message("A", [], status="X", patient="2^^^^MR", **LATER),
    ],
)
def test_a_change_to_something_else_leaves_the_cancer_and_asks_for_a_look(later):
    first = message("A", "A. Skin: melanoma.\nB. Node: none found.")
    (row,) = read(first, message("A", "Levels show lymphoma.", kind=ADDENDUM), later)
    assert "melanoma" in row["text"] and "lymphoma" in row["text"]
    assert (row[DOUBTS], row["patient"]) == ("amended", "1")


def test_a_pdf_is_read_beside_a_long_text_with_no_diagnosis():
    gross = observation("Tan tissue. " * 40, "22634-0")
    assert "melanoma" in texts(message("A", [gross, attachment(pdf([text_page("melanoma")]))]))[0]


@pytest.mark.parametrize(
    "written",
    ["SSN is 787654321", "Soc Sec #: 787654321", "SS No. 787.65.4321", "MRN-787-65-4321"],
)
def test_a_labelled_ssn_is_blanked_out(written):
    assert "4321" not in texts(message("A", written))[0]


def test_a_batch_that_lacks_messages_says_so():
    assert "lacks 3 of the messages" in texts(f"BHS|^~\\&\r{FEED}BTS|5\r")[-1]


def test_sections_synoptic_answers_and_pdfs_become_text():
    segments = [
        observation("Fibroma.", "L1^FINAL DX^L"),
        "SPM|1|||||||1^Breast|2^Left",
        observation("Diagnosis: melanoma", "22636-5^Hx^LN"),
        observation("A template", "60573-3^Source^LN"),
        "OBX|4|CWE|1^Histologic Type (Note C)||2^Lobular carcinoma||||||F",
        "OBX|5|CWE|3^Grade||4^?Not applicable||||||F",
    ]
    assert texts(message("A", segments))[0].split("\n\n") == [
        *("Clinical history:\nDiagnosis = melanoma", "Report:", "FINAL DX:\nFibroma."),
        *("Specimen:\nLeft Breast", "Synoptic report:\nHistologic Type: Lobular carcinoma"),
    ]
    whole = attachment(pdf([text_page("Skin: melanoma.")]))
    head, tail = whole[:200] + "||||||F", whole[: whole.index("JVBER")] + whole[200:]
    assert texts(message("A", [whole]), message("B", [head, tail])) == ["Skin: melanoma."] * 2


@pytest.mark.parametrize(
    "patient",
    [
        "078051120^^^^SS",
        "078-05-1120",
        "078051120^^^^SS~078051120^^^^MR",
        "078051120^^^USSSA",
        "078051120^^^^SS~0078051120^^^^MR",
    ],
)
def test_an_ssn_is_in_no_column(patient):
    (row,) = read(message("A", "Melanoma of patient 078051120, or 078-05-1120.", patient=patient))
    assert row["patient"] == "" and "1120" not in str(row)


def test_damage_at_random_gives_no_crash_and_no_quoted_text():
    rng = random.Random(0)
    for _ in range(1500):
        fuzz_hl7.check(fuzz_hl7.damaged_feed(rng))
