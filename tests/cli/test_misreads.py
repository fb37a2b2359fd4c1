"""Files and runs that could give a wrong result without a sign."""

import json
import shutil
import unicodedata
from pathlib import PureWindowsPath

import pytest
from filelock import FileLock

from spacy_kwcls.corpus.reports import Columns
from spacy_kwcls.corpus.sources import read_reports
from spacy_kwcls.io.databases import database_uri
from spacy_kwcls.terms.terminology import Terminology
from spacy_kwcls.text.words import split_words
from tests.support import DEMO, demo_rows, read_jsonl, run, write_csv


def predict(path, *options):
    run("predict", "builtin:pathology", path, "--output", path.with_name("out.jsonl"), *options)
    return read_jsonl(path.with_name("out.jsonl"))


def test_a_broken_row_costs_its_own_rows_and_not_the_run(tmp_path):
    table = tmp_path / "t.tsv"
    table.write_text(
        "id\ttext\n1\tSkin: melanoma.\n2\tBreast carcinoma, once.\nLung: now normal.\n"
    )
    whole, head, tail = predict(table)
    assert (whole["histology"], head["histology"], head["reportable"]) == ("8720", "", "unsure")
    assert (tail["id"], tail["error"][:18]) == ("row 4", "row 4: fewer cells")


def test_a_named_encoding(tmp_path):
    table = tmp_path / "t.csv"
    table.write_text("id,text\nMüller,Melanoma can\u2019t be ruled out.\n", "mac-roman")
    (row,) = predict(table, "--encoding", "mac-roman")
    assert (row["id"], row["reasons"]) == ("Müller", ["ambiguous"])


def test_a_decomposed_accent_splits_no_word():
    assert split_words(unicodedata.normalize("NFD", "Ménétrier café.")) == ["menetrier", "cafe"]


def test_ids_keep_their_digits_and_never_collide(tmp_path):
    table = tmp_path / "t.jsonl"
    table.write_text('{"id": 1.10, "text": "a"}\n{"text": "b"}\n{"id": 2, "text": "c"}\n')
    assert [row["id"] for row in predict(table)] == ["1.10", "row 2", "2"]
    rows = [{"mrn": name, "text": "Skin: melanoma."} for name in ("0012", "12")]
    assert len(predict(write_csv(tmp_path / "t.csv", rows), "--case", "mrn")) == 1


def test_an_evident_patient_column_and_one_task_for_each_column(tmp_path):
    rows = [{"Patient_ID": "7", "text": "a", "site": site} for site in ("C34", "\\N", ".")]
    reports = list(read_reports(write_csv(tmp_path / "t.csv", rows), Columns(("site", "Site"))))
    assert [(r.group, r.labels) for r in reports] == [("7", {"site": "C34"}), ("7", {}), ("7", {})]


@pytest.mark.parametrize("date", ["Mar-{2}{3}", "{0}{1}{2}{3}-03-01 00:00:00", "3/1/{0}{1}{2}{3}"])
def test_codes_that_became_dates_are_refused(tmp_path, refusal, date):
    rows = [row | {"histology": date.format(*row["histology"])} for row in demo_rows()[:50]]
    command = "train", write_csv(tmp_path / "t.csv", rows), "--label", "histology"
    assert "made dates" in refusal(*command, "--output", tmp_path / "model")


def test_obo_comments_and_modifiers_are_no_part_of_a_name(tmp_path):
    lines = [
        "[Term]",
        "id: X:1 ! one",
        r"name: odd\Wtumor {source=a} ! note",
        "xref: ICDO:8000/3!x",
    ]
    (tmp_path / "t.obo").write_text("\n".join(lines))
    run("terms", tmp_path / "t.obo", "--output", tmp_path / "terms")
    assert Terminology(tmp_path / "terms").title("8000/3") == "odd tumor"


def test_two_trainings_can_t_share_an_output(tmp_path, refusal):
    command = "train", DEMO / "reports.csv", "--label", "site", "--output", tmp_path / "model"
    with FileLock(tmp_path / ".model.partial.lock"):
        assert "Another training" in refusal(*command)


def test_a_changed_header_is_damage(demo_model, tmp_path, refusal):
    path = shutil.copytree(demo_model, tmp_path / "model") / "kw_textcat/component.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"text_columns": ["id"]}))
    command = "predict", tmp_path / "model", DEMO / "reports.csv", "--output", tmp_path / "o.csv"
    assert "component.json has changed" in refusal(*command)


@pytest.mark.parametrize(
    "content",
    [
        "id,text\n1,Metastasis can\u2019t be ruled out.\n".encode("mac-roman"),
        "id,text\n1,METASTASIS CAN\u2019T BE RULED OUT.\n".encode("mac-roman"),
        "id,text\n1,Metastasis can\u2019t be ruled out.\n".encode() + b"2,5 \xb5m\n",
        b"id,text\n" + b"2,5 \xb5m\n" * 50 + "1,Metastasis can\u2019t be ruled out.\n".encode(),
    ],
)
def test_text_that_would_be_garbled_gets_a_message(tmp_path, refusal, content):
    (table := tmp_path / "t.csv").write_bytes(content)
    assert "--encoding" in refusal(
        "predict", "builtin:pathology", table, "--output", tmp_path / "o.csv"
    )


def test_a_garbled_file_in_a_folder_costs_its_own_row(tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "a.txt").write_text("Skin: melanoma.")
    (folder / "b.txt").write_text("Melanoma can\u2019t be ruled out.", "mac-roman")
    good, bad = predict(folder)
    assert good["histology"] == "8720" and "--encoding" in bad["error"]


def test_a_database_on_a_windows_share_is_named_with_no_host():
    for path, uri in [
        (r"\\host\a b\t", "file:////host/a%20b/t"),
        (r"C:\50%\t", "file:///C:/50%25/t"),
    ]:
        assert database_uri(PureWindowsPath(path), "ro") == f"{uri}?mode=ro"
