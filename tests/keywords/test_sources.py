import pytest

from spacy_kwcls.errors import InputError
from spacy_kwcls.keywords.sources import Keyword, choose_keywords, read_keyword_file
from spacy_kwcls.terms.terminology import Terminology

TASKS = {"site": ["C34", "other"], "histology": ["8140", "8500/2", "other"]}


def read(tmp_path, content):
    path = tmp_path / "keywords.csv"
    path.write_text(content)
    return read_keyword_file(path, TASKS)


def test_a_file_s_labels_and_phrases_are_normalised(tmp_path):
    found = read(tmp_path, "Label;Keyword\nc34;Lung\n85002;In-situ\n8500/2;in situ\n8140.0;\n")
    assert found == {
        "site": {"C34": [Keyword("lung", "user")]},
        "histology": {"8500/2": [Keyword("in situ", "user")], "8140": []},
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("label,keyword\n9999,x\n", "row 2: no training report has the class '9999'"),
        ("label,keyword\nother,x\n", "Add a task column"),
        ("task,label,keyword\ngrade,1,x\n", "no keywords for site or histology"),
        ("label,keyword\n", "has no keywords"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_each_class_takes_the_first_source_that_knows_it(demo_terms, caplog):
    chosen = choose_keywords(
        "histology",
        ["8140", "8720", "9999"],
        source="auto",
        own={"8140": [Keyword("glands", "user")]},
        terminology=Terminology(demo_terms),
        by_npmi=lambda: {0: ["no"], 1: ["no"], 2: ["mined"]},
    )
    phrases = [[keyword.phrase for keyword in own] for own in chosen]
    assert phrases == [["glands"], ["melanoma", "malignant melanoma"], ["mined"]]
    assert "NPMI for 1 of the classes: 9999" in caplog.text
