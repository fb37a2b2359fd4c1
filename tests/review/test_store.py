import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from scipy.stats import binomtest

from benchmarks.feeds import message
from spacy_kwcls.classifier.confidence import lowest_threshold
from spacy_kwcls.corpus.reports import Columns
from spacy_kwcls.corpus.sources import read_reports
from spacy_kwcls.review import audit, worklist
from spacy_kwcls.review.audit import Share
from spacy_kwcls.review.forms import Form
from spacy_kwcls.review.store import open_store
from tests.cli.test_registry_files import patients_in
from tests.support import DEMO, SMALL, demo_rows, read_csv, run, write_csv

LEFT, RIGHT = (f"{side} breast, core:\n- ductal carcinoma." for side in ("Left", "Right"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "work.sqlite"


@pytest.fixture
def store(path):
    with closing(open_store(path, create=True)) as store:
        yield store


def queue(path, content, *options, model="builtin:pathology"):
    source = path.with_name("input.csv")
    write_csv(source, content) if isinstance(content, list) else source.write_bytes(
        content.encode()
    )
    run("queue", model, source, "--store", path, *options)


def confirm(store, number, reviewer="first", **codes):
    row = worklist.report_of(store, number)
    answer = Form.saved(store, row["model"]).proposal(json.loads(row["coded"]))
    answer["tumors"] = [tumor | codes for tumor in answer["tumors"]]
    worklist.decide(store, number, row["version"], answer, reviewer)


def states(store):
    return [row["state"] for row in store.execute("SELECT state FROM report ORDER BY number")]


def test_a_table_queued_twice_adds_nothing_and_a_corrected_one_reopens(path, store):
    first = [{"id": "A", "text": LEFT}, {"id": "B", "text": LEFT}, {"id": "B", "text": RIGHT}]
    queue(path, first)
    for number in (1, 2, 3):
        confirm(store, number)
    queue(path, first[::-1])
    assert states(store) == ["reviewed"] * 3
    queue(path, [{"id": "A", "text": RIGHT}])
    queue(path, first)
    assert states(store) == ["open", "reviewed", "reviewed"]
    assert worklist.report_of(store, 1)["text"] == RIGHT and len(worklist.history(store, 1)) == 1
    assert worklist.reason_counts(store) == {"corrected": 1}


def test_rows_with_no_id_do_not_correct_those_of_another_file(path, store):
    for text in (LEFT, RIGHT, LEFT):
        queue(path, [{"text": text}])
    assert states(store) == ["open", "open"]


def test_hl7_versions_of_different_days_make_one_report(path, store):
    days = [
        message("A", LEFT),
        message("A", "Lobular carcinoma.", kind="35265-8", time="20260104"),
        message("A", RIGHT, status="C", time="20260105"),
    ]
    for day in days:
        queue(path, day)
        assert states(store) == ["open"]
        confirm(store, 1)
    for day in days:
        queue(path, day)
    (tumor,) = json.loads(worklist.report_of(store, 1)["answer"])["tumors"]
    assert (tumor["laterality"], tumor["histology"], states(store)) == ("1", "8520", ["reviewed"])
    queue(path, message("A", [], status="X", time="20260106"))
    queue(path, days[0])
    assert states(store) == ["withdrawn"] and len(worklist.history(store, 1)) == 3
    with pytest.raises(worklist.ConflictError):
        confirm(store, 1)


def test_a_corrected_patient_is_taken_and_the_review_still_holds(path, store):
    first = message("A", LEFT, patient="11^^^^MR")
    for day in (first, message("A", LEFT, status="C", time="20260105", patient="22^^^^MR"), first):
        queue(path, day)
        if states(store) == ["open"] and not worklist.history(store, 1):
            confirm(store, 1)
    run("export", path, "--output", path.with_name("out.xml"))
    ((_, (tumor,)),) = patients_in(path.with_name("out.xml"))
    assert (tumor["medicalRecordNumber"], tumor["abstractedBy"]) == ("22", "KWR")


def test_two_patients_with_one_accession_stay_two_reports(path, store):
    days = message("A", LEFT), message("A", RIGHT, patient="2^^^^MR", time="20260101")
    for day in (*days, *days[::-1]):
        queue(path, day)
    assert [worklist.report_of(store, n)["text"] for n in (1, 2)] == [LEFT, RIGHT]
    assert states(store) == ["open"] * 2 and "corrected" not in worklist.reason_counts(store)


def test_a_waiting_cancer_is_not_closed_by_another_text_of_its_name(path, store, tmp_path):
    (tmp_path / "files").mkdir()
    for text in (LEFT, "Breast: fibroadenoma."):
        (tmp_path / "files/report.txt").write_text(text)
        run("queue", "builtin:pathology", tmp_path / "files", "--store", path, "--audit=0")
        queue(path, [{"id": "A", "text": text}], "--audit=0")
    assert states(store) == ["open", "open", "closed"]


def test_an_ssn_that_names_a_patient_or_a_file_is_written_nowhere(path, tmp_path):
    queue(path, [{"patient": "078-05-1120", "text": text} for text in (LEFT, RIGHT)])
    source, files = ("builtin:pathology", tmp_path / "input.csv"), tmp_path / "files"
    files.mkdir()
    (files / "078-05-1120.txt").write_text(LEFT)
    run("predict", *source, "--output", tmp_path / "out1.csv", "--keep", "patient")
    run("predict", source[0], files, "--output", tmp_path / "out2.csv")
    run("predict", *source, "--output", tmp_path / "out3.xml")
    run("export", path, "--output", tmp_path / "out4.csv")
    assert not any(b"05-1120" in own.read_bytes() for own in [path, *tmp_path.glob("out*")])
    first, second = read_csv(tmp_path / "out4.csv")
    assert first["patient"] == second["patient"] != ""


def test_xml_since_a_day_has_all_reports_of_the_patients_that_changed(path, store):
    rows = [("A", "1", "2025-01-01"), ("B", "1", "2026-01-01"), ("C", "2", "2025-01-01")]
    queue(path, [{"id": i, "patient": p, "collected": day, "text": LEFT} for i, p, day in rows])
    for number in (1, 2, 3):
        confirm(store, number)
    store.execute("UPDATE report SET changed = '2000-01-01' WHERE id != 'B'")
    run("export", path, "--since=2020-01-01", "--output", path.with_name("out.xml"))
    ((_, (tumor,)),) = patients_in(path.with_name("out.xml"))
    assert tumor["dateOfDiagnosis"] == "20250101"
    assert "C50.9 of 2025, C50.9 of 2026" in tumor["textRemarks"]


def test_a_benign_brain_tumour_waits_for_a_registrar(path, store):
    rows = [{"text": "A 2 cm meningioma."}, {"text": "Clear lungs."}]
    queue(path, rows, "--audit=0", model="builtin:radiology")
    assert states(store) == ["open", "closed"]


def test_undo_passes_over_what_another_reviewer_has_overtaken(path, store):
    queue(path, [{"id": name, "text": LEFT} for name in "AB"])
    for number, reviewer in ((1, "first"), (2, "first"), (2, "second")):
        confirm(store, number, reviewer)
    assert worklist.undo(store, "first") == 1 and states(store) == ["open", "reviewed"]


def test_undo_goes_back_through_one_s_own_decisions_alone(path, store):
    queue(path, [{"id": "A", "text": LEFT}])
    confirm(store, 1, grade="1")
    confirm(store, 1, "second", grade="2")
    with pytest.raises(worklist.ConflictError, match="changed since"):
        worklist.undo(store, "first")
    worklist.undo(store, "second")
    assert json.loads(worklist.report_of(store, 1)["answer"])["tumors"][0]["grade"] == "1"
    worklist.undo(store, "first")
    assert states(store) == ["open"] and len(worklist.history(store, 1)) == 4


def test_the_export_tells_reviewed_from_accepted_and_is_trained_on_as_it_is(path, store, tmp_path):
    model, table = tmp_path / "model", tmp_path / "reviews.csv"
    run("calibrate", "builtin:pathology", DEMO / "reports.csv", "--output", model)
    rows = [{"id": r["id"], "text": r["text"] + "\n- Levels cut."} for r in demo_rows()[:400]]
    queue(path, [*rows, {"id": "benign", "text": "Skin: nevus."}], "--audit=0.3", model=model)
    for row in worklist.listed(store, "", "", size=500):
        confirm(store, row["number"])
    run("export", path, "--output", table)
    exported = read_csv(table)
    reviewed = [row for row in exported if row["status"] == "reviewed"]
    assert all(
        row["model_histology"] and not row["histology"]
        for row in exported
        if row["status"] == "accepted"
    )
    assert 0 < len(reviewed) < 390 and all(
        row["reviewer"] and row["reviewed_at"] for row in reviewed
    )
    reports = [report for report in read_reports(table, Columns(("histology",))) if report.labels]
    assert sum(report.weight for report in reports) == pytest.approx(400, abs=1.5)
    assert {report.text for report in reports} <= {row["text"] for row in rows} | {"Skin: nevus."}
    run("calibrate", "builtin:pathology", table, "--output", tmp_path / "again")
    run(
        "train",
        table,
        "--label=histology",
        "--output",
        tmp_path / "own",
        "--training.max_epochs=1",
        *SMALL,
    )
    run("export", path, "--output", tmp_path / "out.xml")
    marks = {
        tumor["abstractedBy"] for _, tumors in patients_in(tmp_path / "out.xml") for tumor in tumors
    }
    assert marks == {"KWR", "KWA"}
    accepted = audit.audits(store)[0]
    assert accepted.right.hits == accepted.right.total > 30


def test_a_threshold_from_a_sample_that_favours_right_codes_holds_with_its_weights():
    rng = np.random.default_rng(0)
    confidence, easy = rng.uniform(0.5, 1, 400_000), rng.random(400_000) < 0.2
    right = easy | (rng.random(400_000) < confidence)
    chance = np.where(easy, 0.2, 0.02)
    seen = rng.random(400_000) < chance
    even, weighted = (
        lowest_threshold(confidence[seen], right[seen], 0.95, w) for w in (None, 1 / chance[seen])
    )
    assert (
        right[confidence >= even].mean() < 0.9
        and 0.945 < right[confidence >= weighted].mean() < 0.965
    )


@pytest.mark.parametrize(("hits", "total"), [(0, 5), (97, 100), (40, 40)])
def test_the_interval_is_scipy_s_wilson_interval(hits, total):
    expected = binomtest(hits, total).proportion_ci(method="wilson")
    assert Share(hits, total).interval == pytest.approx(tuple(expected), abs=1e-6)


def test_a_laboratory_whose_share_has_fallen_is_named():
    steady = {"2026-01": Share(60, 100), "2026-02": Share(55, 100)}
    (warning,) = audit.warnings(
        [], {"North": steady, "South": steady | {"2026-03": Share(20, 100)}}
    )
    assert "South has slipped to 20% in 2026-03, against 57% before" in warning


def test_what_is_no_store_of_ours_is_refused_and_left_alone(path, tmp_path, refusal):
    command = "queue", "builtin:pathology", DEMO / "pathology.csv", "--store"
    (tmp_path / "notes.txt").write_text("Notes, and not a database at all. " * 9)
    assert "no review store" in refusal(*command, tmp_path / "notes.txt")
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE own (x)")
    assert "no review store" in refusal(*command, tmp_path / "other.db")
    assert "no review store" in refusal("export", path, "--output", tmp_path / "out.csv")
    with closing(open_store(path, create=True)) as store:
        store.execute("PRAGMA user_version = 99")
    assert "Upgrade" in refusal(*command, path)
