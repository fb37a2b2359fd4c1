import re
import subprocess
import sys

import pytest
import spacy

from scripts import make_configs
from spacy_kwcls.presets import presets
from spacy_kwcls.terms.terminology import Terminology
from tests.support import DEMO, ROOT, SMALL, demo_rows, run

TABLE = "--paths.train", DEMO / "reports.csv", "--corpora.labels", "histology", *SMALL


def spacy_command(*arguments):
    command = [sys.executable, "-m", "spacy", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    return done.returncode, done.stdout + done.stderr


def test_train_names_the_keywords_source_and_ends_with_the_best_thresholds(tmp_path):
    options = "--output", tmp_path, "--training.max_epochs", 3
    status, said = spacy_command("train", presets()["default"], *TABLE, *options)
    (task,) = spacy.load(tmp_path / "model-best").get_pipe("kw_textcat").tasks
    assert status == 0
    assert "keywords from NPMI for 16 of the classes" in said
    assert said.count(task.acceptance.summary) == 1


@pytest.mark.parametrize(
    ("option", "message"),
    [("--corpora.labels=stage", "no column"), ("--training.optimizer.learn_rate=1e30", "diverged")],
)
def test_train_shows_a_mistake_without_a_traceback(option, message):
    status, said = spacy_command("train", presets()["cnn"], *TABLE, option)
    assert status != 0
    assert message in said
    assert "Traceback" not in said


def test_debug_data_counts_the_words_and_finds_no_overlap():
    _, said = spacy_command("debug", "data", presets()["cnn"], *TABLE, "--no-format")
    assert "No overlap between training and evaluation data" in said
    tokens = sum(len(re.findall(r"\w+|[^\w\s]+", row["text"])) for row in demo_rows())
    assert int(re.search(r"(\d+) total word", said)[1]) == pytest.approx(0.85 * tokens, rel=0.03)


@pytest.mark.parametrize("preset", presets())
def test_each_preset_is_what_the_template_gives(preset):
    assert (ROOT / f"configs/{preset}.cfg").read_text() == make_configs.render(preset)


def test_a_built_terminology_serves_as_a_source(demo_terms, tmp_path):
    run("terms", demo_terms, "--output", tmp_path / "again")
    assert list(Terminology(tmp_path / "again").records()) == list(
        Terminology(demo_terms).records()
    )
