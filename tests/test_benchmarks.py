import gzip
import json
import shutil
import sys

from benchmarks import compare, tcga
from tests.support import DEMO, demo_rows


def test_the_comparison_resumes_where_it_stopped(tmp_path, monkeypatch, capsys):
    shutil.copytree(DEMO / "terms", tmp_path / "terms")
    (tmp_path / "tcga").mkdir()
    for i, part in enumerate(("train", "dev", "test")):
        lines = "".join(json.dumps(row | {"hospital": "A"}) + "\n" for row in demo_rows()[i::3])
        (tmp_path / f"tcga/{part}.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    results = tmp_path / "results.jsonl"
    command = ["compare", str(tmp_path), "--methods=svm", "--tasks=site", f"--results={results}"]
    monkeypatch.setattr(sys, "argv", [*command, "--seeds=2"])
    compare.main()
    results.write_text(results.read_text() + '\n{"run": {"split": "te')
    monkeypatch.setattr(sys, "argv", [*command, "--seeds=3"])
    compare.main()
    printed = capsys.readouterr()
    assert printed.err.splitlines()[-1] == "1 of 1 runs done"
    assert printed.out.count("| TF-IDF SVM |") == 2


def test_choosing_settings_never_reads_the_test_reports(shared_data):
    test = {row["id"] for row in tcga.divide(shared_data, "test", 0)[2]}
    parts = [{row["id"] for row in part} for part in tcga.divide(shared_data, "folds", 0)]
    assert sum(map(len, parts)) + len(test) == len(test.union(*parts))
    train, dev, held = (
        {r["hospital"] for r in p} for p in tcga.divide(shared_data, "hospitals", 1)
    )
    assert not held & (train | dev)
