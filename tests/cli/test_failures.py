"""Kills, full disks, inputs past the limits and damaged models."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
import spacy

from benchmarks.feeds import message
from spacy_kwcls.errors import InputError
from spacy_kwcls.prediction.loading import load_predictor
from tests.support import DEMO, ROOT, SMALL, all_bytes, demo_rows, python, read_csv, run, write_csv

resource = pytest.importorskip("resource", reason="needs Unix signals and limits")

TABLE = DEMO / "reports.csv"
SAVED = ROOT / "tests/formats/v1/default"
TRAIN = ["train", TABLE, "--label=histology", "--preset=cnn", *SMALL]


def start(*arguments, limit=None):
    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # A background job starts with it ignored.
        if limit:
            resource.setrlimit(limit[0], (limit[1],) * 2)

    return subprocess.Popen(
        [sys.executable, "-m", "spacy_kwcls", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=prepare,
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )


def wait_for(folder, pattern, process):
    while not any(file.stat().st_size for file in folder.glob(pattern)):
        assert process.poll() is None, process.communicate()[1]
        time.sleep(0.01)


def visible(folder):
    return sorted(path.name for path in folder.glob("[!.]*"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_prediction_keeps_the_earlier_one_and_leaves_no_worker(tmp_path, stop):
    (tmp_path / "in.csv").write_text("text\n" + "melanoma\n" * 2_000_000)
    (output := tmp_path / "out.csv").write_text("earlier")
    process = start("predict", SAVED, tmp_path / "in.csv", "--output", output, "--workers=2")
    wait_for(tmp_path, ".*/*.csv", process)
    # Ctrl-C reaches the whole group, and a kill only one process.
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
    # This returns only once the workers, which share the pipes, have gone too.
    said = process.communicate(timeout=60)[1]
    assert process.returncode and "Traceback" not in said
    assert output.read_text() == "earlier"
    assert visible(tmp_path) == ["in.csv", "out.csv"]
    assert stop == signal.SIGKILL or len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopped_training_keeps_the_earlier_model_and_can_be_resumed(tmp_path, stop):
    model = shutil.copytree(SAVED, tmp_path / "model")
    process = start(*TRAIN, "--output", model, "--training.max_epochs=9999")
    assert any(line.split()[:1] == ["5"] for line in process.stderr)
    process.send_signal(stop)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert all_bytes(model) == all_bytes(SAVED)
    run(*TRAIN, "--output", model, "--resume", "--training.max_steps=1")
    assert spacy.load(model).meta["performance"]["cats_micro_f"] > 0.9
    assert visible(tmp_path) == ["model"]


def test_a_resumed_run_that_dies_at_once_loses_nothing(demo_model, tmp_path, monkeypatch):
    def die(nlp, output, **_):
        spacy.training.loop.clean_output_dir(output)
        raise SystemExit

    shutil.copytree(demo_model, tmp_path / "model.partial/model-last")
    command = [*TRAIN, "--output", tmp_path / "model", "--resume", "--training.max_steps=1"]
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr("spacy_kwcls.training.run.train", die)
        run(*command)
    run(*command)
    assert spacy.load(tmp_path / "model").meta["performance"]["cats_micro_f"] > 0.9


@pytest.mark.parametrize(
    ("command", "name", "room"),
    [
        (["predict", SAVED, TABLE], "out.csv", 9_000),
        (["predict", SAVED, TABLE], "out.parquet", 9_000),
        (["terms", DEMO / "terms"], "terms", 9_000),
        # No room for the training text in TMPDIR.
        (TRAIN, "model", 9_000),
        # Room for the training text, but not for the weights.
        ([*TRAIN, "--components.kw_textcat.model.filters=900"], "model", 500_000),
    ],
)
def test_a_full_disk_keeps_the_earlier_result(demo_terms, tmp_path, command, name, room):
    earlier = {"terms": demo_terms, "model": SAVED}.get(name)
    output = tmp_path / name
    shutil.copytree(earlier, output) if earlier else output.write_text("earlier")
    before = all_bytes(output) if earlier else b"earlier"
    process = start(*command, "--output", output, limit=(resource.RLIMIT_FSIZE, room))
    said = process.communicate(timeout=300)[1]
    assert process.returncode == 1 and "disk" in said.splitlines()[-1] and "Traceback" not in said
    assert (all_bytes(output) if earlier else output.read_bytes()) == before


def under_memory_cap(*arguments):
    process = start(*arguments, limit=(resource.RLIMIT_DATA, 2_000_000_000))
    said = process.communicate(timeout=300)[1]
    return process.returncode, said


def test_a_file_with_no_line_breaks_is_refused_under_a_memory_cap(tmp_path):
    with (tmp_path / "in.csv").open("wb") as file:
        file.write("text\nµ\n".encode() * 30)
        file.truncate(3_000_000_000)
    code, said = under_memory_cap("predict", SAVED, file.name, "--output", tmp_path / "out.csv")
    assert code == 1 and "line 61: over the limit of 50,000,000 characters" in said


def test_reports_at_and_past_the_limit_under_a_memory_cap(tmp_path):
    texts = ["melanoma " * 111_111, "melanoma " * 4_000_000, "melanoma"]
    table = write_csv(tmp_path / "in.csv", [{"text": text, "site": "C44"} for text in texts])
    output = tmp_path / "out.csv"
    assert under_memory_cap("predict", SAVED, table, "--evidence", "--output", output)[0] == 0
    assert [row["histology"] for row in read_csv(output)] == ["8720", "", "8720"]
    code, said = under_memory_cap("train", table, "--label=site", "--output", tmp_path / "model")
    assert code == 1 and "row 3: the text is over the limit of 1,000,000 characters" in said


def test_too_many_classes_are_refused_under_a_memory_cap(tmp_path):
    rows = [{"text": f"mass {i}", "n": i} for i in range(30_000)]
    table = write_csv(tmp_path / "in.csv", rows)
    code, said = under_memory_cap("train", table, "--label=n", "--output", tmp_path / "model")
    assert code == 1 and "row 10002: 'n' is over the limit of 10,000 classes" in said


FILES = [path.relative_to(SAVED) for path in sorted(SAVED.rglob("*")) if path.is_file()]
DAMAGE = {
    "missing": None,
    "empty": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "overwritten": lambda data: b"\xff" * len(data),
    "other": lambda data: b"[]",
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", FILES, ids=str)
def test_a_damaged_model_is_refused_or_predicts_as_before(tmp_path, name, damage):
    path = shutil.copytree(SAVED, tmp_path / "model") / name
    path.write_bytes(DAMAGE[damage](path.read_bytes())) if DAMAGE[damage] else path.unlink()
    texts = [row["text"] for row in demo_rows()[:3]]
    try:
        found = load_predictor(tmp_path / "model").decide_texts(texts)
    except InputError as error:
        assert str(tmp_path / "model") in str(error)
    else:
        assert name.parts[0] != "kw_textcat"
        assert found == load_predictor(SAVED).decide_texts(texts)


def test_a_newer_format_is_refused(tmp_path):
    path = shutil.copytree(SAVED, tmp_path / "model") / "kw_textcat/component.json"
    path.write_text(path.read_text().replace('"version": 1', '"version": 9'))
    with pytest.raises(InputError, match=r"format version 9.*Upgrade"):
        spacy.load(tmp_path / "model")


def test_loading_runs_no_pickle():
    # The first load reads Numba's cache of our own compiled code, which is a pickle.
    code = """
import sys, spacy
spacy.load(sys.argv[1])
sys.addaudithook(lambda event, _: event == "pickle.find_class" and print(event))
spacy.load(sys.argv[1])
"""
    assert python("-c", code, SAVED) == ""


def test_a_message_past_the_limit_costs_its_own_row_under_a_memory_cap(tmp_path):
    with (tmp_path / "feed").open("wb") as file:
        file.write(message("A", "Melanoma.").encode())
        file.seek(300_000_000)
        file.write(message("B", "Melanoma.").encode())
    code, _ = under_memory_cap("predict", SAVED, file.name, "--output", tmp_path / "out.csv")
    first, second = read_csv(tmp_path / "out.csv")
    assert code == 0 and "limit of 30 MB" in first["error"] and second["histology"] == "8720"
