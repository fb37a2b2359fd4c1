"""Accuracy against the number of labelled reports, as a table and a plot.

    python -m benchmarks.curve DATA PLOT.png

It shares `benchmarks.compare`'s results, and so can be stopped and resumed. It needs the
`benchmarks` extra.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import fmean

from matplotlib.figure import Figure

from spacy_kwcls.prediction.loading import load_predictor

from . import compare, tcga
from .command import kwcls
from .pathology import BUILTIN, accuracy

TASKS = ("site", "histology")
# Each cut of `tcga.CUTS`, and how many reports it trains on.
SIZES = {**{size: int(size) for size in tcga.SIZES}, "whole": 3013}
METHODS = {"default": "#1f5fa8", "svm": "#c26a00", "cnn": "#777777"}

# By task, method and size.
Curves = dict[str, dict[str, dict[int, float]]]


def measure(data: Path, seeds: int, results: Path) -> Curves:
    curves: Curves = {task: {method: {} for method in METHODS} for task in TASKS}
    with tempfile.TemporaryDirectory() as folder:
        kwcls("terms", data / "terms", data / "rules", "--output", terms := Path(folder) / "terms")
        coder = load_predictor(BUILTIN, terms=terms).decider("site").coder
    for task in TASKS:
        curves[task]["default"][0] = float(accuracy(coder, tcga.divide(data, "test", 0)[2], task))
    for cut, size in SIZES.items():
        runs = [
            {"split": "test", "cut": cut, "method": m, "settings": {}, "tasks": tasks, "seed": seed}
            for m in METHODS
            for tasks in ([[t] for t in TASKS] if m == "svm" else [list(tcga.TASKS)])
            for seed in range(seeds)
        ]
        done = compare.carry_out(runs, data, results)
        for task in TASKS:
            for method in METHODS:
                own = (r["scores"].get(task) for r in done if r["run"]["method"] == method)
                curves[task][method][size] = 100 * fmean(s["micro"] for s in own if s)
    return curves


def plot(curves: Curves, path: Path) -> None:
    figure, sizes = Figure(figsize=(9, 3.4), layout="constrained"), [0, *SIZES.values()]
    for axes, (task, own) in zip(figure.subplots(1, 2, sharey=True), curves.items(), strict=True):
        axes.axhline(own["default"][0], color="#1f5fa8", ls=":", label="builtin:pathology")
        for method, color in METHODS.items():
            name = compare.METHODS[method][0].strip("`").replace("CNN", "Plain CNN")
            places = list(map(sizes.index, own[method]))
            axes.plot(places, list(own[method].values()), "o-", color=color, label=name)
        axes.set_xticks(range(len(sizes)), [f"{size:,}" for size in sizes])
        axes.set(title=task.capitalize(), xlabel="Labelled reports", ylabel="Micro F1")
        axes.spines[["top", "right"]].set_visible(False)
        axes.label_outer()
    figure.axes[0].legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("plot", type=Path)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--results", type=Path, default=Path("work/compare.jsonl"))
    arguments = parser.parse_args()
    curves = measure(arguments.data, arguments.seeds, arguments.results)
    plot(curves, arguments.plot)
    sizes = [0, *SIZES.values()]
    print(f"| Micro F1 | {' | '.join(f'{size:,}' for size in sizes)} |\n|" + " --- |" * 6)
    for task, own in curves.items():
        for method, scores in own.items():
            cells = (f"{scores[size]:.1f}" if size in scores else "" for size in sizes)
            print(f"| {task.capitalize()}, {compare.METHODS[method][0]} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
