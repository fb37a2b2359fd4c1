"""Accuracy on the TCGA reports. With no options, the paper's comparison beside a TF-IDF SVM.

    python -m benchmarks.compare DATA
    python -m benchmarks.compare DATA --methods default
    python -m benchmarks.compare DATA --split folds --methods cui --sweep K=1,5,10 alpha=0.5,1

DATA is as in docs/accuracy.md. Each finished run is added to --results and is not run again,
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

from sklearn.metrics import f1_score

from . import rivals, tcga
from .command import kwcls

Run = dict[str, Any]

_CHANNEL = "--initialize.components.kw_textcat"
# Each method's name in the table, and its options.
METHODS = {
    "svm": ("TF-IDF SVM", ""),
    "cnn": ("CNN", "--preset cnn --keywords none"),
    "weights": ("CNN + class weights", "--preset cnn --keywords none --class-weights 0.15"),
    "npmi": ("CNN + NPMI", "--preset cnn --keywords npmi"),
    "cui": ("CNN + CUI", "--preset cnn --keywords cui"),
    "paper": ("`paper` + CUI", "--preset paper --keywords cui"),
    "default": ("`default`", ""),
    "no-matching": ("`default`, no matching", f"{_CHANNEL}.matching false"),
    "no-ngrams": ("`default`, no n-grams", f"{_CHANNEL}.ngrams false"),
    "no-swaps": ("`default`, no swaps", "--components.kw_textcat.swaps 0"),
    "no-terms": ("`default`, no terminology", "--keywords npmi"),
    "encoder": ("Transformer", "--preset transformer --keywords none"),
    "encoder-cui": ("Transformer + CUI", "--preset transformer --keywords cui"),
    "no-patients": ("`default`, no patient column", "--group="),
    "closed": ("`default --no-all-codes`", "--no-all-codes"),
    "no-reader": ("`default`, no reader", f"{_CHANNEL}.reader none"),
}
# A short name, the setting that it stands for, and the methods that it affects.
SHORT_NAMES = {
    "K": ("components.kw_textcat.keywords_per_document", {"npmi", "cui", "paper", "default"}),
    "alpha": ("components.kw_textcat.alpha", {"npmi", "cui", "paper", "default"}),
    "mu": ("components.kw_textcat.class_weights", {"weights"}),
}
TABLES = {
    "Micro / macro F1": ["micro", "macro"],
    "Macro F1 of the true classes": ["gold macro"],
    "Accepted / of those, right": ["accepted coverage", "accepted accuracy"],
    "The same, for rare classes": ["accepted_rare coverage", "accepted_rare accuracy"],
    "Of rare classes, accepted and wrong": ["rare wrong"],
    "Right, of unseen classes": ["unseen"],
    "Whole rows accepted / of those, right": ["row coverage", "row accuracy"],
    "Benign notes with any code accepted": ["benign"],
}


def planned_runs(args: argparse.Namespace) -> Iterator[Run]:
    for seed, method in product(range(args.seeds), args.methods):
        sweeps = {
            name: values.split(",")
            for name, _, values in (sweep.partition("=") for sweep in args.sweep)
            if method in SHORT_NAMES.get(name, (name, METHODS.keys() - {"svm"}))[1]
        }
        joint = METHODS[method][0].startswith("`default") and not args.separate
        for tasks, values in product(
            [args.tasks] if joint else [[t] for t in args.tasks], product(*sweeps.values())
        ):
            settings = dict(zip(sweeps, values, strict=True))
            yield {
                "split": args.split,
                "cut": args.cut,
                "method": method,
                "settings": settings,
                "tasks": tasks,
                "seed": seed,
            }


def score(run: Run, data: Path, terms: Path) -> dict[str, dict[str, float]]:
    """The run's measures, by task."""
    tasks, seed = run["tasks"], run["seed"]
    train, dev, test = tcga.cut(run["cut"], tasks[-1], *tcga.divide(data, run["split"], seed), seed)
    if run["method"] == "svm":
        svm = rivals.fit_svm([row["text"] for row in train], [row[tasks[0]] for row in train], seed)
        gold, guesses = [row[tasks[0]] for row in test], svm([row["text"] for row in test])
        return {
            tasks[0]: {kind: f1_score(gold, guesses, average=kind) for kind in ("micro", "macro")}
        }
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model, scores = folder / "model", folder / "scores.json"
        options = ["--dev", tcga.write_rows(dev, folder / "dev.jsonl")] if dev else []
        options += [f"--label={task}" for task in tasks]
        options += [
            "--group",
            "id",
            "--terms",
            terms,
            "--seed",
            seed,
            *METHODS[run["method"]][1].split(),
        ]
        for name, value in run["settings"].items():
            options += [f"--{SHORT_NAMES.get(name, [name])[0]}", value]
        kwcls(
            "train",
            tcga.write_rows(train, folder / "train.jsonl"),
            "--output",
            model,
            *options,
            one_thread=True,
        )
        kwcls(
            "evaluate",
            model,
            tcga.write_rows(
                [row | {"reportable": ""} for row in test] + tcga.benign_notes(data, tasks),
                folder / "test.jsonl",
            ),
            "--output",
            scores,
            one_thread=True,
        )
        return {task: _measures(own) for task, own in json.loads(scores.read_text()).items()}


def _measures(scores: dict[str, Any]) -> dict[str, float]:
    measures = {"micro": scores["micro_f1"], "macro": scores["macro_f1"]}
    if scores["threshold"] is not None:
        for part in ("accepted", "accepted_rare"):
            measures |= {f"{part} {key}": scores[part][key] for key in ("coverage", "accuracy")}
        rare = scores["accepted_rare"]
        measures["rare wrong"] = (rare["coverage"] or 0) * (1 - (rare["accuracy"] or 0))
    measures["gold macro"] = fmean(own["f"] for own in scores["classes"].values() if own["support"])
    rows = scores["rows"]
    if rows.get("marked") and scores["threshold"] is not None:
        measures["benign"] = rows["marked accepted"] / rows["marked"]
    if rows.get("whole accepted"):
        measures["row coverage"] = rows["whole accepted"] / rows["coded"]
        measures["row accuracy"] = rows["whole right"] / rows["whole accepted"]
    unseen = [own for own in scores["classes"].values() if not own["training_count"]]
    if support := sum(own["support"] for own in unseen):
        measures["unseen"] = sum(own["r"] * own["support"] for own in unseen) / support
    return measures


def finished(results: Path) -> list[Run]:
    # A line with no end was being written when the command was stopped.
    lines = results.read_text().splitlines() if results.exists() else []
    return [json.loads(line) for line in lines if line.endswith("}}")]


def carry_out(runs: list[Run], data: Path, log: Path, jobs: int = os.cpu_count() or 1) -> list[Run]:
    """Each run with its scores. Those that `log` holds are not run again."""
    done = [result["run"] for result in finished(log)]
    log.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(jobs) as pool:
        terms = Path(scratch) / "terms"
        kwcls("terms", data / "terms", *data.glob("rules"), "--output", terms)
        waiting = {pool.submit(score, r, data, terms): r for r in runs if r not in done}
        try:
            for count, future in enumerate(as_completed(waiting), 1):
                line = json.dumps({"run": waiting[future], "scores": future.result()})
                with log.open("a") as file:
                    file.write("\n" + line)
                print(f"{count} of {len(waiting)} runs done", file=sys.stderr)
        finally:
            pool.shutdown(cancel_futures=True)
    results = finished(log)
    return [next(result for result in results if result["run"] == run) for run in runs]


def table(title: str, keys: list[str], results: list[Run], tasks: list[str]) -> str:
    """Mean and standard deviation over the seeds, for the methods that have these measures."""
    rows: dict[str, dict[str, list[dict[str, float]]]] = {}
    for result in results:
        run = result["run"]
        name = ", ".join([METHODS[run["method"]][0], *map("=".join, run["settings"].items())])
        for task, scores in result["scores"].items():
            rows.setdefault(name, {}).setdefault(task, []).append(scores)
    lines = [[title, *map(str.capitalize, tasks)], ["---"] * (len(tasks) + 1)]
    for name, by_task in rows.items():
        if any(keys[0] in one for scores in by_task.values() for one in scores):
            cells = (" / ".join(_cell(by_task[task], key) for key in keys) for task in tasks)
            lines.append([name, *cells])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) if lines[2:] else ""


def _cell(scores: list[dict[str, float]], key: str) -> str:
    # A run that accepts nothing has a coverage of 0, and no accuracy.
    values = [one.get(key, 0.0 if "coverage" in key else None) for one in scores]
    known = [100 * value for value in values if value is not None]
    if len(known) < 2:
        return f"{known[0]:.1f}" if known else "-"
    return f"{fmean(known):.1f} ± {stdev(known):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("data", type=Path)
    add("--tasks", nargs="+", choices=[*tcga.TASKS, "hospital", "label"], default=list(tcga.TASKS))
    add("--methods", nargs="+", choices=METHODS, default=list(METHODS)[:5])
    add("--separate", action="store_true", help="one `default` model for each task")
    add("--cut", choices=tcga.CUTS, default="whole", help=str(tcga.CUTS))
    add("--seeds", type=int, default=3)
    add("--split", choices=tcga.SPLITS, default="test", help=str(tcga.SPLITS))
    add("--sweep", nargs="+", default=[], metavar="NAME=A,B", help="K, alpha, mu or a config key")
    add("--jobs", type=int, default=os.cpu_count(), help="runs at a time, one thread each")
    add("--results", type=Path, default=Path("work/compare.jsonl"))
    args = parser.parse_args()
    ordered = carry_out(list(planned_runs(args)), args.data, args.results, args.jobs)
    tables = (table(title, keys, ordered, args.tasks) for title, keys in TABLES.items())
    print("\n".join(filter(None, tables)))


if __name__ == "__main__":
    main()
