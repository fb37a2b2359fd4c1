import json
import random

import pytest
import spacy

from spacy_kwcls.classifier.decisions import Details
from spacy_kwcls.prediction.loading import load_predictor
from tests.support import DEMO, SMALL, demo_rows, read_csv, read_jsonl, run, write_csv

TASKS = ["site", "subsite", "histology"]
LABELS = [f"--label={task}" for task in TASKS]
FOREIGN = [
    "",
    "FAX COVER SHEET. To: tumor registry. From: pathology. 3 pages, of which this is the first.",
    "Invoice 4431: kidney dishes, 3 boxes. The total is due in 30 days.",
    "the of is",
]


@pytest.fixture(scope="module")
def model(demo_terms, tmp_path_factory):
    folder = tmp_path_factory.mktemp("default")
    # Every row lacks one label or another, and no report has the code 9450.
    rows = [r | {TASKS[i % 3]: ""} for i, r in enumerate(demo_rows()) if r["histology"] != "9450"]
    options = [*LABELS, "--group", "patient", "--terms", demo_terms, *SMALL]
    options += ["--training.max_epochs", 5]
    run("train", write_csv(folder / "in.csv", rows), "--output", folder / "model", *options)
    return folder / "model"


def predict(model, folder, rows, *options):
    run(
        "predict",
        model,
        write_csv(folder / "in.csv", rows),
        "--output",
        folder / "out.jsonl",
        *options,
    )
    return read_jsonl(folder / "out.jsonl")


def report_of(histology):
    return next(row["text"] for row in demo_rows() if row["histology"] == histology)


def test_partly_labelled_rows_train_every_task(model, tmp_path):
    run("evaluate", model, DEMO / "reports.csv", "--output", tmp_path / "scores.json")
    scores = json.loads((tmp_path / "scores.json").read_text())
    rows, written = demo_rows(), predict(model, tmp_path, demo_rows())
    for task in TASKS:
        right = [
            w[task] == r[task] for r, w in zip(rows, written, strict=True) if w[f"{task}_accepted"]
        ]
        assert scores[task]["micro_f1"] > 0.97
        assert scores[task]["accepted"]["coverage"] == len(right) / len(rows) > 0.8
        assert scores[task]["accepted"]["accuracy"] == sum(right) / len(right)


def test_the_subsite_lies_within_the_site_on_muddled_text(model):
    rng, words = random.Random(0), " ".join(row["text"] for row in demo_rows()[:99]).split()
    for doc in spacy.load(model).pipe(" ".join(rng.choices(words, k=30)) for _ in range(200)):
        site, subsite = (doc._.kwcls[task]["label"] for task in TASKS[:2])
        assert subsite.startswith(site)
        assert (
            max((c for c in doc.cats if c.startswith("subsite:")), key=doc.cats.get)
            == f"subsite:{subsite}"
        )


def test_foreign_text_is_never_accepted(model):
    for doc in spacy.load(model).pipe(FOREIGN):
        assert not any(decision["accepted"] for decision in doc._.kwcls.values())


def test_a_code_with_no_training_report_is_found_by_name_and_sent_to_review(model):
    doc = spacy.load(model)("Biopsy. Diagnosis: oligodendroglioma, grade 2.")
    assert doc._.kwcls["histology"]["label"] == "9450"
    assert not doc._.kwcls["histology"]["accepted"]


def test_a_report_s_results_do_not_depend_on_its_batch_or_on_saving(model):
    nlp, texts = spacy.load(model), [row["text"] for row in demo_rows()[:20]]
    again = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    for text, doc in zip(texts, again.pipe(texts), strict=True):
        assert doc.cats == pytest.approx(nlp(text).cats, abs=1e-5)


def test_top_lists_the_candidates_in_order(model, tmp_path):
    (row,) = predict(model, tmp_path, [{"text": "Carcinoma of the lung"}], "--top", 3)
    cats = spacy.load(model)("Carcinoma of the lung").cats
    best = sorted((cat for cat in cats if cat.startswith("subsite:")), key=cats.get, reverse=True)[
        :3
    ]
    assert [f"subsite:{candidate['label']}" for candidate in row["subsite_top"]] == best
    assert row["subsite_top"][0]["label"] == row["subsite"]


def test_a_case_takes_all_its_reports_and_a_disagreement_goes_to_review(model, tmp_path):
    rows = [
        {"tumour": "A", "text": "Biopsy. Stains are pending."},
        *[{"tumour": "B", "text": report_of("8140")}] * 3,
        {"tumour": "NULL", "text": report_of("8140")},
        {"tumour": "B", "text": report_of("8500")},
        {"tumour": "a", "text": report_of("8500")},
    ]
    first, second, nameless = predict(model, tmp_path, rows, "--case", "tumour")
    assert (first["id"], first["histology"], first["histology_accepted"]) == ("A", "8500", True)
    assert (second["id"], second["histology_accepted"]) == ("B", False)
    assert nameless["error"] == "row 6 names no case"
    backwards = predict(model, tmp_path, rows[::-1], "--case", "tumour")
    assert backwards[1]["histology_confidence"] == pytest.approx(second["histology_confidence"])


def test_calibrate_refits_thresholds_and_leaves_the_codes(model, tmp_path, capsys):
    rows = [{"text": row["text"], "histology": row["histology"]} for row in demo_rows()]
    for row in rows[::4]:
        row["histology"] = "8000"
    run("calibrate", model, write_csv(tmp_path / "lab.csv", rows), "--output", tmp_path / "new")
    assert "histology: no code is accepted" in capsys.readouterr().out
    before, after = (predict(m, tmp_path, rows[:50]) for m in (model, tmp_path / "new"))
    assert not any(row["histology_accepted"] for row in after)
    for key in ("histology", "site_accepted"):
        assert [row[key] for row in before] == [row[key] for row in after]
    options = ["--output", tmp_path / "new", "--target-accuracy", 0.6]
    run("calibrate", tmp_path / "new", tmp_path / "lab.csv", *options)
    assert any(row["histology_accepted"] for row in predict(tmp_path / "new", tmp_path, rows[:50]))


def test_further_training_withdraws_the_thresholds(model):
    nlp, text = spacy.load(model), report_of("8140")
    assert nlp(text)._.kwcls["histology"]["accepted"]
    example = spacy.training.Example.from_dict(nlp.make_doc(text), {"cats": {"histology:8500": 1}})
    nlp.update([example], sgd=nlp.resume_training())
    assert not nlp(text)._.kwcls["histology"]["accepted"]


def test_going_on_keeps_the_n_grams(model, demo_terms, tmp_path):
    options = [*LABELS, "--terms", demo_terms, "--paths.start_from", model, *SMALL[:4]]
    options += ["--training.max_steps", 1, "--training.optimizer.learn_rate", 0.0]
    run("train", DEMO / "reports.csv", "--output", tmp_path / "new", "--group", "patient", *options)
    for folder in (model, tmp_path / "new"):
        (made,) = load_predictor(folder).decide_texts([report_of("8500")], Details(signals=True))
        assert made["site"]["signals"]["ngrams"] > 0


def test_labels_that_are_not_codes_need_no_terminology(tmp_path):
    rows = [{"text": r["text"], "label": r["text"].partition(",")[0]} for r in demo_rows()[:80]]
    table = write_csv(tmp_path / "in.csv", rows)
    run("train", table, "--label", "label", "--output", tmp_path / "model", *SMALL)
    run("predict", tmp_path / "model", table, "--output", tmp_path / "out.csv")
    written = read_csv(tmp_path / "out.csv")
    assert [row["label"] for row in written] == [row["label"] for row in rows]
    assert {row["label_accepted"] for row in written} == {"False"}
