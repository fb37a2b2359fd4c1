"""What the commands that score, calibrate or look into a model call and print."""

import json
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..classifier.confidence import check_target
from ..classifier.ensemble import Ensemble
from ..corpus.reports import Columns, Report
from ..corpus.sources import read_reports
from ..errors import InputError
from ..evaluation.bigrams import ensembles_of, probe_all, shareable_pairs
from ..evaluation.evaluate import collect_outcomes, task_scores
from ..evaluation.report import Model, check_baseline, render_report
from ..io.outputs import check_output, replacing
from ..io.writers import check_suffix, write_records
from ..keywords.sources import Keyword
from ..prediction.loading import is_builtin, is_model, load_predictor
from ..prediction.predictor import Predictor
from ..training.recalibration import recalibrate
from .progress import progress
from .summary import row_summary, score_summary


def calibrate(args: Namespace) -> None:
    check_output(args.output, [args.table], is_model)
    check_target(args.target_accuracy)
    predictor = load_predictor(args.model, args.gpu_id, args.terms, args.rules, with_nlp=True)
    if is_builtin(args.model):
        predictor.classifiers[0].text_columns = list(predictor.text_columns(args.text))
    lines = recalibrate(predictor, _labelled(args, predictor), args.table, args.target_accuracy)
    with replacing(args.output) as draft:
        predictor.nlp.to_disk(draft)
    print(*lines, f"Wrote {args.output}", sep="\n")


def evaluate(args: Namespace) -> None:
    folders = [folder for folder in (args.model, args.baseline) if folder]
    for output in filter(None, [args.output, args.report]):
        check_output(
            output,
            [args.table, args.label_table, *(file for f in folders for file in f.rglob("*"))],
        )
    if args.report and args.output and args.report.resolve() == args.output.resolve():
        raise InputError("--output and --report name the same file.")
    if args.errors and not args.report:
        raise InputError("--errors needs --report.")
    # Beside a built-in model, a saved one does without the options that are for that.
    predictors = [
        load_predictor(folder, args.gpu_id)
        if not is_builtin(folder) and any(map(is_builtin, folders))
        else load_predictor(folder, args.gpu_id, args.terms, args.rules)
        for folder in folders
    ]
    check_baseline(predictors[0], predictors[-1])
    models, results = [], []
    for folder, predictor in zip(folders, predictors, strict=True):
        outcomes, rows = collect_outcomes(predictor, _labelled(args, predictor))
        models.append(Model(str(folder), predictor, outcomes))
        scored = (task for task in predictor.tasks if task.name in outcomes)
        results.append({task.name: task_scores(task, outcomes[task.name]) for task in scored})
        print(
            f"{folder} on {args.table}\n{score_summary(results[-1])}", *row_summary(rows), sep="\n"
        )
        for scores in results[-1].values():
            scores["rows"] = dict(rows)
    if args.output:
        with replacing(args.output) as draft:
            draft.write_text(json.dumps(results[0], indent=2) + "\n")
    if args.report:
        page = render_report(
            models, args.table.name, lambda: _labelled(args, predictors[0]), args.errors
        )
        with replacing(args.report) as draft:
            draft.write_text(page, encoding="utf-8", errors="replace")
        print(f"Wrote {args.report}")


def keywords(args: Namespace) -> None:
    check_suffix(args.output)
    check_output(args.output, [])
    rows = (
        # A class with no keywords gets a row too, to write some into.
        task.describe(index) | dict(zip(("keyword", "source", "cui"), keyword, strict=True))
        for ensemble in _ensembles(load_predictor(args.model), "keywords")
        for task in ensemble.tasks
        for index, own in enumerate(task.keywords)
        for keyword in own or [Keyword("", "")]
    )
    _write_classes(rows, {"keyword": str, "source": str, "cui": str}, args.output)


def bigrams(args: Namespace) -> None:
    check_suffix(args.output)
    check_output(args.output, [args.table])
    predictor = load_predictor(args.model, args.gpu_id)
    ensembles = _ensembles(predictor, "bigrams")
    columns = Columns(
        text=predictor.text_columns(args.text), group=args.group, encoding=args.encoding
    )
    pairs = shareable_pairs(ensembles, progress(read_reports(args.table, columns)))
    rows = (
        task.describe(index) | {"bigram": pair, "probability": probability}
        for task, top in probe_all(ensembles, pairs, args.top or 1)
        for index, own in enumerate(top)
        for pair, probability in own
    )
    print(f"Scored the {len(pairs):,} word pairs that are above the privacy floor.")
    _write_classes(rows, {"bigram": str, "probability": float}, args.output)


def _write_classes(rows: Iterable[dict[str, Any]], fields: dict[str, type], output: Path) -> None:
    with replacing(output) as draft:
        write_records(
            rows, {"task": str, "label": str, "name": str, **fields, "training_count": int}, draft
        )
    print(f"Wrote {output}")


def _ensembles(predictor: Predictor, command: str) -> list[Ensemble]:
    if not (ensembles := ensembles_of(predictor)):
        raise InputError(
            f"{command} needs a trained report classifier, not a clause or built-in model."
        )
    return ensembles


def _labelled(args: Namespace, predictor: Predictor) -> Iterable[Report]:
    """The table's reports. With several tasks, it need not have a column for each."""
    tasks, text = tuple(t.name for t in predictor.tasks), predictor.text_columns(args.text)
    columns = Columns(
        tasks, text, getattr(args, "id", None), args.group, len(tasks) > 1, args.encoding
    )
    return progress(read_reports(args.table, replace(columns, label_table=args.label_table)))
