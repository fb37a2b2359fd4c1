"""Faults of other libraries and platforms that we mend, each imitated here."""

import shlex
import sys

import numpy as np
import pytest
import spacy
import srsly
import torch
from scipy.sparse import diags
from sklearn.feature_extraction.text import TfidfVectorizer

from spacy_kwcls import extras
from spacy_kwcls.reading import entities
from tests.support import DEMO, ROOT, python

MODEL = ROOT / "tests/formats/v1/cnn"


def test_a_full_gpu_is_not_called_a_damaged_model(monkeypatch, refusal, tmp_path):
    def load(_):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    monkeypatch.setattr(spacy, "load", load)
    message = refusal("calibrate", MODEL, DEMO / "reports.csv", "--output", tmp_path / "model")
    assert "out of memory" in message and "damaged" not in message


def test_cupy_without_cublas_is_named_as_such(monkeypatch, refusal, tmp_path):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(extras, "has_extra", lambda _: True)
    monkeypatch.setitem(sys.modules, "cupy.cublas", None)
    options = "--gpu-id=0", "--output", tmp_path / "o.csv"
    assert "can't load cuBLAS" in refusal("predict", MODEL, DEMO / "reports.csv", *options)


def test_a_mention_model_with_scispacy_s_quoted_false_loads(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe(
        "spancat", config={"model": {"tok2vec": {"embed": {"rows": [9, 9, 9, 9]}}}}
    ).add_label("X")
    nlp.initialize()
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "ENTITY", "pattern": "mass"}])
    nlp.to_disk(tmp_path)
    config = tmp_path / "config.cfg"
    config.write_text(config.read_text().replace("vectors = false", 'vectors = "False"'))
    with pytest.raises(ValueError, match="include_static_vectors"):
        spacy.load(tmp_path)
    assert [m[:2] for m in entities.MentionModel.load(str(tmp_path))("A mass.")] == [(2, 6)]


def test_the_umls_linker_keeps_weights_that_an_old_scikit_learn_pickled(monkeypatch):
    generation = pytest.importorskip("scispacy.candidate_generation", reason="needs the umls extra")
    vectorizer = TfidfVectorizer().fit(["liver mass", "liver cyst", "liver"])
    expected = vectorizer.transform(["liver mass"]).toarray()
    vectorizer._tfidf._idf_diag = diags(vars(vectorizer._tfidf).pop("idf_"), format="csr")
    made = type("Generator", (), {"vectorizer": vectorizer})
    monkeypatch.setattr(generation, "CandidateGenerator", lambda name: made)
    found = entities._umls_generator.__wrapped__().vectorizer.transform(["liver mass"])
    np.testing.assert_allclose(found.toarray(), expected)


def test_quoted_project_steps_work_as_windows_splits_them(tmp_path):
    steps = [
        line
        for step in srsly.read_yaml(ROOT / "project.yml")["commands"]
        for line in step["script"]
    ]
    assert all(line.startswith("python -m scripts.unquote") for line in steps if "'" in line)
    line = f"-m scripts.unquote spacy_kwcls init-config '{tmp_path / 'a b.cfg'}'"
    python(*shlex.split(line, posix=False))
    assert (tmp_path / "a b.cfg").is_file()
