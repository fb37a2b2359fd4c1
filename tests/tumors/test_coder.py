from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import pathology
from benchmarks.screening import KeywordScreen, negative_parts
from scripts.fit_coder import labelled
from spacy_kwcls.tumors.coder import Coder
from spacy_kwcls.tumors.knowledge import builtin_files
from spacy_kwcls.tumors.verdicts import REASONS

LINES = Path(__file__).with_name("cases.txt").read_text("utf-8").splitlines()
CASES = [line.replace("¶", "\n").split(" | ") for line in LINES if line and line[0] != "#"]
TEXTS = [text for _, text in CASES]
CODES = ("subsite", "histology", "behavior", "laterality", "grade")


@pytest.fixture(scope="module")
def coder():
    return Coder(builtin_files())


def codes(coded):
    return coded.reportable, [[c.label for c in t.choices.values()] for t in coded.tumors]


@pytest.mark.parametrize(("expected", "text"), CASES, ids=[text[:40] for text in TEXTS])
def test_each_kind_of_wording(coder, expected, text):
    (coded,) = coder.code([text])
    wanted = expected.split()
    found = [coded.reportable, *(pathology.label(coded, task) for task in CODES)]
    found.append(wanted[-1] if wanted[-1] in coded.reasons else coded.reasons)
    assert [f if w != "-" else w for f, w in zip(found, wanted, strict=True)] == wanted


def test_offsets_point_into_the_text_with_its_markup(coder):
    text = "<p>Caf&eacute; staff</p><p>Lung,&nbsp;biopsy:<br>Small cell <i>carcinoma</i></p>"
    choices = coder.code([text])[0].tumors[0].choices
    assert text[slice(*choices["histology"].span)] == "Small cell <i>carcinoma"
    assert text[slice(*choices["site"].span)] == "Lung"


@given(st.lists(st.tuples(st.sampled_from(TEXTS), st.integers(0, 20)), max_size=12))
def test_a_report_s_codes_do_not_depend_on_its_batch(coder, cut_texts):
    texts = [text[: len(text) - cut] for text, cut in cut_texts]
    assert list(map(codes, coder.code(texts))) == [codes(coder.code([t])[0]) for t in texts]


@pytest.mark.parametrize("change", [str.upper, lambda text: text.replace("\n", "\r\n")])
def test_capitals_and_line_endings_change_no_code(coder, change):
    texts = [text for text in TEXTS if "\\" not in text]
    assert list(map(codes, coder.code(list(map(change, texts))))) == list(
        map(codes, coder.code(texts))
    )


@given(st.lists(st.sampled_from(" ".join(TEXTS).split(" ")) | st.text(max_size=3), max_size=40))
def test_any_text_gets_a_verdict_that_fits_its_tumours(coder, words):
    text = " ".join(words)
    (coded,) = coder.code([text], rivals=True)
    assert set(coded.reasons) <= set(REASONS)
    assert coded.reasons or coded.reportable == "yes"
    assert coded.reportable != "no" or {tumor.reportable for tumor in coded.tumors} <= {"no"}
    for tumor in coded.tumors:
        for task, (label, probability, (start, end)) in tumor.choices.items():
            assert label in coder.labels()[task]
            assert 0 <= probability <= 1
            assert start == end == -1 or 0 <= start < end <= len(text)


def test_no_ranker_s_feature_names_a_class(coder):
    names = [name for weights in coder.weights.values() for name in weights]
    assert len(names) < 150
    assert not any(character.isdigit() for name in names for character in name)


def test_accuracy_and_screening_on_real_reports(coder, shared_data):
    rows = labelled(shared_data, "dev")
    figures = {task: float(pathology.accuracy(coder, rows, task)) for task in ("site", "histology")}
    assert figures["site"] > 92 and figures["histology"] > 79
    assert [figure for _, figure in pathology.hard_cases(coder, shared_data)] == ["41"]
    usual = KeywordScreen(shared_data / "registry/seer-reportability-keywords.txt")
    parts = list(negative_parts(row["text"] for row in rows))
    kept = sum(coded.reportable != "no" for coded in coder.code(parts))
    assert 3 * kept <= sum(map(usual.keeps, parts))
