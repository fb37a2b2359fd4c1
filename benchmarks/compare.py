"""The paper's comparison on the TCGA reports, beside a TF-IDF SVM.

    python -m benchmarks.compare DATA
    python -m benchmarks.compare DATA --split folds --methods cui --sweep K=1,5,10 alpha=0.5,1

DATA holds `tcga/` and `terms/`. Each finished run is added to --results and is not run again,
so the command can be stopped and resumed. Remove that file after changing the code or a preset.
"""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import product
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from . import tcga
from .command import kwcls

Run = dict[str, Any]

METHODS = {
    "svm": ("TF-IDF SVM", []),
    "cnn": ("CNN", ["--keywords", "none"]),
    "weights": ("CNN + class weights", ["--keywords", "none", "--class-weights", "0.15"]),
    "npmi": ("CNN + NPMI", ["--keywords", "npmi"]),
    "cui": ("CNN + CUI", ["--keywords", "cui"]),
}
# A short name, the setting that it stands for, and the methods that it affects.
SHORT_NAMES = {
    "K": ("components.kw_textcat.keywords_per_document", {"npmi", "cui"}),
    "alpha": ("components.kw_textcat.alpha", {"npmi", "cui"}),
    "mu": ("components.kw_textcat.class_weights", {"weights"}),
}


def planned_runs(args: argparse.Namespace) -> Iterator[Run]:
    for seed, task, method in product(range(args.seeds), args.tasks, args.methods):
        sweeps = {
            name: values.split(",")
            for name, _, values in (sweep.partition("=") for sweep in args.sweep)
            if method in SHORT_NAMES.get(name, (name, METHODS.keys() - {"svm"}))[1]
        }
        for values in product(*sweeps.values()):
            settings = dict(zip(sweeps, values, strict=True))
            yield {
                "split": args.split,
                "preset": args.preset,
                "method": method,
                "settings": settings,
                "task": task,
                "seed": seed,
            }


def score(run: Run, data: Path, terms: Path) -> dict[str, float]:
    train, dev, test = tcga.divide(data, run["split"], run["seed"])
    task = run["task"]
    if run["method"] == "svm":
        svm = make_pipeline(
            TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True),
            LinearSVC(class_weight="balanced", random_state=run["seed"]),
        ).fit([row["text"] for row in train], [row[task] for row in train])
        gold, guesses = [row[task] for row in test], svm.predict([row["text"] for row in test])
        return {f"{kind}_f1": f1_score(gold, guesses, average=kind) for kind in ("micro", "macro")}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model, scores = folder / "model", folder / "scores.json"
        options = ["--dev", tcga.write_rows(dev, folder / "dev.jsonl"), "--label", task]
        options += ["--group", "id", "--terms", terms, "--preset", run["preset"]]
        options += ["--seed", run["seed"], *METHODS[run["method"]][1]]
        for name, value in run["settings"].items():
            options += [f"--{SHORT_NAMES.get(name, [name])[0]}", value]
        kwcls("train", tcga.write_rows(train, folder / "train.jsonl"), "--output", model, *options)
        kwcls("evaluate", model, tcga.write_rows(test, folder / "test.jsonl"), "--output", scores)
        return {k: v for k, v in json.loads(scores.read_text())[task].items() if k != "classes"}


def finished(results: Path) -> list[Run]:
    # A line with no end was being written when the command was stopped.
    lines = results.read_text().splitlines() if results.exists() else []
    return [json.loads(line) for line in lines if line.endswith("}}")]


def table(runs: list[Run], results: list[Run], tasks: list[str]) -> str:
    rows: dict[str, dict[str, list[dict[str, float]]]] = {}
    for run in runs:
        name = ", ".join([METHODS[run["method"]][0], *map("=".join, run["settings"].items())])
        scores = next(result["scores"] for result in results if result["run"] == run)
        rows.setdefault(name, {}).setdefault(run["task"], []).append(scores)
    lines = [["Micro / macro F1", *map(str.capitalize, tasks)], ["---"] * (len(tasks) + 1)]
    lines += [[name, *(_cell(by_task[task]) for task in tasks)] for name, by_task in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(scores: list[dict[str, float]]) -> str:
    series = ([100 * one[key] for one in scores] for key in ("micro_f1", "macro_f1"))
    return " / ".join(f"{fmean(s):.1f}" + (f" ± {stdev(s):.1f}" if s[1:] else "") for s in series)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("data", type=Path)
    add("--tasks", nargs="+", choices=tcga.TASKS, default=list(tcga.TASKS))
    add("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    add("--preset", default="cnn")
    add("--seeds", type=int, default=3)
    add("--split", choices=tcga.SPLITS, default="test", help=str(tcga.SPLITS))
    add("--sweep", nargs="+", default=[], metavar="NAME=A,B", help="K, alpha, mu or a config key")
    add("--jobs", type=int, default=os.cpu_count(), help="runs at a time, one thread each")
    add("--results", type=Path, default=Path("work/compare.jsonl"))
    args = parser.parse_args()
    runs = list(planned_runs(args))
    done = [result["run"] for result in finished(args.results)]
    args.results.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(args.jobs) as pool:
        terms = Path(scratch) / "terms"
        kwcls("terms", *(args.data / "terms").iterdir(), "--output", terms)
        waiting = {pool.submit(score, r, args.data, terms): r for r in runs if r not in done}
        try:
            for count, future in enumerate(as_completed(waiting), 1):
                line = json.dumps({"run": waiting[future], "scores": future.result()})
                with args.results.open("a") as file:
                    file.write("\n" + line)
                print(f"{count} of {len(waiting)} runs done", file=sys.stderr)
        finally:
            pool.shutdown(cancel_futures=True)
    print(table(runs, finished(args.results), args.tasks))


if __name__ == "__main__":
    main()
