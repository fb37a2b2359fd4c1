import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy

from tests.support import DEMO, ROOT, demo_rows, python, read_jsonl, run

TEXTS = [row["text"] for row in demo_rows()[:300]]
MODELS = ROOT / "tests/formats/v1"

IN_PROCESSES = """
import json, multiprocessing, sys
import spacy
from spacy_kwcls.cli.main import main

if __name__ == "__main__":
    method, model, table, output = sys.argv[1:]
    multiprocessing.set_start_method(method)
    nlp, texts = spacy.load(model), json.load(sys.stdin)
    list(nlp.pipe(texts))  # Starts the threads that a fork must survive.
    docs = nlp.pipe(texts, n_process=2, batch_size=70)
    print(json.dumps([[doc.cats, doc._.kwcls] for doc in docs]))
    sys.exit(main(["predict", model, table, "--output", output, "--workers", "2"]))
"""


def labels(results):
    return {task: (own["label"], own["accepted"]) for task, own in results.items()}


def assert_same(found, docs):
    for (cats, results), doc in zip(found, docs, strict=True):
        assert cats == pytest.approx(doc.cats, abs=1e-5)
        assert labels(results) == labels(doc._.kwcls)


@pytest.fixture
def nlp():
    return spacy.load(MODELS / "default")


@pytest.mark.parametrize("method", ["fork", "spawn"] if sys.platform == "linux" else ["spawn"])
def test_processes_give_the_same_results(nlp, tmp_path, method):
    (tmp_path / "job.py").write_text(IN_PROCESSES)
    files = MODELS / "default", DEMO / "reports.csv"
    printed = python(
        tmp_path / "job.py", method, *files, tmp_path / "two.jsonl", input=json.dumps(TEXTS)
    )
    assert_same(json.loads(printed.splitlines()[0]), map(nlp, TEXTS))
    run("predict", *files, "--output", tmp_path / "one.jsonl")
    assert read_jsonl(tmp_path / "two.jsonl") == read_jsonl(tmp_path / "one.jsonl")


@pytest.mark.parametrize(
    ("model", "options"), [("default", ["--case=patient", "--evidence"]), ("clauses", [])]
)
def test_workers_serve_cases_and_clauses(tmp_path, model, options):
    for workers in (1, 2):
        output = f"--output={tmp_path}/{workers}.csv"
        run("predict", MODELS / model, DEMO / "reports.csv", output, "--workers", workers, *options)
    assert (tmp_path / "1.csv").read_text() == (tmp_path / "2.csv").read_text()


def test_threads_can_share_a_pipeline(nlp):
    def work(number):
        docs = nlp.pipe(TEXTS, batch_size=40) if number % 2 else map(nlp, TEXTS)
        return [(doc.cats, doc._.kwcls) for doc in docs]

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(work, range(4)))
    expected = list(spacy.load(MODELS / "default").pipe(TEXTS))
    for found in results:
        assert_same(found, expected)


def test_memory_zones_change_no_result_and_keep_no_word(nlp):
    found, before = [], set(nlp.vocab.strings)
    for start in range(0, len(TEXTS), 100):
        with nlp.memory_zone():
            found += [(doc.cats, doc._.kwcls) for doc in nlp.pipe(TEXTS[start : start + 100])]
    assert set(nlp.vocab.strings) == before
    assert_same(found, map(nlp, TEXTS))


def test_one_stream_can_be_read_across_memory_zones(nlp):
    docs = nlp.pipe(TEXTS, batch_size=100)
    for start in range(0, len(TEXTS), 100):
        with nlp.memory_zone():
            assert [next(docs).text for _ in range(100)] == TEXTS[start : start + 100]


def test_pipe_streams_and_a_bad_text_costs_no_earlier_batch(nlp):
    docs = nlp.pipe([*TEXTS[:4], None], batch_size=2)
    assert [next(docs).text for _ in range(4)] == TEXTS[:4]
    with pytest.raises(ValueError, match="E1041"):
        next(docs)
