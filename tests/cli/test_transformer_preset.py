import json
import os
import shutil

import pytest
import spacy

from spacy_kwcls import extras
from spacy_kwcls.errors import InputError
from tests.support import (
    DEMO,
    ENCODER,
    demo_rows,
    python,
    read_csv,
    read_jsonl,
    run,
    small_transformer,
    write_csv,
)

TRAIN = ["train", DEMO / "reports.csv", "--preset=transformer", "--label=histology"]
TEXT = "Biopsy, liver. Diagnosis: hepatocellular carcinoma, grade 2, 14 mm."

WITH_NO_NETWORK = """
import json, socket, sys

def refuse(*_):
    raise SystemExit("the network was used")

socket.socket.connect = socket.getaddrinfo = refuse
import spacy
print(json.dumps(spacy.load(sys.argv[1])(sys.argv[2]).cats))
"""


@pytest.fixture(scope="module")
def model(tiny_encoder, demo_terms, tmp_path_factory):
    folder = tmp_path_factory.mktemp("transformer")
    encoder = shutil.copytree(tiny_encoder, folder / "encoder")
    options = ["--label=site", "--group=patient", "--terms", demo_terms, "--training.max_epochs=4"]
    run(*TRAIN, "--output", folder / "model", *options, *small_transformer(encoder))
    shutil.rmtree(encoder)
    return folder / "model"


def test_it_learns_and_is_calibrated(model, tmp_path):
    run("evaluate", model, DEMO / "reports.csv", "--output", tmp_path / "scores.json")
    scores = json.loads((tmp_path / "scores.json").read_text())["histology"]
    assert scores["macro_f1"] > 0.8
    assert scores["accepted"]["coverage"] > 0.5


def test_predict_gives_evidence_and_takes_any_text(model, tmp_path):
    table = tmp_path / "in.jsonl"
    table.write_text("\n".join(json.dumps({"text": t}) for t in [TEXT, "", "melanoma \ud800"]))
    run("predict", model, table, "--evidence", "--output", tmp_path / "out.jsonl")
    rows = read_jsonl(tmp_path / "out.jsonl")
    assert [row["histology"] for row in rows] == ["8170", "", "8720"]
    assert "hepatocellular" in rows[0]["histology_evidence"][0]["text"]


def test_the_other_commands_take_it(model, tmp_path):
    table = write_csv(tmp_path / "in.csv", demo_rows()[:200])
    run("calibrate", model, table, "--target-accuracy=0.9", "--output", tmp_path / "again")
    assert spacy.load(tmp_path / "again")(TEXT).cats == spacy.load(model)(TEXT).cats
    run("bigrams", model, table, "--output", tmp_path / "bigrams.csv")
    run("keywords", model, "--output", tmp_path / "keywords.csv")
    for name in ("bigrams.csv", "keywords.csv"):
        assert "8170" in {row["label"] for row in read_csv(tmp_path / name)}


def test_resume_goes_on_from_the_trained_encoder(model, tmp_path, refusal):
    shutil.copytree(model, tmp_path / "model")
    options = ["--resume", "--output", tmp_path / "model", "--training.max_steps=1"]
    assert "another architecture" in refusal(*TRAIN, *options, "--preset=cnn")
    run(*TRAIN, "--label=site", *options, *small_transformer(tmp_path / "gone")[:4])
    assert spacy.load(tmp_path / "model")(TEXT).cats["histology:8170"] > 0.5


def test_minilm_trains_under_spacy_train_and_loads_offline(tiny_encoder, tmp_path):
    table = write_csv(tmp_path / "in.csv", demo_rows()[:40])
    options = [f"--paths.train={table}", "--corpora.labels=site", "--training.max_steps=1"]
    options += ["--output", tmp_path, "--vars.encoder", ENCODER]
    python("-m", "spacy", "train", "configs/transformer.cfg", *options)
    model, empty_cache = tmp_path / "model-best", os.environ | {"HF_HOME": str(tmp_path / "hub")}
    cats = json.loads(python("-c", WITH_NO_NETWORK, model, TEXT, env=empty_cache))
    assert cats == pytest.approx(spacy.load(model)(TEXT).cats, abs=1e-5)
    suffixes = {file.suffix for file in (model / "kw_textcat").rglob("*.*")}
    assert suffixes == {".json", ".safetensors", ".tsv"}


def test_an_encoder_that_is_not_there_is_named(tiny_encoder, tmp_path, refusal):
    message = refusal(*TRAIN, "--vars.encoder", tmp_path / "absent", "--output", tmp_path / "m")
    assert f"Can't load the encoder {tmp_path / 'absent'}" in message


def test_without_the_extra_the_error_gives_the_install_command(monkeypatch, tmp_path, refusal):
    monkeypatch.setattr(extras, "has_extra", lambda _: False)
    assert 'pip install "spacy-kwcls[transformers]"' in refusal(*TRAIN, "--output", tmp_path / "m")


def test_a_saved_one_asks_for_the_extra_too(model, monkeypatch):
    monkeypatch.setattr(extras, "has_extra", lambda _: False)
    with pytest.raises(InputError, match=r"spacy-kwcls\[transformers\]"):
        spacy.load(model)
