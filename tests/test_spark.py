import os
import shutil

import pytest

from spacy_kwcls import extras
from spacy_kwcls.errors import InputError
from spacy_kwcls.spark import add_predictions
from tests.support import ROOT, demo_rows, read_jsonl, run, write_csv

MODEL = ROOT / "tests/formats/v1/default"


def test_spark_gives_the_rows_of_the_command(spark, tmp_path):
    rows = [{"id": row["id"], "Text": row["text"]} for row in demo_rows()[:200]]
    rows[5]["Text"], rows[6]["Text"] = None, "NULL"
    table, output = write_csv(tmp_path / "in.csv", rows), tmp_path / "out.jsonl"
    run("predict", MODEL, table, "--top=2", "--evidence", "--output", output)
    # The executors must do without the folder.
    model = shutil.copytree(MODEL, tmp_path / "model")
    frame = spark.createDataFrame(rows, "id string, Text string").repartition(6)
    coded = add_predictions(frame, model, top=2, evidence=True)
    shutil.rmtree(model)
    found = {row.id: row.asDict(recursive=True) for row in coded.collect()}
    assert len(found) == len(rows)
    for row, expected in zip(rows, read_jsonl(output), strict=True):
        assert flatten(found[row["id"]]) == pytest.approx(
            flatten(row | {"error": None} | expected), abs=1e-5
        )


def flatten(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for name, part in parts for k, v in flatten(part, f"{path}/{name}").items()}


def test_a_worker_loads_the_model_once(spark, monkeypatch, tmp_path):
    frame = spark.createDataFrame([("melanoma",)] * 80, "text string").repartition(8)
    map_in_arrow, log = type(frame).mapInArrow, tmp_path / "tasks"

    def watching(self, predict, schema):
        def task(parts):
            from spacy_kwcls.spark import _loaded

            yield from predict(parts)
            model = list(_loaded.values())[-1]
            model.tasks_served = getattr(model, "tasks_served", 0) + 1
            with log.open("a") as file:
                print(os.getpid(), model.tasks_served, file=file)

        return map_in_arrow(self, task, schema)

    monkeypatch.setattr(type(frame), "mapInArrow", watching)
    assert len(add_predictions(frame, MODEL).collect()) == 80
    tasks = [line.split() for line in log.read_text().splitlines()]
    loads = sum(served == "1" for _, served in tasks)
    assert loads == len({worker for worker, _ in tasks}) < len(tasks)


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ("report string", "no column 'text'. Its columns are: report"),
        ("text int", "'text' is not text"),
        ("text string, Site string", "a column 'site'. Give prefix"),
    ],
)
def test_a_frame_that_does_not_fit_is_refused_at_once(spark, schema, message):
    with pytest.raises(InputError, match=message):
        add_predictions(spark.createDataFrame([], schema), MODEL)


def test_a_prefix_keeps_the_frame_s_own_labels(spark):
    frame = spark.createDataFrame([("Skin.", "Melanoma.", "x")], "a string, b string, site string")
    (row,) = add_predictions(frame, MODEL, text=["a", "b"], prefix="new_").collect()
    assert (row.site, row.new_histology, row.new_error) == ("x", "8720", None)


def test_without_the_extra_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setattr(extras, "has_extra", lambda _: False)
    with pytest.raises(InputError, match=r'pip install "spacy-kwcls\[spark\]"'):
        add_predictions(None, MODEL)
