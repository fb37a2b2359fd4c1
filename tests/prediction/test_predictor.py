import json

import pytest
import spacy
from spacy.language import Language

from tests.support import DEMO, ROOT, SMALL, demo_rows, read_jsonl, run, write_csv

SAVED = ROOT / "tests/formats/v1"
TEXTS = [row["text"] for row in demo_rows()[:30]] + ["Odd liver metastasis shadow.", "No mass."]


@Language.component("first_sentence_only")
def first_sentence_only(doc):
    return doc[: [token.text for token in doc].index(".") + 1].as_doc()


def saved(folder, first, *more):
    """A pipeline of `first`, with each of `more`: a component's name, and `add_pipe`'s options."""
    nlp = spacy.load(SAVED / first)
    for name, options in more:
        added = nlp.add_pipe(name, **options)
        if name == "entity_ruler":
            added.add_patterns([{"label": "X", "pattern": "liver metastasis shadow", "id": "X:1"}])
    nlp.to_disk(folder)
    return folder


def clauses():
    return "kw_clause_svm", {"source": spacy.load(SAVED / "clauses")}


def predicted(model, folder, *options):
    table = write_csv(folder / "in.csv", [{"text": text} for text in TEXTS])
    run("predict", model, table, "--output", folder / "out.jsonl", *options)
    return read_jsonl(folder / "out.jsonl")


@pytest.mark.parametrize("options", [[], ["--workers=2", "--evidence", "--top=2"]])
@pytest.mark.parametrize("upstream", [None, "entity_ruler", "first_sentence_only"])
def test_rows_are_what_nlp_gives_whatever_the_pipeline(tmp_path, upstream, options):
    more = [clauses(), *[(upstream, {"first": True})] * bool(upstream)]
    model = saved(tmp_path / "model", "default", *more)
    if options and upstream == "first_sentence_only":
        options = options[1:]  # A spawned worker would not know this file's component.
    rows, nlp = predicted(model, tmp_path, *options), spacy.load(model)
    for row, text in zip(rows, TEXTS, strict=True):
        decisions = nlp(text)._.kwcls
        assert list(decisions) == ["site", "subsite", "histology", "label"]
        for task, made in decisions.items():
            assert (row[task], row[f"{task}_accepted"]) == (made["label"], made["accepted"])
            assert row[f"{task}_confidence"] == pytest.approx(made["confidence"], abs=1e-5)
    plain = spacy.load(saved(tmp_path / "plain", "default", clauses()))
    assert any(nlp(text)._.kwcls != plain(text)._.kwcls for text in TEXTS) == bool(upstream)


def test_no_doc_is_made_where_every_component_allows_it(tmp_path, monkeypatch):
    model = saved(tmp_path / "model", "default", clauses())
    monkeypatch.setattr(Language, "make_doc", None)
    assert predicted(model, tmp_path)[-2]["clauses"]


def test_evaluate_and_calibrate_serve_every_classifier(tmp_path):
    options = "--label=site", "--preset=cnn", "--training.max_epochs=3", *SMALL
    run("train", DEMO / "reports.csv", "--output", tmp_path / "site", *options)
    second = "kw_textcat", {"name": "second", "source": spacy.load(tmp_path / "site")}
    model = saved(tmp_path / "model", "cnn", second, ("sentencizer", {}))
    run("calibrate", model, DEMO / "reports.csv", "--output", tmp_path / "new")
    outputs = "--output", tmp_path / "scores.json", "--report", tmp_path / "report.html"
    run("evaluate", tmp_path / "new", DEMO / "reports.csv", *outputs)
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert list(scores) == ["histology", "site"]
    assert all(own["accepted"]["coverage"] > 0.5 for own in scores.values())


def test_two_components_with_one_task_are_an_error(tmp_path, refusal):
    second = "kw_textcat", {"name": "second", "source": spacy.load(SAVED / "cnn")}
    model = saved(tmp_path / "model", "default", second)
    said = refusal("predict", model, DEMO / "reports.csv", "--output", tmp_path / "out.csv")
    assert "'kw_textcat' and 'second' both decide 'histology'" in said
    with pytest.raises(ValueError, match="both decide"):
        spacy.load(model)("melanoma")


def test_a_doc_can_pass_through_a_pipeline_twice():
    nlp = spacy.load(SAVED / "cnn")
    assert nlp(nlp("melanoma"))._.kwcls == nlp("melanoma")._.kwcls
