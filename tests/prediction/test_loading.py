import shutil
from pathlib import Path

import pytest

from spacy_kwcls.prediction.loading import load_predictor
from tests.support import DEMO, ROOT, python

SAVED = ROOT / "tests/formats"
MODELS = [
    Path("builtin:pathology"),
    Path("builtin:radiology"),
    SAVED / "v1/default",
    SAVED / "v2/coder",
]

PREDICT = """
import sys
from spacy_kwcls.cli.main import main
assert not main(["predict", *sys.argv[1:]])
print("imported:", *{"spacy", "torch", "sklearn"} & set(sys.modules))
"""


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.name)
def test_a_model_predicts_without_spacy_and_is_the_same_model(model, tmp_path):
    printed = python("-c", PREDICT, model, DEMO / "pathology.csv", "--output", tmp_path / "o.csv")
    assert printed.splitlines()[-1] == "imported:"
    assert load_predictor(model).fingerprint == load_predictor(model, with_nlp=True).fingerprint


def test_a_disabled_component_is_left_to_spacy(tmp_path, refusal):
    config = Path(shutil.copytree(SAVED / "v1/cnn", tmp_path / "model")) / "config.cfg"
    config.write_text(config.read_text().replace("disabled = []", 'disabled = ["kw_textcat"]'))
    command = "predict", config.parent, DEMO / "pathology.csv", "--output", tmp_path / "o.csv"
    assert "no trained component" in refusal(*command)
