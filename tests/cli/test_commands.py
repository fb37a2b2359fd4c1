import json
import shutil

import pyarrow.parquet
import pytest
import spacy
from sklearn.metrics import f1_score
from spacy.tokens import DocBin

from spacy_kwcls.corpus.reports import Columns
from spacy_kwcls.corpus.sources import read_reports
from spacy_kwcls.presets import presets
from tests.support import DEMO, SMALL, all_bytes, demo_rows, read_csv, read_jsonl, run, write_csv

QUICK = ["--training.max_epochs", 2, *SMALL]


def test_predict_gives_each_row_what_the_pipeline_gives(demo_model, demo_nlp, tmp_path):
    for suffix in ("jsonl", "csv", "parquet"):
        run("predict", demo_model, DEMO / "reports.csv", "--output", tmp_path / f"out.{suffix}")
    rows = demo_rows()
    results = [doc._.kwcls["histology"] for doc in demo_nlp.pipe(row["text"] for row in rows)]
    parquet = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist()
    for written in (read_jsonl(tmp_path / "out.jsonl"), read_csv(tmp_path / "out.csv"), parquet):
        assert [row["id"] for row in written] == [row["id"] for row in rows]
        assert [row["histology"] for row in written] == [result["label"] for result in results]
        confidences = [float(row["histology_confidence"]) for row in written]
        assert confidences == pytest.approx([result["confidence"] for result in results], abs=1e-6)


def test_a_row_that_can_t_be_classified_costs_only_itself(demo_model, tmp_path, capsys):
    texts = ["melanoma", " .. ", "word " * 200_001, "glioblastoma"]
    table = write_csv(tmp_path / "in.csv", [{"text": text} for text in texts])
    run("predict", demo_model, table, "--output", tmp_path / "out.jsonl")
    rows = read_jsonl(tmp_path / "out.jsonl")
    assert [row["id"] for row in rows] == ["1", "2", "3", "4"]
    assert [row["histology"] for row in rows] == ["8720", "", "", "9440"]
    assert ["error" in row for row in rows] == [False, True, True, False]
    assert "2 could not be classified" in capsys.readouterr().err


def test_predict_reads_a_folder_of_text_files(demo_model, tmp_path, capsys):
    (tmp_path / "in/2024").mkdir(parents=True)
    for name, content in {
        "0007.txt": "Skin: mélanoma".encode("cp1252"),
        "2024/b.TXT": "Brain: glioblastoma".encode("utf-16"),
        "empty.txt": b"",
        "huge.txt": b"word " * 300_000,
        "old.spacy": b"",
        "stray.txt": b"melanoma \x81\xe9",
        ".hidden.txt": b"melanoma",
    }.items():
        (tmp_path / "in" / name).write_bytes(content)
    run("predict", demo_model, tmp_path / "in", "--output", tmp_path / "out.jsonl")
    assert [
        (r["id"], r["histology"], "error" in r) for r in read_jsonl(tmp_path / "out.jsonl")
    ] == [
        ("0007.txt", "8720", False),
        ("2024/b.TXT", "9440", False),
        ("empty.txt", "", True),
        ("huge.txt", "", True),
        ("stray.txt", "", True),
    ]
    assert "left out 1 of the files" in capsys.readouterr().err


def test_training_says_what_it_skipped_and_what_dev_shares(tmp_path, capsys):
    rows = demo_rows()[:100]
    dev = write_csv(tmp_path / "dev.csv", rows[90:] + demo_rows()[100:120])
    rows[0]["text"], rows[1]["site"], rows[2]["site"] = "", "", "NA"
    options = ["--label=site", "--dev", dev, "--output", tmp_path / "model", *QUICK]
    run("train", write_csv(tmp_path / "in.csv", rows), *options)
    said = capsys.readouterr().err
    assert "skipped 3 of the rows: 1 with no text, 2 with no label" in said
    assert "10 of the dev reports share" in said


def test_a_large_part_is_converted_to_a_folder_that_spacy_reads(tmp_path, monkeypatch):
    monkeypatch.setattr("spacy_kwcls.training.conversion.MAX_FILE_WORDS", 5_000)
    for _ in range(2):
        run("convert", DEMO / "reports.csv", "--label=site", "--output", tmp_path / "corpus")
    assert len(list((tmp_path / "corpus/train.spacy").iterdir())) > 1
    theirs = spacy.training.Corpus(tmp_path / "corpus")(spacy.blank("en"))
    ours = read_reports(tmp_path / "corpus", Columns())
    expected = sorted(row["text"] for row in demo_rows())
    assert sorted(eg.text for eg in theirs) == sorted(r.text for r in ours) == expected


def test_evaluate_counts_classes_that_training_never_saw(demo_model, demo_nlp, tmp_path):
    rows = demo_rows()[:100]
    rows[0]["histology"] = "9999"
    gold = [row["histology"] for row in rows]
    guesses = [demo_nlp(row["text"])._.kwcls["histology"]["label"] for row in rows]
    table = write_csv(tmp_path / "in.csv", [r | {"histology": r["histology"] + ".0"} for r in rows])
    run("evaluate", demo_model, table, "--output", tmp_path / "scores.json")
    scores = json.loads((tmp_path / "scores.json").read_text())["histology"]
    for kind in ("micro", "macro"):
        assert scores[f"{kind}_f1"] == pytest.approx(f1_score(gold, guesses, average=kind))


def test_a_model_remembers_its_text_columns(tmp_path):
    rows = [
        {"Site code": row["site"], "a": row["text"][:30], "b": row["text"][30:]}
        for row in demo_rows()
    ]
    table, model = write_csv(tmp_path / "in.csv", rows), tmp_path / "model"
    run("train", table, "--label", "Site code", "--text", "a", "b", "--output", model, *QUICK)
    run("predict", model, table, "--output", tmp_path / "out.jsonl")
    expected = spacy.load(model)(f"{rows[0]['a']}\n{rows[0]['b']}")._.kwcls["Site code"]
    confidence = read_jsonl(tmp_path / "out.jsonl")[0]["Site code_confidence"]
    assert confidence == pytest.approx(expected["confidence"], abs=1e-6)


def test_convert_keeps_gold_labels_sparse_and_patients_apart(tmp_path):
    rows = [row | {"patient": str(i // 3)} for i, row in enumerate(demo_rows())]
    options = ["--label", "site", "--label", "histology", "--group", "patient"]
    run("convert", write_csv(tmp_path / "in.csv", rows), *options, "--output", tmp_path / "corpus")
    vocab, by_id, patients = spacy.blank("en").vocab, {row["id"]: row for row in rows}, []
    for part in ("train", "dev", "test"):
        docs = list(DocBin().from_disk(tmp_path / f"corpus/{part}.spacy").get_docs(vocab))
        patients.append({doc.user_data["kwcls"]["group"] for doc in docs})
        for doc in docs:
            row = by_id.pop(doc.user_data["kwcls"]["id"])
            assert doc.text == row["text"]
            assert doc.cats == {f"site:{row['site']}": 1, f"histology:{row['histology']}": 1}
    assert not by_id
    assert sum(map(len, patients)) == len(set().union(*patients))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, ["--label", "grade"], "no column 'grade'"),
        ({"site": ""}, ["--label", "site"], "a label for 'site'"),
        ({"site": "C34"}, ["--label", "site"], "single class"),
        ({}, ["--label", "site", "--group", "person"], "no column 'person'"),
        ({}, ["--label", "site", "--dev", "absent.csv"], "Can't read absent.csv"),
        ({}, ["--label", "site", "--keywords", "cui"], "--terms"),
        ({}, ["--label", "site", "--keywords", "keywords.csv"], "the class 'C99'"),
        ({}, ["--label", "site", "--keywords", "absent.csv"], "absent.csv is not"),
        ({}, ["--label", "site", "--terms", "."], "not a terminology folder"),
        ({}, ["--label", "site", "--class-weights", "0"], "mu must be above 0"),
        ({}, ["--label", "site", "--training.max_epoch", "1"], "max_epoch"),
        ({}, ["--label", "site", "--nowhere.key", "1"], "nowhere"),
        ({}, ["--label", "site", "--target-accuracy", "97"], "from 0.5 to under 1"),
        ({}, ["--label", "site", "--initialize.components.kw_textcat.reader=on"], "one of none"),
        ({}, ["--label", "site", "--config", "in.csv"], "in.csv is not a spaCy config"),
        ({}, ["--label", "site", "--training.max_epochs", "x"], "should be a valid integer\n"),
        ({}, ["--label", "site", "--output", "in.csv/model"], "not a writable folder"),
        ({}, ["--label", "site", "--resume"], "no saved weights"),
    ],
)
def test_bad_input_is_refused_before_training(
    tmp_path, monkeypatch, refusal, change, options, message
):
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "in.csv", [row | change for row in demo_rows()[:100]])
    (tmp_path / "keywords.csv").write_text("label,keyword\nC99,word\n")
    assert message in refusal("train", "in.csv", "--output", "model", *options)
    assert not list(tmp_path.glob("model*"))


def test_output_never_replaces_an_input_or_a_stranger_s_folder(demo_model, tmp_path, refusal):
    table = write_csv(tmp_path / "in.csv", demo_rows()[:50])
    assert "overwrite the input" in refusal("predict", demo_model, table, "--output", table)
    command = ["train", DEMO / "reports.csv", "--label", "site", "--output", tmp_path]
    assert "did not write" in refusal(*command)
    for i, place in enumerate(["", "vocab", "kw_textcat/tasks"]):
        shutil.copy(table, shutil.copytree(demo_model, tmp_path / f"model{i}") / place)
        assert "did not write" in refusal(*command[:-1], tmp_path / f"model{i}")
    assert read_csv(table) == demo_rows()[:50]


def test_a_failed_run_keeps_the_earlier_result(demo_model, tmp_path, refusal):
    (tmp_path / "in.csv").write_text("id,text\n" + "1,melanoma\n" * 600 + '2,"unclosed\n')
    (output := tmp_path / "out.csv").write_text("earlier")
    assert "row 602" in refusal("predict", demo_model, tmp_path / "in.csv", "--output", output)
    assert output.read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 2


def test_resume_takes_up_an_interrupted_run_and_new_classes(demo_model, tmp_path):
    shutil.copytree(demo_model, tmp_path / "model.partial/model-last")
    rows = [*demo_rows(), demo_rows()[0] | {"histology": "8000", "text": "neoplasm"}]
    table, model = write_csv(tmp_path / "in.csv", rows), tmp_path / "model"
    options = ["--preset", "cnn", "--resume", "--training.max_steps", 1, *SMALL[:4]]
    run("train", table, "--label", "histology", "--output", model, *options)
    cats = spacy.load(model)("Diagnosis: hepatocellular carcinoma").cats
    assert "8000" in cats
    assert max(cats, key=cats.get) == "8170"
    assert not (tmp_path / "model.partial").exists()


def test_a_diverged_run_says_so(tmp_path, refusal):
    options = [
        "--label=site",
        "--training.dropout=0",
        *QUICK,
        "--training.optimizer.learn_rate=1e30",
    ]
    assert "diverged" in refusal(
        "train", DEMO / "reports.csv", "--output", tmp_path / "m", *options
    )


def test_init_config_writes_a_config_that_trains_like_its_preset(tmp_path):
    run("init-config", "--preset", "paper", tmp_path / "my.cfg")
    assert (tmp_path / "my.cfg").read_text() == presets()["paper"].read_text()
    for name, choice in [("a", ["--preset", "paper"]), ("b", ["--config", tmp_path / "my.cfg"])]:
        options = ["--label", "site", "--output", tmp_path / name, *choice, *QUICK]
        run("train", DEMO / "reports.csv", *options)
    assert all_bytes(tmp_path / "a/kw_textcat") == all_bytes(tmp_path / "b/kw_textcat")
