"""Each folder here was saved from the demo data in one format version. Never write one again."""

import json
from pathlib import Path

import pytest
import spacy

from spacy_kwcls.terms.terminology import Terminology

VERSIONS = sorted(Path(__file__).parent.glob("v*"))


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_saved_models_give_the_predictions_that_they_gave(folder):
    for model, cases in json.loads((folder / "predictions.json").read_text()).items():
        if model == "transformer":
            pytest.importorskip("spacy_transformers", reason="needs the transformers extra")
        nlp = spacy.load(folder / model)
        for case in cases:
            found = nlp(case["text"])._.kwcls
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
