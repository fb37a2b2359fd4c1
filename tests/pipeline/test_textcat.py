import json
import pickle
import subprocess
import sys

import pytest
import spacy
from spacy.tokens import Doc

from tests.support import demo_rows, tiny_pipeline

TEXT = "Biopsy, liver. Diagnosis: hepatocellular carcinoma, grade 2, 14 mm."


def test_a_doc_gets_cats_and_plain_data(demo_nlp):
    doc = demo_nlp(TEXT)
    assert sum(doc.cats.values()) == pytest.approx(1)
    assert json.loads(json.dumps(doc._.kwcls)) == {
        "histology": {
            "label": "8170",
            "confidence": doc.cats["8170"],
            "accepted": False,
            "evidence": [],
        }
    }


def test_several_tasks_each_sum_to_one():
    nlp, _ = tiny_pipeline(demo_rows()[:100], ["site", "histology"])
    cats = nlp(TEXT).cats
    for task in ("site:", "histology:"):
        assert sum(p for cat, p in cats.items() if cat.startswith(task)) == pytest.approx(1)


def test_any_doc_gets_the_scores_of_its_text(demo_nlp):
    english = spacy.blank("en")(TEXT)
    assert demo_nlp(english).cats == demo_nlp(TEXT).cats
    assert demo_nlp(Doc(demo_nlp.vocab))._.kwcls["histology"]["accepted"] is False


def test_bytes_and_pickle_keep_the_scores(demo_nlp):
    expected = demo_nlp(TEXT).cats
    blank = spacy.util.load_model_from_config(demo_nlp.config)
    assert blank.from_bytes(demo_nlp.to_bytes())(TEXT).cats == expected
    assert pickle.loads(pickle.dumps(demo_nlp))(TEXT).cats == expected


def test_words_that_only_keywords_hold_get_embeddings(tmp_path):
    (tmp_path / "keywords.csv").write_text("label,keyword\n8140,zymogen glands\n")
    nlp, examples = tiny_pipeline(demo_rows()[:100])
    classifier = nlp.get_pipe("kw_textcat")
    classifier.initialize(lambda: examples, keywords=str(tmp_path / "keywords.csv"))
    assert "zymogen" in classifier.shim.network.vocabulary.words


def test_an_unrelated_pipeline_imports_none_of_the_heavy_code():
    code = "import spacy, sys; spacy.blank('en'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {m for m in modules if "kwcls." in m or m == "numba"} == {"spacy_kwcls.registry"}
