"""What the reader does for a trained model."""

import json
import shutil

import pytest
import spacy

from spacy_kwcls.prediction.loading import load_predictor
from tests.support import DEMO, ROOT, SMALL, demo_rows, run, write_csv

OPTIONS = ["--label", "site", "--label", "histology", "--group", "patient", *SMALL]
SHORT = "--training.max_epochs=4"
LOBULAR = "Excision, upper outer breast. Diagnosis: invasive lobular carcinoma, grade 2."
HODGKIN = "Cervical lymph node, excision: Classic Hodgkin lymphoma, nodular sclerosis."
BENIGN = "Excision, breast. Fibroadenoma. Negative for invasive ductal carcinoma."
NOTES = ["Gallbladder: chronic cholecystitis.", "Colon, biopsy: normal mucosa, no carcinoma."]


def train(folder, rows, *options):
    table = write_csv(folder / "table.csv", rows)
    run("train", table, "--output", folder / "model", *OPTIONS, SHORT, *options)
    return folder / "model"


@pytest.fixture(scope="module")
def model(tmp_path_factory, demo_terms):
    folder = tmp_path_factory.mktemp("read")
    return train(folder, demo_rows(), "--terms", demo_terms, "--target-accuracy", 0.9)


@pytest.fixture(scope="module")
def nlp(model):
    return spacy.load(model)


def test_a_plain_cancer_is_accepted(nlp):
    docs = list(nlp.pipe(row["text"] for row in demo_rows()[:100]))
    assert sum(doc._.record["accepted"] for doc in docs) > 30
    for doc in docs:
        for tumor in doc._.record["tumors"][:1]:
            assert all(tumor[task] == made["label"] for task, made in doc._.kwcls.items())


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (BENIGN, "not_reportable"),
        ("Breast, excision: No residual lobular carcinoma.", "no_tumor"),
        (HODGKIN, "untrained_code"),
        ("A. Breast, core: lobular carcinoma. B. Colon, biopsy: adenocarcinoma.", "several_tumors"),
    ],
)
@pytest.mark.parametrize("saved", [None, "default", "cnn"])
def test_what_is_never_accepted_by_a_model_of_any_age(nlp, saved, text, reason):
    doc = (spacy.load(ROOT / "tests/formats/v1" / saved) if saved else nlp)(text)
    assert reason in doc._.record["reasons"]
    assert not any(made["accepted"] for made in [doc._.record, *doc._.kwcls.values()])


def test_a_denied_tumour_gives_neither_confidence_nor_evidence(model):
    nlp = spacy.load(model)
    nlp.get_pipe("kw_textcat").evidence = True
    for made in nlp(BENIGN)._.kwcls.values():
        assert made["confidence"] <= 0.05
        assert all(span["end"] <= BENIGN.index("Negative") for span in made["evidence"])
    assert nlp(HODGKIN)._.kwcls["histology"]["evidence"][0]["text"] in HODGKIN


def test_a_code_that_training_lacks_is_named_unless_the_list_is_closed(nlp, tmp_path):
    hodgkin, lobular = nlp.pipe([HODGKIN, LOBULAR])
    assert [made["label"] for made in hodgkin._.kwcls.values()] == ["C77", "9663"]
    assert sum(p for cat, p in hodgkin.cats.items() if "histology" in cat) == pytest.approx(1)
    assert lobular.cats == pytest.approx(nlp(LOBULAR).cats)
    closed = spacy.load(train(tmp_path, demo_rows()[:300], "--no-all-codes"))
    assert set(closed(HODGKIN).cats) == set(closed.get_pipe("kw_textcat").labels)


def test_labels_that_only_look_like_sites_go_without_the_reader(tmp_path, capsys):
    rows = [row | {"site": f"C0{int(row['site'][1:]) % 7}"} for row in demo_rows()[:300]]
    site, histology = load_predictor(train(tmp_path, rows)).tasks
    assert "site: the tumour reader finds the label in only" in capsys.readouterr().err
    assert (site.is_read, histology.is_read) == (False, True)


def test_rows_marked_not_reportable_train_the_screen_and_are_scored(tmp_path, capsys):
    empty = dict.fromkeys(demo_rows()[0], "")
    rows = [row | {"Reportable": "yes"} for row in demo_rows()[:400]]
    for i in range(200):
        text = f"Specimen {i}. {NOTES[i % 2]}"
        rows.append(empty | {"patient": f"b{i}", "text": text, "Reportable": "No" * (i > 2)})
    model = train(tmp_path, rows)
    doc = spacy.load(model)(NOTES[0])
    assert doc.cats["site:not reportable"] > 0.5 and doc._.kwcls["site"]["label"] == ""
    run("evaluate", model, tmp_path / "table.csv", "--output", tmp_path / "scores.json")
    printed = capsys.readouterr().out
    assert "Skipped 3 rows" in printed
    assert "Of 197 rows marked not reportable, 0 have an accepted code" in printed
    assert json.loads((tmp_path / "scores.json").read_text())["site"]["reports"] == 400


def test_no_threshold_is_fitted_on_reports_that_trained_the_model(model, tmp_path, refusal, capsys):
    shutil.copytree(model, tmp_path / "model")
    first = train(tmp_path, demo_rows(), "--resume", "--dev", DEMO / "reports.csv")
    assert "every dev report has trained this model" in capsys.readouterr().out
    assert not spacy.load(first)(LOBULAR)._.kwcls["site"]["accepted"]
    shouted = write_csv(
        tmp_path / "old.csv", [r | {"text": r["text"].upper()} for r in demo_rows()]
    )
    assert "has trained this" in refusal("calibrate", first, shouted, "--output", tmp_path / "out")


def test_going_on_with_a_few_corrections_is_refused(model, tmp_path, refusal):
    table = write_csv(tmp_path / "few.csv", demo_rows()[:60])
    options = "--output", tmp_path / "out", "--paths.start_from", model, *OPTIONS
    assert "Train on all the data" in refusal("train", table, *options)


def test_accuracy_on_real_reports(shared_data, tmp_path):
    """From 509 reports, a small network must not spoil what the reader knows."""
    options = "--label", "histology", "--group", "id", *SMALL, SHORT
    run("train", shared_data / "tcga/dev.jsonl.gz", "--output", tmp_path / "model", *options)
    scores = []
    for model in (tmp_path / "model", "builtin:pathology"):
        run("evaluate", model, shared_data / "tcga/train.jsonl.gz", "--output", tmp_path / "s.json")
        scores.append(json.loads((tmp_path / "s.json").read_text())["histology"]["micro_f1"])
    assert scores[0] > scores[1] - 0.01 > 0.8
