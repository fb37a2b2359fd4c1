import pytest

from spacy_kwcls.review.codes import CodeBook


@pytest.fixture(scope="module")
def book(predictor_of):
    return CodeBook(predictor_of("builtin:pathology").tumor_reader.coder)


@pytest.mark.parametrize(
    ("query", "code"),
    [
        ("breast", "C50.9"),
        ("brain", "C71.9"),
        ("lung", "C34.9"),
        ("colon", "C18.9"),
        ("skin", "C44.9"),
        ("lung upper", "C34.1"),
        ("341", "C34.1"),
        ("squamous cell carcinoma", "8070/3"),
        ("invasive ductal carcinoma", "8500/3"),
        ("lobular carcinoma in situ", "8520/2"),
        ("dcis", "8500/2"),
        ("melan", "8720/3"),
        ("adenocarcinoma, mucinous", "8480/3"),
        ("8140", "8140/3"),
    ],
)
def test_the_first_suggestion_is_the_code_that_is_meant(book, query, code):
    assert book.search("subsite" if code[0] == "C" else "morphology", query)[0]["code"] == code
