import numpy as np
import pytest
import spacy
import torch
from spacy import displacy

from benchmarks.evidence import blank
from tests.support import DEMO, SMALL, demo_rows, read_jsonl, run, write_csv

TEXT = "Résection, 😀 frozen.\nStains are pending. Diagnosis: <b>Hepatocellular carcinoma</b>."


@pytest.fixture(scope="module")
def default_model(demo_terms, tmp_path_factory):
    folder = tmp_path_factory.mktemp("evidence") / "model"
    options = ["--label", "histology", "--terms", demo_terms, "--training.max_epochs", 4, *SMALL]
    run("train", DEMO / "reports.csv", "--output", folder, *options)
    return folder


@pytest.fixture(params=["demo_model", "default_model"])
def nlp(request):
    nlp = spacy.load(request.getfixturevalue(request.param))
    nlp.get_pipe("kw_textcat").evidence = True
    return nlp


def test_evidence_is_the_words_that_decide(nlp):
    made = nlp(TEXT)._.kwcls["histology"]
    assert "Hepatocellular" in made["evidence"][0]["text"]
    blanked = blank(TEXT, [(span["start"], span["end"]) for span in made["evidence"]])
    assert nlp(blanked).cats["8170"] < 0.5 < nlp(TEXT).cats["8170"]


def test_spans_are_few_apart_and_of_the_original_text_in_any_batch(nlp):
    texts = [TEXT, "", "melanoma", *(row["text"] * 3 for row in demo_rows()[:30])]
    for text, doc in zip(texts, nlp.pipe(texts), strict=True):
        spans = doc._.kwcls["histology"]["evidence"]
        alone = nlp(text)._.kwcls["histology"]["evidence"]
        assert [span["text"] for span in spans] == [span["text"] for span in alone]
        assert bool(text) <= len(spans) <= 5
        assert all(text[span["start"] : span["end"]] == span["text"] for span in spans)
        assert sum(span["weight"] for span in spans) <= 1.0001
        covered = [i for span in spans for i in range(span["start"], span["end"])]
        assert len(covered) == len(set(covered))


def test_displacy_renders_it(nlp):
    page = displacy.render(nlp(TEXT), style="span", options={"spans_key": "evidence"})
    assert "8170" in page


def test_word_credit_sums_to_the_logit_s_lead_over_the_mean(demo_nlp):
    network = demo_nlp.get_pipe("kw_textcat").shim.network
    batch = network.encode(["biopsy liver diagnosis hepatocellular carcinoma grade 2"])
    credit = network.word_credit(batch, network.predict(batch), 0, np.array([3]))
    with torch.no_grad():
        logits = network(batch)[0] - network.tasks[0].bias
    assert credit.sum() == pytest.approx(float(logits[3] - logits.mean()), abs=1e-4)


def test_a_case_s_evidence_points_into_its_own_report(default_model, tmp_path):
    texts = {"r1": "Biopsy, liver.", "r2": "Diagnosis: hepatocellular carcinoma."}
    table = write_csv(
        tmp_path / "in.csv", [{"id": i, "case": 1, "text": t} for i, t in texts.items()]
    )
    run(
        "predict",
        default_model,
        table,
        "--case=case",
        "--evidence",
        "--output",
        tmp_path / "o.jsonl",
    )
    spans = read_jsonl(tmp_path / "o.jsonl")[0]["histology_evidence"]
    assert spans[0]["report"] == "r2"
    assert all(texts[s["report"]][s["start"] : s["end"]] == s["text"] for s in spans)
