import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_kwcls.reading.reader import Reader
from spacy_kwcls.reading.units import read_clauses
from spacy_kwcls.terms.concepts import concept_names

SENTENCES = [
    "There is no evidence of metastatic disease within the liver or either adrenal gland.",
    "A 1.5 cm. nodule in segment 4 is unchanged since the CT of March 2021.",
    "Findings are consistent with treated Hodgkin lymphoma.",
    "The spleen is normal.",
]


READER = Reader(concept_names(None))


def split_clauses(text):
    return next(read_clauses(READER, [text]))


def clauses(text):
    return [" ".join(text[piece.start : piece.end].split()) for piece in split_clauses(text)]


@pytest.mark.parametrize(
    "marked",
    [
        "No ascites|\nHepatocellular carcinoma in segment 4",
        "no ascites|\nhepatocellular carcinoma in segment 4",
        "NO ASCITES|\r\nHEPATOCELLULAR CARCINOMA IN SEGMENT 4",
        "No ascites|\nHCC in segment 4|\n3 cm renal cyst",
        "No ascites|\nhepatocellular carcinoma in segment 4.",
        "No evidence of\nmetastasis.| Liver is normal.",
        "Mass of 1.5 cm. in the liver.| Cyst of 2 cm.| No ascites.",
        "MASS OF 1.5 CM. IN THE LIVER.| CYST OF 2 CM.| NO ASCITES.",
        "Seen by Dr. Lee, e.g. on CT.| Scar vs. tumor.",
        "No ascites|; liver mass| but no spread.",
        "Cancer is unlikely but cannot be excluded.",
        "Liver: no mass|\nLymphadenopathy: none|\nAscites: no|\nBone metastases",
        "Lymphadenopathy:\nNone.",
        "No mass is seen.|Liver is normal.",
    ],
)
def test_clauses_end_at_the_bars(marked):
    expected = [" ".join(part.split()).lstrip("; ") for part in marked.split("|")]
    assert clauses(marked.replace("|", "")) == expected


@pytest.mark.parametrize(
    "text",
    [
        "IMPRESSION:\n1. No ascites\n2. Liver mass",
        "Impression\n\n1) No ascites\n2) Liver mass",
        "FINDINGS: No ascites IMPRESSION: Liver mass",
        "IMPRESSION: 1. No ascites; 2. Liver mass",
        "- No ascites\n- Liver mass",
    ],
)
def test_headings_and_list_marks_are_not_clauses(text):
    assert clauses(text) == ["No ascites", "Liver mass"]


@pytest.mark.parametrize("case", [str, str.upper, str.lower])
@pytest.mark.parametrize("width", range(36, 100, 4))
def test_hard_wrapping_changes_nothing(case, width):
    text = case(textwrap.fill(" ".join(SENTENCES), width))
    assert clauses(text) == list(map(case, SENTENCES))


@given(st.lists(st.sampled_from([*"aB1 .;:\n\r\x0c-?(", "but ", "FINDINGS:", " cm"])).map("".join))
def test_clauses_are_in_order_and_never_empty(text):
    end = 0
    for piece in split_clauses(text):
        assert end <= piece.start < piece.end <= len(text)
        end = piece.end
