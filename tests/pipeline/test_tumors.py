import copy
import json
import pickle
import random

import pyarrow.parquet
import pytest
import spacy
from spacy.tokens import DocBin

from spacy_kwcls.classifier.decisions import Details
from spacy_kwcls.prediction.predictor import Predictor
from tests.support import DEMO, ROOT, all_bytes, read_csv, read_jsonl, run, write_csv

BUILTIN = "builtin:pathology"
LUNG = "Lung, right upper lobe, biopsy: small cell carcinoma."
BENIGN = "Left breast, core: Fibroadenoma. Negative for invasive ductal carcinoma."
SKIN = "Skin, nose, shave: Basal cell carcinoma."
KNOWN = [
    (LUNG, "C341", "8041/3"),
    ("Sigmoid colon, biopsy: Invasive adenocarcinoma.", "C187", "8140/3"),
    ("Prostate, core: Adenocarcinoma.", "C619", "8140/3"),
]


@pytest.fixture(scope="module")
def nlp():
    pipeline = spacy.blank("en")
    pipeline.add_pipe("kw_tumors")
    return pipeline


@pytest.fixture(scope="module")
def calibrated(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("coder"), random.Random(0)
    rows = [
        {"note": f"Patient Zed{i}. {text}", "Site": site, "histology": histology}
        for i, (text, site, histology) in enumerate(rng.choices(KNOWN, k=150))
    ]
    table = write_csv(folder / "labelled.csv", rows)
    run("calibrate", BUILTIN, table, "--text", "note", "--output", folder / "model")
    return folder / "model"


def predict(folder, model, rows, *options):
    table, output = write_csv(folder / "new.csv", rows), folder / "codes.jsonl"
    run("predict", model, table, "--output", output, *options)
    return read_jsonl(output)


def test_it_is_ready_with_no_initialising(nlp):
    doc = nlp(LUNG)
    assert {task: made["label"] for task, made in doc._.kwcls.items()} == {
        **{"site": "C34", "subsite": "C34.1", "histology": "8041"},
        **{"behavior": "3", "laterality": "1", "grade": "9"},
    }
    (tumor,) = doc._.record["tumors"]
    assert doc.text[tumor["start"] : tumor["end"]] == "small cell carcinoma"
    assert doc.cats["histology:8041"] == doc._.kwcls["histology"]["confidence"] > 0.5
    assert (doc._.record["accepted"], doc._.record["reasons"]) == (False, ["uncalibrated"])
    (copied,) = DocBin(docs=[doc], store_user_data=True).get_docs(nlp.vocab)
    assert json.dumps(copied._.record) == json.dumps(doc._.record)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda nlp: pickle.loads(pickle.dumps(nlp))])
def test_a_copy_and_bulk_prediction_give_the_same(nlp, clone):
    texts = [LUNG, BENIGN, SKIN]
    decided = Predictor(nlp).decide_texts(texts, Details(columns=False))
    docs = list(clone(nlp).pipe(texts))
    assert [(doc._.kwcls, doc._.record) for doc in docs] == [(d, d.record) for d in decided]


def test_the_columns_of_predict(tmp_path):
    rows = [{"text": text} for text in (LUNG, BENIGN, "?")]
    lung, benign, empty = predict(tmp_path, BUILTIN, rows, "--top", 2, "--evidence")
    assert list(lung)[-5:] == ["reportable", "accepted", "reasons", "tumors", "model"]
    assert [row["reportable"] for row in (lung, benign, empty)] == ["yes", "no", "unsure"]
    assert [span["text"] for span in lung["subsite_evidence"]] == ["upper lobe"]
    assert lung["histology_top"][0]["label"] == "8041"
    assert (benign["histology"], benign["behavior"]) == ("9010", "0")
    assert predict(tmp_path, BUILTIN, rows, "--top", 2, "--evidence", "--workers", 2)[0] == lung
    run("predict", BUILTIN, tmp_path / "new.csv", "--output", tmp_path / "codes.parquet")
    saved = pyarrow.parquet.read_table(tmp_path / "codes.parquet").to_pylist()
    assert [row["reasons"] for row in saved] == [["uncalibrated"], ["not_reportable"], ["unread"]]


def test_calibration_accepts_only_labelled_tasks_of_plain_cancers(calibrated, tmp_path):
    doubtful = [BENIGN, SKIN, "Liver, core: Metastatic adenocarcinoma.", "Fax cover sheet."]
    lung, *others = predict(tmp_path, calibrated, [{"note": t} for t in [LUNG, *doubtful]])
    assert lung["accepted"] and lung["site_accepted"] and not lung["grade_accepted"]
    assert not any(row[name] for row in others for name in row if name.endswith("accepted"))
    assert lung["model"] != predict(tmp_path, BUILTIN, [{"text": LUNG}])[0]["model"]
    assert spacy.load(calibrated)(LUNG)._.record["accepted"]
    assert b"Zed1" not in all_bytes(calibrated)


def test_a_case_takes_its_most_telling_report(calibrated, tmp_path):
    texts = [("a", BENIGN), ("a", LUNG), ("b", LUNG), ("b", KNOWN[1][0]), ("c", BENIGN)]
    rows = [{"id": f"r{i}", "patient": case, "note": t} for i, (case, t) in enumerate(texts)]
    one, two, none = predict(tmp_path, calibrated, rows, "--case", "patient", "--evidence")
    assert (one["histology"], one["accepted"], one["tumors"][0]["report"]) == ("8041", True, "r1")
    assert one["site_evidence"][0]["report"] == "r1"
    assert (two["reasons"], two["site_accepted"]) == (["several_tumors"], False)
    assert two["tumors"][0]["site"] == two["site"]
    assert none["reportable"] == "no"


def test_a_registry_s_own_rules(tmp_path, refusal):
    rules = tmp_path / "rules.csv"
    rules.write_text("Our rules\n\nReportable;Sites;Histologies;Behaviors\nNO;c34;;\nYes;;;2 3\n")
    found = predict(tmp_path, BUILTIN, [{"text": LUNG}, {"text": SKIN}], "--rules", rules)
    assert [row["reportable"] for row in found] == ["no", "yes"]
    shipped = ROOT / "spacy_kwcls/icdo/rules/reportable.tsv"
    assert predict(tmp_path, BUILTIN, [{"text": SKIN}], "--rules", shipped)[0]["reportable"] == "no"
    command = "predict", BUILTIN, tmp_path / "new.csv", "--output", tmp_path / "codes.csv"
    for mistake in ("yes,skin,,,", "yes,C72-C70,,0,", "yes,,,2 3,probable"):
        rules.write_text(f"reportable,sites,histologies,behaviors,wording\n{mistake}\n")
        assert "row 2" in refusal(*command, "--rules", rules)


def test_a_saved_coder_needs_no_terminology(tmp_path):
    obo = tmp_path / "rare.obo"
    obo.write_text("[Term]\nid: X:1\nname: zellic carcinoma\nxref: ICDO:8573/3\n")
    run("terms", obo, "--output", tmp_path / "terms")
    nlp = spacy.blank("en")
    nlp.add_pipe("kw_tumors", config={"terms": str(tmp_path / "terms")})
    nlp.to_disk(tmp_path / "model")
    (tmp_path / "terms").rename(tmp_path / "gone")
    found = spacy.load(tmp_path / "model")("Colon, biopsy: zellic carcinoma.")._.kwcls
    assert found["histology"]["label"] == "8573"


def test_evaluate_draws_a_report_beside_a_trained_model(demo_model, tmp_path):
    page, table = tmp_path / "report.html", DEMO / "reports.csv"
    run("evaluate", BUILTIN, table, "--report", page, "--errors", 1, "--baseline", demo_model)
    assert "Accuracy against coverage" in page.read_text()
    run("evaluate", demo_model, table, "--report", page, "--baseline", BUILTIN)
    assert len(read_csv(table)) == 900 and "Baseline F1" in page.read_text()


def test_mistakes_are_named(demo_model, tmp_path, refusal):
    rest = DEMO / "reports.csv", "--output", tmp_path / "codes.csv"
    assert BUILTIN in refusal("predict", "builtin:path", *rest)
    assert "built-in" in refusal("predict", demo_model, *rest, "--terms", tmp_path)
    assert "not a terminology" in refusal("predict", BUILTIN, *rest, "--terms", tmp_path)


def test_the_reading_layer_alone():
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "SIGN", "pattern": "wheeze"}])
    nlp.add_pipe("kw_findings")
    doc = nlp(
        "HISTORY: No wheeze.\nDIAGNOSIS:\nA. Lung, biopsy: Negative for carcinoma.\n"
        "B. Liver, biopsy: Lymphoma is unlikely; history of melanoma."
    )
    assert [span.label_ for span in doc.spans["sections"]] == ["history", "diagnosis"]
    assert [span[0].text for span in doc.spans["specimens"]] == ["Lung", "Liver"]
    found = {s.text: (s._.assertion, s._.cue, s._.section) for s in doc.spans["concepts"]}
    assert found["wheeze"] == ("negated", "No", "history")
    assert found["carcinoma"] == ("negated", "Negative for", "diagnosis")
    assert (found["Lymphoma"][0], found["melanoma"][0]) == ("unlikely", "historical")
