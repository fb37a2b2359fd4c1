from itertools import pairwise

import pytest
import spacy

from spacy_kwcls.text.words import split_words
from tests.support import DEMO, SMALL, demo_rows, read_csv, run, write_csv


def test_edited_keywords_go_back_in_and_mend_a_class(demo_model, tmp_path):
    run("keywords", demo_model, "--output", tmp_path / "keywords.csv")
    rows = read_csv(tmp_path / "keywords.csv")
    assert list(rows[0]) == ["task", "label", "name", "keyword", "source", "cui", "training_count"]
    own = next(row for row in rows if row["label"] == "8720")
    assert (own["name"], own["keyword"], own["source"]) == ("melanoma", "melanoma", "cui")
    rows += [own | {"keyword": "Lentigo maligna"}, own | {"task": "grade"}]
    options = [
        "--label=histology",
        "--label=site",
        "--keywords",
        write_csv(tmp_path / "new.csv", rows),
    ]
    run(
        "train",
        DEMO / "reports.csv",
        "--output",
        tmp_path / "m",
        *options,
        "--training.max_epochs=4",
        *SMALL,
    )
    labels = [
        spacy.load(m)("lentigo maligna")._.kwcls["histology"]["label"]
        for m in (demo_model, tmp_path / "m")
    ]
    assert labels[0] != labels[1] == "8720"
    run("keywords", tmp_path / "m", "--output", tmp_path / "again.csv")
    again = read_csv(tmp_path / "again.csv")
    assert {(r["task"], r["source"]) for r in again if r["keyword"]} == {
        ("histology", "user"),
        ("site", "npmi"),
    }


def test_a_label_that_looks_like_a_formula_survives_the_round_trip(tmp_path):
    rows = [
        {"text": r["text"], "label": "+lung" if r["site"] == "C34" else "-"} for r in demo_rows()
    ]
    command = [
        "train",
        write_csv(tmp_path / "in.csv", rows),
        "--label=label",
        "--training.max_steps=1",
        *SMALL,
    ]
    run(*command, "--output", tmp_path / "a")
    run("keywords", tmp_path / "a", "--output", tmp_path / "keywords.csv")
    assert {row["label"] for row in read_csv(tmp_path / "keywords.csv")} == {"'+lung", "'-"}
    run(*command, "--output", tmp_path / "b", "--keywords", tmp_path / "keywords.csv")
    first, second = (spacy.load(tmp_path / m).get_pipe("kw_textcat").tasks[0] for m in "ab")
    assert first.phrases == second.phrases


def test_bigrams_are_the_best_of_scoring_each_pair_above_the_floor(demo_model, demo_nlp, tmp_path):
    texts = [row["text"] for row in demo_rows()[:40]]
    rows = [{"text": text, "patient": patient} for text in texts for patient in "abc"]
    # Two known words that only one patient has side by side.
    rows += [{"text": "melanoma glioblastoma", "patient": "d"}] * 20
    table = write_csv(tmp_path / "in.csv", rows)
    run(
        "bigrams", demo_model, table, "--group=patient", "--top=2", "--output", tmp_path / "out.csv"
    )
    known = set(demo_nlp.get_pipe("kw_textcat").shim.network.vocabulary.words)
    pairs = {" ".join(p) for text in texts for p in pairwise(split_words(text)) if known >= set(p)}
    cats = {pair: demo_nlp(pair).cats for pair in pairs}
    written = read_csv(tmp_path / "out.csv")
    assert {row["bigram"] for row in written} <= pairs
    for label in demo_nlp.get_pipe("kw_textcat").labels:
        best = sorted((own[label] for own in cats.values()), reverse=True)[:2]
        found = [float(row["probability"]) for row in written if row["label"] == label]
        assert found == pytest.approx(best, abs=1e-5)
