import io

import pytest
import spacy
import torch
from spacy.cli.evaluate import evaluate
from spacy.tokens import DocBin
from spacy.training.initialize import init_nlp
from spacy.training.loop import train

from spacy_kwcls.presets import presets
from tests.support import DEMO, ROOT, SMALL, demo_rows, write_csv

SMALL_SETTINGS = {k[2:]: float(v) if "." in v else int(v) for k, v in zip(SMALL[::2], SMALL[1::2])}  # noqa: B905
NETWORK = "kw_textcat/network.safetensors"


def spacy_train(output, preset="cnn", change=None, **overrides):
    """Runs spaCy's loop, and returns the evaluated steps and their scores."""
    settings = {"paths.train": str(DEMO / "reports.csv"), "corpora.labels": "histology"}
    config = spacy.util.load_config(presets()[preset], settings | SMALL_SETTINGS | overrides)
    if change:
        change(config)
    log = io.StringIO()
    train(init_nlp(config), output, stdout=log)
    rows = [line.split() for line in log.getvalue().splitlines()]
    return {int(row[1]): float(row[-2]) for row in rows if row and row[0].isdigit()}


@pytest.mark.parametrize(
    ("overrides", "steps"),
    [
        ({"training.max_epochs": 2}, [0, 12, 24]),
        ({"training.max_steps": 17}, [0, 8, 16]),
        ({"training.max_epochs": -1, "training.max_steps": 13}, [0, 6, 12]),
        ({"training.max_epochs": 1, "training.eval_frequency": 5}, [0, 4, 8, 12]),
    ],
)
def test_limits_hold_and_the_last_step_is_evaluated(tmp_path, overrides, steps):
    assert list(spacy_train(tmp_path, **overrides)) == steps


def test_a_saved_config_has_its_settings_as_written(tmp_path):
    spacy_train(tmp_path, "default", **{"training.max_epochs": 1})
    saved = spacy.util.load_config(tmp_path / "model-best/config.cfg")["training"]
    assert (saved["max_epochs"], saved["max_steps"], saved["eval_frequency"]) == (1, 0, 0)
    assert saved["batcher"]["size"] == 64


def test_the_config_of_a_model_in_format_1_trains_again(tmp_path):
    config = spacy.util.load_config(
        ROOT / "tests/formats/v1/cnn/config.cfg",
        {"paths.train": str(DEMO / "reports.csv"), "paths.terms": None, "training.max_epochs": 1},
    )
    train(init_nlp(config), tmp_path, stdout=io.StringIO())
    assert spacy.load(tmp_path / "model-best").meta["performance"]["cats_micro_f"] > 0.3


def test_the_paper_preset_stops_five_epochs_after_its_lowest_dev_loss(tmp_path):
    rows = demo_rows()[:256]
    # Labels that have nothing to do with the text make the dev loss turn early.
    dev = [row | {"histology": rows[i - 1]["histology"]} for i, row in enumerate(rows)]
    paths = {
        "paths.train": str(write_csv(tmp_path / "train.csv", rows)),
        "paths.dev": str(write_csv(tmp_path / "dev.csv", dev)),
    }
    likelihoods = spacy_train(tmp_path, "paper", **paths)
    best = max(likelihoods, key=likelihoods.get)
    assert max(likelihoods) == best + 5 * 2
    saved = spacy.load(tmp_path / "model-best").meta["performance"]["cats_likelihood"]
    assert 100 * saved == pytest.approx(likelihoods[best], abs=0.01)


def test_a_stream_is_initialised_from_the_whole_corpus(tmp_path):
    spacy_train(tmp_path, **{"training.max_epochs": -1, "training.max_steps": 1})
    (task,) = spacy.load(tmp_path / "model-last").get_pipe("kw_textcat").tasks
    assert sum(task.counts) == 765
    assert set(task.labels) == {row["histology"] for row in demo_rows()}


def test_the_seed_alone_decides_the_model(tmp_path):
    def weights(name, seed, threads):
        before = torch.get_num_threads()
        torch.set_num_threads(threads)
        (tmp_path / name).mkdir()
        spacy_train(tmp_path / name, **{"system.seed": seed, "training.max_epochs": 2})
        torch.set_num_threads(before)
        return (tmp_path / name / "model-last" / NETWORK).read_bytes()

    assert weights("a", 1, 1) == weights("b", 1, 2) != weights("c", 2, 2)


@pytest.mark.parametrize("way", ["start_from", "source"])
def test_training_goes_on_from_saved_weights(demo_model, tmp_path, way):
    def source(config):
        config["components"]["kw_textcat"] = {"source": str(demo_model)}

    overrides = {"training.max_steps": 1, "training.optimizer.learn_rate": 1e-5}
    if way == "source":
        scores = spacy_train(tmp_path, change=source, **overrides)
    else:
        scores = spacy_train(tmp_path, **overrides, **{"paths.start_from": str(demo_model)})
    assert scores[0] > 90


def test_docs_with_dense_cats_and_spacy_s_own_reader_and_tokenizer(tmp_path):
    nlp, docs = spacy.blank("en"), DocBin()
    for row in demo_rows()[:300]:
        doc = nlp(row["text"])
        doc.cats = {"lung": float(row["site"] == "C34"), "other": float(row["site"] != "C34")}
        docs.add(doc)
    docs.to_disk(tmp_path / "docs.spacy")

    def stock(config):
        reader = {"@readers": "spacy.Corpus.v1", "path": str(tmp_path / "docs.spacy")}
        config["corpora"] = {"train": reader, "dev": reader}
        config["nlp"]["tokenizer"] = {"@tokenizers": "spacy.Tokenizer.v1"}

    spacy_train(tmp_path, change=stock, **{"training.max_epochs": 6})
    assert evaluate(tmp_path / "model-best", tmp_path / "docs.spacy")["cats_micro_f"] > 0.95
