import json
import pickle

import numpy as np
import pyarrow.parquet
import pytest
import spacy
from spacy.cli.evaluate import evaluate
from spacy.cli.train import train

from spacy_kwcls import extras
from spacy_kwcls.errors import InputError
from spacy_kwcls.presets import presets
from spacy_kwcls.reading import entities
from tests.support import DEMO, read_csv, read_jsonl, run, write_csv

REPORT = "FINDINGS:\nNo ascites\nHepatocellular carcinoma in segment 4\nCannot exclude metastasis."
SETTINGS = "--initialize.components.kw_clause_svm"


def train_clauses(folder, *options, rows=None):
    table = write_csv(folder / "in.csv", rows) if rows else DEMO / "clauses.csv"
    run(
        "train",
        table,
        "--preset",
        "clauses",
        "--label",
        "label",
        "--output",
        folder / "model",
        *options,
    )
    return folder / "model"


@pytest.fixture(scope="module")
def model(demo_terms, tmp_path_factory):
    return train_clauses(tmp_path_factory.mktemp("clauses"), "--terms", demo_terms)


@pytest.fixture(scope="module")
def nlp(model):
    return spacy.load(model)


def summary(doc):
    clauses = [(span.text, span.label_, span._.score) for span in doc.spans["clauses"]]
    concepts = [(s.text, s._.negex, s._.uncertain, s._.cue) for s in doc.spans["concepts"]]
    return clauses, concepts, doc.cats


def test_a_report_gets_clauses_concepts_and_cats(nlp):
    clauses, concepts, cats = summary(nlp(REPORT))
    assert [clause[:2] for clause in clauses] == [
        ("No ascites", "non-cancer"),
        ("Hepatocellular carcinoma in segment 4", "cancer"),
        ("Cannot exclude metastasis.", "cancer"),
    ]
    assert concepts == [
        ("ascites", True, False, "No"),
        ("Hepatocellular carcinoma", False, False, None),
        ("metastasis", False, True, "Cannot exclude"),
    ]
    best = max(score for *_, score in clauses)
    assert cats == {"cancer": best, "non-cancer": 1 - best}
    assert nlp("").cats == {"cancer": 0, "non-cancer": 1}


def test_workers_bytes_pickle_and_another_tokenizer_agree(nlp):
    expected = summary(nlp(REPORT))
    again = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    docs = [again(REPORT), pickle.loads(pickle.dumps(nlp))(REPORT), nlp(spacy.blank("en")(REPORT))]
    for doc in [*docs, *nlp.pipe([REPORT] * 2, n_process=2, batch_size=1)]:
        assert summary(doc) == expected


@pytest.mark.parametrize(
    ("template", "label"),
    [
        ("The liver is unremarkable apart from {}.", "cancer"),
        ("{} cannot be excluded.", "cancer"),
        ("No evidence of {}.", "non-cancer"),
        ("The enhancing spiculated mass is not {}.", "non-cancer"),
    ],
)
def test_a_malignancy_that_only_the_terminology_knows(nlp, template, label):
    assert "oligodendro" not in (DEMO / "clauses.csv").read_text()
    assert nlp(template.format("oligodendroglioma"))._.kwcls["label"]["label"] == label


def test_denying_spread_does_not_clear_the_mass(nlp):
    doc = nlp("Spiculated hypermetabolic mass in the liver with no metastases.")
    assert doc._.kwcls["label"]["label"] == "cancer"


def test_predict_lists_the_cancer_clauses_with_offsets(model, tmp_path):
    table = write_csv(tmp_path / "in.csv", [{"text": REPORT}, {"text": "No mass."}])
    for suffix in ("jsonl", "csv", "parquet"):
        run("predict", model, table, "--output", tmp_path / f"out.{suffix}")
    first, second = read_jsonl(tmp_path / "out.jsonl")
    assert (first["label"], second["label"], second["clauses"]) == ("cancer", "non-cancer", [])
    assert [REPORT[c["start"] : c["end"]] for c in first["clauses"]] == REPORT.split("\n")[2:]
    assert json.loads(read_csv(tmp_path / "out.csv")[0]["clauses"]) == first["clauses"]
    assert (
        pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist()[0]["clauses"]
        == first["clauses"]
    )


def test_spacy_train_and_evaluate(tmp_path):
    run("convert", DEMO / "clauses.csv", "--label", "label", "--output", tmp_path / "corpus")
    paths = {f"paths.{part}": str(tmp_path / f"corpus/{part}.spacy") for part in ("train", "dev")}
    train(presets()["clauses"], tmp_path, overrides=paths)
    assert evaluate(tmp_path / "model-best", tmp_path / "corpus/test.spacy")["cats_macro_f"] > 0.9


def test_captions_teach_a_word_that_no_clause_has(tmp_path):
    texts = ["Fungating ulcer due to carcinoma", "Smooth ulcer due to gastritis", "Fungating toe"]
    captions = write_csv(tmp_path / "captions.csv", [{"text": text} for text in texts * 20])
    nlp = spacy.load(train_clauses(tmp_path, "--captions", captions, "--caption-query", "Ulcers"))
    assert nlp("Fungating ulcer").cats["cancer"] > nlp("Smooth ulcer").cats["cancer"]
    assert "toe" not in nlp.get_pipe("kw_clause_svm").finder.scorer.weights


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["a", "b"], [], "--positive: a or b"),
        (["a", "b", "cancer"], [], "exactly 2 classes"),
        (["cancer", *["no"] * 299], [], "at least 3 patients"),
        (["yes", "no"], ["--weighting", "bm25"], "one of tf, idf"),
        (["yes", "no"], ["--recall-target", "90"], "from 0 to 1"),
        (["yes", "no"], ["--keywords", "npmi"], "--keywords does not apply"),
        (["yes", "no"], ["--components.kw_clause_svm.factor", "pagerank"], "needs captions"),
    ],
)
def test_bad_input(tmp_path, refusal, labels, options, message):
    rows = read_csv(DEMO / "clauses.csv")
    table = write_csv(
        tmp_path / "in.csv", [r | {"label": labels[i % len(labels)]} for i, r in enumerate(rows)]
    )
    command = [
        "train",
        table,
        "--preset",
        "clauses",
        "--label",
        "label",
        "--output",
        tmp_path / "m",
    ]
    assert message in refusal(*command, *options)


def test_only_a_config_that_asks_for_scispacy_needs_it(model, tmp_path, monkeypatch):
    pytest.importorskip("scispacy", reason="needs the umls extra")
    mending = train_clauses(tmp_path, f"{SETTINGS}.mend_spelling", "true")
    assert spacy.load(mending)("Odd carcinnoma.").spans["concepts"]
    monkeypatch.setattr(extras, "has_extra", lambda _: False)
    assert not spacy.load(model)("Odd carcinnoma.").spans["concepts"]
    with pytest.raises(InputError, match=r'pip install "spacy-kwcls\[umls\]"'):
        spacy.load(mending)


def test_a_user_s_own_model_finds_mentions_and_is_saved_with_the_pipeline(tmp_path):
    own = spacy.blank("en")
    own.add_pipe("entity_ruler").add_patterns([{"label": "ENTITY", "pattern": "odd shadow"}])
    own.to_disk(tmp_path / "own")
    model = train_clauses(tmp_path, f"{SETTINGS}.mention_model", tmp_path / "own")
    (tmp_path / "own").rename(tmp_path / "gone")
    assert summary(spacy.load(model)("No odd shadow."))[1] == [("odd shadow", True, False, "No")]


def test_the_prebuilt_linker_s_identifiers_are_used(tmp_path, monkeypatch):
    """The download is replaced by a real generator over a two-entry knowledge base."""
    generation = pytest.importorskip("scispacy.candidate_generation", reason="needs the umls extra")
    import nmslib
    from scispacy.linking_utils import Entity, KnowledgeBase
    from sklearn.feature_extraction.text import TfidfVectorizer

    aliases = ["ascites", "pleural effusion"]
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
    index = nmslib.init("cosinesimil_sparse", data_type=nmslib.DataType.SPARSE_VECTOR)
    index.addDataPointBatch(vectorizer.fit_transform(aliases))
    index.createIndex()
    knowledge = KnowledgeBase([Entity(f"X:{i}", alias, []) for i, alias in enumerate(aliases)])
    generator = generation.CandidateGenerator(index, vectorizer, aliases, knowledge)
    monkeypatch.setattr(entities, "_umls_generator", lambda: generator)
    nlp = spacy.load(train_clauses(tmp_path, f"{SETTINGS}.umls_linker", "true"))
    doc = nlp("Ascites and a mass")
    assert [s.kb_id_ for s in doc.spans["concepts"]] == ["X:0", "KWCLS:mass"]


def test_evidence_is_the_deciding_terms(model, tmp_path):
    nlp = spacy.load(model)
    assert nlp(REPORT)._.kwcls["label"]["evidence"] == []
    nlp.get_pipe("kw_clause_svm").evidence = True
    doc = nlp(REPORT)
    evidence = doc._.kwcls["label"]["evidence"]
    assert {span["text"] for span in evidence[:2]} == {"Hepatocellular carcinoma", "metastasis"}
    assert [span.text for span in doc.spans["evidence"]] == [
        REPORT[s["start"] : s["end"]] for s in evidence
    ]
    table = write_csv(tmp_path / "in.csv", [{"text": REPORT}])
    run("predict", model, table, "--evidence", "--output", tmp_path / "out.jsonl")
    assert read_jsonl(tmp_path / "out.jsonl")[0]["label_evidence"] == evidence


def test_the_report_shows_precision_against_recall_and_the_heaviest_terms(model, tmp_path):
    run("evaluate", model, DEMO / "clauses.csv", "--report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "Precision against recall" in page
    assert (
        page.index("for cancer") < page.index(">any malignant term") < page.index("for non-cancer")
    )
