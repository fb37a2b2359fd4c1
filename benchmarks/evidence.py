"""Whether evidence is what decides a code, and what the bigram probe shows, on the TCGA reports.

    python -m benchmarks.evidence DATA

DATA holds `tcga/` and `terms/`. The models are trained into --models, and kept for the next run.
"""

import argparse
import random
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from spacy_kwcls.classifier.decisions import Details
from spacy_kwcls.evaluation.bigrams import probe
from spacy_kwcls.evaluation.evaluate import RARE
from spacy_kwcls.prediction.loading import load_predictor
from spacy_kwcls.text.words import locate_words, split_words

from . import tcga
from .command import kwcls
from .compare import METHODS

PROBED = ("cnn", "weights", "npmi", "cui")


def blank(text: str, spans: list[tuple[int, int]]) -> str:
    for start, end in spans:
        text = text[:start] + " " * (end - start) + text[end:]
    return text


def other_spans(
    text: str, spans: list[tuple[int, int]], rng: random.Random
) -> list[tuple[int, int]]:
    """As many runs of as many words as `spans`, from the rest of the text."""
    chosen: list[tuple[int, int]] = []
    for start, end in spans:
        size = len(split_words(text[start:end]))
        words = locate_words(blank(text, spans + chosen))[1].tolist()
        if words:
            first = rng.randrange(max(len(words) - size + 1, 1))
            chosen += map(tuple, words[first : first + size])
    return chosen


def print_blanking(name: str, model: Path, texts: list[str]) -> None:
    predictor = load_predictor(model, with_nlp=True)
    decisions, rng = predictor.decide_texts(texts, Details(evidence=True)), random.Random(0)
    for task in predictor.tasks:
        made = [own[task.name] for own in decisions]
        cats = [f"{task.name}:" * (len(predictor.tasks) > 1) + one["label"] for one in made]
        evidence = [[(span["start"], span["end"]) for span in one["evidence"]] for one in made]
        others = [
            other_spans(text, spans, rng) for text, spans in zip(texts, evidence, strict=True)
        ]
        whole, *blanked = (
            fmean(
                doc.cats[cat]
                for doc, cat in zip(predictor.nlp.pipe(map(blank, texts, spans)), cats, strict=True)
            )
            for spans in ([own[:0] for own in evidence], evidence, others)
        )
        print(f"| {name} | {task.name} | {whole - blanked[0]:.3f} | {whole - blanked[1]:.3f} |")


def print_probe(name: str, model: Path, pairs: list[str]) -> None:
    classifier: Any = load_predictor(model).decider("histology")
    (top,) = probe(classifier.ensemble, pairs, 1)
    best, rare = np.array([own[0][1] for own in top]), np.array(classifier.tasks[0].counts) < RARE
    print(f"| {name} | {best[rare].mean():.2f} | {best[~rare].mean():.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", type=Path, default=Path("work/evidence"))
    args = parser.parse_args()
    reports, terms = args.data / "tcga/train.jsonl.gz", args.models / "terms"
    kwcls("terms", args.data / "terms", "--output", terms)

    def train(method: str) -> None:
        options = [
            f"--label={task}" for task in (tcga.TASKS if method == "default" else ["histology"])
        ]
        options += ["--group=id", f"--terms={terms}", f"--dev={args.data / 'tcga/dev.jsonl.gz'}"]
        if not (args.models / method).exists():
            kwcls(
                "train",
                reports,
                "--output",
                args.models / method,
                *options,
                *METHODS[method][1].split(),
            )

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(train, ["default", *PROBED]))
    training, _, test = tcga.divide(args.data, "test", 0)
    print(
        "| Fall in probability | Task | Evidence blanked | Other text blanked |\n"
        + "| --- " * 4
        + "|"
    )
    for method in ("default", "cui"):
        print_blanking(METHODS[method][0], args.models / method, [row["text"] for row in test])
    # Every pair, with no privacy floor: only means are printed.
    pairs = sorted(
        {" ".join(pair) for row in training for pair in pairwise(split_words(row["text"]))}
    )
    print(f"\n| Best of {len(pairs):,} bigrams | Rare classes | Others |\n" + "| --- " * 3 + "|")
    for method in PROBED:
        print_probe(METHODS[method][0], args.models / method, pairs)
    start = time.perf_counter()
    kwcls(
        "bigrams",
        args.models / "default",
        reports,
        "--group=id",
        "--output",
        args.models / "bigrams.csv",
    )
    print(f"\n`kwcls bigrams`, three tasks, one thread: {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    main()
