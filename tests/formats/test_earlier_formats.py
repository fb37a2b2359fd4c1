"""Each folder here was saved from the demo data in one format version. Never write one again."""

import json
import shutil
from pathlib import Path

import pytest
import spacy

from spacy_kwcls.prediction.loading import load_predictor
from spacy_kwcls.terms.terminology import Terminology
from tests.support import read_jsonl, run

VERSIONS = sorted(Path(__file__).parent.glob("v*"))


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_saved_models_give_the_predictions_that_they_gave(folder):
    for model, cases in json.loads((folder / "predictions.json").read_text()).items():
        if model == "transformer":
            pytest.importorskip("spacy_transformers", reason="needs the transformers extra")
        nlp, texts = spacy.load(folder / model), [case["text"] for case in cases]
        # The commands open a model without spaCy where they can.
        both = [nlp(text)._.kwcls for text in texts] + load_predictor(folder / model).decide_texts(
            texts
        )
        for case, found in zip(cases * 2, both, strict=True):
            assert found.keys() == case["results"].keys()
            for task, expected in case["results"].items():
                assert {key: found[task][key] for key in expected} == pytest.approx(
                    expected, abs=1e-4
                )


@pytest.mark.parametrize(
    "folder", [f for f in VERSIONS if (f / "terms").is_dir()], ids=lambda folder: folder.name
)
def test_a_saved_terminology_gives_its_names(folder):
    names = Terminology(folder / "terms").names_of_code("8720")
    assert {name for name, _ in names} == {"melanoma", "malignant melanoma"}


@pytest.mark.parametrize(
    "folder", [f for f in VERSIONS if (f / "store.sqlite").exists()], ids=lambda folder: folder.name
)
def test_a_saved_review_store_gives_its_rows_and_knows_its_messages(folder, tmp_path):
    store, output = shutil.copy(folder / "store.sqlite", tmp_path), tmp_path / "rows.jsonl"
    run("export", store, "--output", output)
    saved = read_jsonl(folder / "store.jsonl")
    assert [
        {key: row[key] for key in own} for row, own in zip(read_jsonl(output), saved, strict=True)
    ] == saved
    run("queue", "builtin:pathology", folder / "feed.hl7", "--store", store)
    run("export", store, "--output", output)
    assert [row["status"] for row in read_jsonl(output)] == [row["status"] for row in saved]
