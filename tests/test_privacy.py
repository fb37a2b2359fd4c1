"""One patient's name and record number, in train and in dev, must be written nowhere."""

import pytest
import spacy
from spacy.cli.package import package
from spacy.cli.train import train

from spacy_kwcls.cli.overrides import _setting
from spacy_kwcls.presets import presets
from tests.support import DEMO, SMALL, all_bytes, demo_rows, read_csv, run, write_csv

SECRETS = ("zebedee", "quillfeather", "7741903")
GROUPS = pytest.mark.parametrize("group", [[], ["--group", "person"]], ids=["rows", "patients"])


def planted(rows, label, value):
    """Twenty reports of one patient, whose class nothing else marks so well."""
    rows = [
        {"person": str(i), "label": row[label], "text": row["text"]} for i, row in enumerate(rows)
    ]
    for i, row in enumerate(rows[:20]):
        row |= {"person": "7741903", "label": value, "text": f"Zebedee Quillfeather 7741903 {i}"}
    return rows


def assert_secret(written):
    assert b"carcinoma" in written
    for secret in SECRETS:
        assert secret.encode() not in written.lower()


def use_everywhere(model, table, folder):
    """Every output that is not meant to quote reports."""
    nlp = spacy.load(model)
    nlp("Zebedee Quillfeather 7741903")
    nlp.to_disk(folder / "again")
    (folder / "bytes").write_bytes(nlp.to_bytes())
    package(folder / "again", folder, create_sdist=False, create_wheel=False)
    run("evaluate", model, table, "--report", folder / "r.html", "--output", folder / "s.json")
    if nlp.has_pipe("kw_textcat"):
        run("predict", model, table, "--top=3", "--output", folder / "codes.csv")
        run("keywords", model, "--output", folder / "keywords.csv")
        run("bigrams", model, table, "--output", folder / "bigrams.csv")
        later = [row | {"text": f"Again. {row['text']}"} for row in read_csv(table)]
        table = write_csv(table.with_name("later.csv"), later)
        run("calibrate", model, table, "--output", folder / "calibrated")


@GROUPS
def test_kwcls_train(tmp_path, capsys, neural_preset, group):
    table = write_csv(tmp_path / "in.csv", planted(demo_rows()[:200], "histology", "9999"))
    out, options = tmp_path / "out", ["--label=label", "--dev", table, *neural_preset, *group]
    run("train", table, "--output", out / "model", "--training.max_epochs=1", *options)
    use_everywhere(out / "model", table, out)
    assert_secret(all_bytes(out) + "".join(capsys.readouterr()).encode())


@GROUPS
def test_clause_mode(tmp_path, capsys, demo_terms, group):
    table = write_csv(
        tmp_path / "in.csv", planted(read_csv(DEMO / "clauses.csv"), "label", "cancer")
    )
    out, options = tmp_path / "out", ["--label=label", "--dev", table, "--terms", demo_terms]
    run("train", table, "--preset=clauses", "--output", out / "model", *options, *group)
    use_everywhere(out / "model", table, out)
    assert_secret(all_bytes(out) + "".join(capsys.readouterr()).encode())


@GROUPS
def test_spacy_train_on_converted_files(tmp_path, capsys, neural_preset, group):
    table = write_csv(tmp_path / "in.csv", planted(demo_rows()[:200], "histology", "9999"))
    shares = "--dev-share=0", "--test-share=0"
    run("convert", table, "--label=label", "--output", tmp_path / "corpus", *shares, *group)
    _, preset, *options = map(str, neural_preset)
    overrides = {k[2:]: _setting(v) for k, v in zip(options[::2], options[1::2], strict=True)}
    overrides |= dict.fromkeys(["paths.train", "paths.dev"], str(tmp_path / "corpus"))
    train(presets()[preset], tmp_path / "out", overrides=overrides | {"training.max_epochs": 1})
    assert_secret(all_bytes(tmp_path / "out") + "".join(capsys.readouterr()).encode())


@pytest.mark.parametrize(
    "options",
    [
        ["--label=text"],
        ["--label=label", "--keywords=in.csv"],
        ["--label=label", "--config=in.csv"],
    ],
)
def test_a_report_in_the_wrong_place_is_not_quoted(tmp_path, monkeypatch, refusal, options):
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "in.csv", planted(demo_rows()[:200], "histology", "9999"))
    message = refusal("train", "in.csv", "--output=model", *options)
    assert_secret(b"carcinoma" + message.encode())


def test_a_cell_that_has_slipped_into_a_column_of_codes_is_not_saved(tmp_path, capsys):
    rows = demo_rows()[:200]
    rows[3]["histology"], rows[4]["histology"] = "Zebedee Quillfeather", "7741903"
    for row in rows[10:13]:
        row["histology"] = "unknown"
    table, model = write_csv(tmp_path / "in.csv", rows), tmp_path / "model"
    options = ["--label=histology", "--group=patient", "--training.max_epochs=1", *SMALL]
    run("train", table, "--dev", table, "--output", model, *options)
    said = "".join(capsys.readouterr())
    assert "is no ICD-O code in rows 5, 6," in said
    assert "unknown" in spacy.load(model).get_pipe("kw_textcat").labels
    run("evaluate", model, table, "--report", model / "../r.html", "--output", model / "../s.json")
    table.unlink()
    assert "(label of row 5)" in (tmp_path / "s.json").read_text()
    assert_secret(all_bytes(tmp_path) + (said + "".join(capsys.readouterr())).encode())


def test_hashed_words_still_decide_after_saving_and_going_on(tmp_path):
    rows = [{"label": "a", "text": f"common text {i} zebedee"} for i in range(15)]
    rows += [{"label": "b", "text": f"common text {i} quillfeather"} for i in range(15)]
    table, model = write_csv(tmp_path / "in.csv", rows), tmp_path / "model"
    options = ["--label=label", "--dev", table, "--preset=cnn", "--output", model, *SMALL]
    run("train", table, *options)
    run("train", table, *options, "--resume", "--training.max_epochs=1")
    nlp = spacy.load(model)
    assert (
        nlp("common text 1 zebedee").cats["a"]
        > 0.8
        > 0.2
        > nlp("common text 1 quillfeather").cats["a"]
    )
    assert_secret(b"carcinoma" + all_bytes(model))
