import json
from pathlib import Path

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from spacy_kwcls.io.wordlists import LIST, packaged, rows_of
from spacy_kwcls.reading.scores import Scores
from tests.support import DEMO, ROOT, read_jsonl, run, write_csv


def cases():
    for line in (Path(__file__).parent / "cases.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            disease = line.strip("[]")
        elif line and not line.startswith("#"):
            yield line.replace("\\n", "\n"), disease


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("kw_casefinder")
    return nlp


@pytest.mark.parametrize(("text", "disease"), list(cases()))
def test_what_a_report_says_of_the_patient(nlp, text, disease):
    made = nlp(text)._.kwcls["label"]
    assert made["disease"] == disease
    assert (made["label"] == "cancer") == (disease in ("present", "suspected"))


@pytest.mark.parametrize("kind", ["trained", "format 1"])
def test_a_trained_model_builds_on_the_rules(kind, tmp_path):
    model = ROOT / "tests/formats/v1/clauses"
    if kind == "trained":
        model = tmp_path / "model"
        run("train", DEMO / "clauses.csv", "--preset=clauses", "--label=label", "--output", model)
    trained = spacy.load(model)
    found = {
        text: trained(text)._.kwcls["label"]["label"] for text, own in cases() if own == "present"
    }
    assert found == dict.fromkeys(found, "cancer")
    for text in (
        "Lymph nodes: No lymphadenopathy.",
        "INDICATION: Lung cancer?\nIMPRESSION: Normal.",
    ):
        assert trained(text)._.kwcls["label"]["label"] == "non-cancer"


def test_the_given_hard_reports(nlp, shared_data):
    rows = read_jsonl(shared_data / "radiology/cases.jsonl")
    assert [nlp(r["text"])._.kwcls["label"]["label"] for r in rows] == [r["label"] for r in rows]


def test_scores_rank_by_how_firmly_a_cancer_is_stated(nlp):
    texts = "Lymphoma.", "Possible lymphoma.", "A mass.", "Lymphoma is unlikely.", "No lymphoma."
    scores = [nlp(text).cats["cancer"] for text in texts]
    assert scores == sorted(set(scores), reverse=True)


def test_every_listed_value_of_every_score_is_read_as_listed():
    scores = Scores()
    for row in rows_of(*packaged("reading/scores.tsv").values()):
        assert row["source"]
        for level in ("low", "suspicious", "high"):
            for value in row[level].split():
                text = f"{row['names'].split(LIST)[0].upper()} category {value.upper()}."
                assert [found.kind for found in scores.find(text)[0]] == [f"{level}_score"], text


@given(
    st.lists(st.sampled_from([text for text, _ in cases()]), max_size=4), st.sampled_from("\n ~")
)
def test_a_report_is_read_the_same_alone_and_in_a_batch(nlp, parts, gap):
    texts = [gap.join(parts), *parts]
    assert [doc._.kwcls for doc in nlp.pipe(texts)] == [nlp(text)._.kwcls for text in texts]


def test_predict_describes_each_clause_and_gives_a_row_for_each_patient(tmp_path):
    rows = [
        {"id": "a", "patient": "1", "text": "FINDINGS: No ascites. Possible lymphoma."},
        {"id": "b", "patient": "2", "text": "History of melanoma. Normal."},
        {"id": "c", "patient": "01", "text": "IMPRESSION: Liver metastases."},
        {"id": "d", "patient": "2", "text": "Clear lungs."},
    ]
    table, output = write_csv(tmp_path / "in.csv", rows), tmp_path / "out.jsonl"
    run("predict", "builtin:radiology", table, "--output", output)
    (clause,) = read_jsonl(output)[0]["clauses"]
    assert [clause[key] for key in ("text", "section", "concept", "assertion")] == [
        *("Possible lymphoma.", "findings", "lymphoma", "uncertain")
    ]
    run("predict", "builtin:radiology", table, "--case=patient", "--evidence", "--output", output)
    first, second = read_jsonl(output)
    assert (first["label"], first["disease"], second["disease"]) == ("cancer", "present", "history")
    assert [clause["report"] for clause in first["clauses"]] == ["a", "c"]
    assert first["label_evidence"][0]["text"] == "metastases"


def test_it_can_be_saved_and_evaluated(nlp, tmp_path):
    nlp.to_disk(tmp_path / "model")
    assert spacy.load(tmp_path / "model")("LR-5")._.kwcls == nlp("LR-5")._.kwcls
    outputs = "--output", tmp_path / "s.json", "--report", tmp_path / "r.html"
    run("evaluate", "builtin:radiology", DEMO / "clauses.csv", *outputs)
    assert json.loads((tmp_path / "s.json").read_text())["label"]["macro_f1"] > 0.8
