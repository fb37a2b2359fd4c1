import shutil
import sys
from pathlib import Path

import pytest
import spacy
import torch
from hypothesis import settings
from playwright.sync_api import sync_playwright

from spacy_kwcls.text.words import split_words
from tests.support import DEMO, ROOT, SHARED_DATA, SMALL, demo_rows, run, small_transformer

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data() -> Path:
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the real reports and terminology; set KWCLS_DATA to their folder")
    return SHARED_DATA


@pytest.fixture(scope="session")
def demo_terms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("terms") / "terms"
    run("terms", DEMO / "terms", "--output", folder)
    return folder


@pytest.fixture(scope="session")
def real_terms(shared_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("terms") / "terms"
    run("terms", *(shared_data / "terms").iterdir(), "--output", folder)
    return folder


@pytest.fixture(scope="session")
def demo_model(demo_terms, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model") / "model"
    options = ["--label", "histology", "--group", "patient", "--terms", demo_terms, *SMALL]
    run("train", DEMO / "reports.csv", "--preset", "cnn", "--output", folder, *options)
    return folder


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A folder with an untrained BERT of one narrow layer, which knows the demo's words."""
    pytest.importorskip("spacy_transformers", reason="needs the transformers extra")
    from transformers import BertConfig, BertModel, BertTokenizer

    words = sorted({word for row in demo_rows() for word in split_words(row["text"])})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "##s", *".,:", *words]
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    config = BertConfig(vocab_size=len(pieces), num_hidden_layers=1, **sizes, **dropout)
    folder = tmp_path_factory.mktemp("encoder")
    torch.manual_seed(0)
    BertModel(config).save_pretrained(folder)
    BertTokenizer({piece: i for i, piece in enumerate(pieces)}).save_pretrained(folder)
    return folder


@pytest.fixture(params=["paper", "cnn", "default", "transformer"])
def neural_preset(request):
    """The options that train each neural preset in a moment."""
    if request.param != "transformer":
        return ["--preset", request.param, *SMALL]
    return ["--preset", "transformer", *small_transformer(request.getfixturevalue("tiny_encoder"))]


@pytest.fixture(scope="session")
def spark():
    sql = pytest.importorskip("pyspark.sql", reason="needs the spark extra")
    if not shutil.which("java"):
        pytest.skip("Spark needs Java 17")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        builder = sql.SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
        with builder.getOrCreate() as session:
            yield session


@pytest.fixture
def project(tmp_path):
    for folder in ("assets/demo", "configs", "scripts"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "project.yml", tmp_path)
    return tmp_path


@pytest.fixture
def demo_nlp(demo_model):
    return spacy.load(demo_model)


@pytest.fixture
def refusal(capsys):
    """Runs a command that must fail, and returns its message."""
    from spacy_kwcls.cli.main import main

    def refuse(*arguments):
        capsys.readouterr()
        assert main(list(map(str, arguments))) == 1
        return capsys.readouterr().err

    return refuse


@pytest.fixture(scope="module")
def browser():
    names = "chromium", "chromium-browser", "google-chrome"
    if not (chromium := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("needs Chromium on the PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)
