"""What each command calls and prints."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from confection import ConfigValidationError
from tqdm import tqdm

from ..corpus.predictions import check_suffix, write_records
from ..corpus.reports import Columns, Report
from ..corpus.sources import has_columns, read_reports
from ..corpus.store import store_reports, tasks_of
from ..errors import InputError
from ..evaluation.bigrams import probe, shareable_pairs
from ..evaluation.evaluate import collect_outcomes, task_scores
from ..keywords.sources import Keyword
from ..outputs import check_output, holds_only, replacing
from ..pipeline.bulk import (
    Coder,
    Extras,
    classify_reports,
    in_this_process,
    output_fields,
    output_row,
)
from ..pipeline.calibration import DEFAULT_TARGET, check_target, fit_thresholds
from ..pipeline.cases import classify_cases
from ..pipeline.classifier import Classifier
from ..pipeline.conversion import PARTS, convert_table
from ..pipeline.device import CPU
from ..pipeline.loading import is_model, load_model
from ..pipeline.textcat import KeywordTextCategorizer
from ..pipeline.training import train_model
from ..pipeline.workers import in_processes
from ..presets import presets
from ..terms.terminology import DATABASE, HEADER, build_terminology
from .overrides import config_overrides
from .summary import score_summary, threshold_summary


def terms(args: Namespace) -> None:
    files = [
        file for path in args.files for file in (path.glob("[!.]*") if path.is_dir() else [path])
    ]
    if not files:
        raise InputError(f"{args.files[0]} is an empty folder.")
    check_output(args.output, files, holds_only(HEADER, DATABASE))
    with replacing(args.output) as draft:
        sources = build_terminology(files, draft)
    for name, count in sources.items():
        print(f"{count:>10,} records  {name}")
    print(f"Wrote {args.output}")


def train(args: Namespace) -> None:
    keyword_file = args.keywords and Path(args.keywords)
    inputs = [args.table, args.dev, args.terms, args.captions, args.config, keyword_file]
    check_output(args.output, inputs, is_model)
    config = args.config or presets()[args.preset]
    overrides = config_overrides(args, config)
    try:
        train_model(config, overrides, args.output, resume=args.resume, gpu_id=args.gpu_id)
    except ConfigValidationError as error:
        # spaCy ends its message with the whole section, as a dict.
        lines = [line for line in str(error).strip().splitlines() if not line.startswith("{")]
        raise InputError(f"The config is not valid. {': '.join(lines).expandtabs(1)}") from None
    print(f"Wrote {args.output}")
    for line in threshold_summary(load_model(args.output)[1].tasks):
        print(line)


def predict(args: Namespace) -> None:
    check_suffix(args.output)
    check_output(args.output, [args.table])
    if args.workers > 1 and args.gpu_id != CPU:
        raise InputError("--workers is for the CPU. Leave it out with --gpu-id.")
    _, classifier = load_model(args.model, args.gpu_id)
    extras = Extras(args.top, args.evidence)
    fields = output_fields(classifier, extras, cases=bool(args.case))
    columns = Columns(text=tuple(args.text or classifier.text_columns), id=args.id, group=args.case)
    reports = _progress(read_reports(args.table, columns))
    if args.case and not has_columns(args.table):
        raise InputError(f"--case needs a table: {args.table} has no columns.")
    total = failed = 0

    def rows(coder: Coder) -> Iterator[dict[str, Any]]:
        nonlocal total, failed
        if args.case:
            results = classify_cases(coder, reports, extras)
        else:
            results = (result for _, result in classify_reports(coder, reports, extras))
        for result in results:
            total, failed = total + 1, failed + bool(result.error)
            yield output_row(classifier, result, extras)

    alone = nullcontext(in_this_process(classifier))
    workers = in_processes(args.model, args.workers) if args.workers > 1 else alone
    with workers as coder, replacing(args.output) as draft:
        write_records(rows(coder), fields, draft)
    print(f"Wrote {total:,} rows to {args.output}")
    if failed:
        print(f"{failed:,} could not be classified: see their `error`.", file=sys.stderr)


def calibrate(args: Namespace) -> None:
    check_output(args.output, [args.table], is_model)
    check_target(args.target_accuracy)
    nlp, loaded = load_model(args.model, args.gpu_id)
    classifier = _report_classifier(loaded, "calibrate")
    reports = store_reports(_labelled(args, classifier), args.table)
    for task in classifier.tasks:
        task.check_labels([r.labels[task.name] for r in reports if task.name in r.labels])
    labelled = tasks_of(reports, (), args.table)
    target = args.target_accuracy or classifier.tasks[0].acceptance.target or DEFAULT_TARGET
    fit_thresholds(classifier.ensemble, reports, target)
    with replacing(args.output) as draft:
        nlp.to_disk(draft)
    for line in threshold_summary([task for task in classifier.tasks if task.name in labelled]):
        print(line)
    if kept := [task.name for task in classifier.tasks if task.name not in labelled]:
        print(
            f"{args.table} has no label for {', '.join(kept)}: those thresholds are as they were."
        )
    print(f"Wrote {args.output}")


def evaluate(args: Namespace) -> None:
    from ..evaluation.report import Model, check_baseline, render_report

    folders = [folder for folder in (args.model, args.baseline) if folder]
    for output in filter(None, [args.output, args.report]):
        check_output(output, [args.table, *(file for f in folders for file in f.rglob("*"))])
    if args.report and args.output and args.report.resolve() == args.output.resolve():
        raise InputError("--output and --report name the same file.")
    if args.errors and not args.report:
        raise InputError("--errors needs --report.")
    classifiers = [load_model(folder, args.gpu_id)[1] for folder in folders]
    check_baseline(classifiers[0], classifiers[-1])
    models, results = [], []
    for folder, classifier in zip(folders, classifiers, strict=True):
        outcomes = collect_outcomes(classifier, _labelled(args, classifier))
        models.append(Model(str(folder), classifier, outcomes))
        results.append(
            {
                t.name: task_scores(t, outcomes[t.name])
                for t in classifier.tasks
                if t.name in outcomes
            }
        )
        print(f"{folder} on {args.table}\n{score_summary(results[-1])}")
    if args.output:
        with replacing(args.output) as draft:
            draft.write_text(json.dumps(results[0], indent=2) + "\n")
    if args.report:
        page = render_report(
            models, args.table.name, lambda: _labelled(args, classifiers[0]), args.errors
        )
        with replacing(args.report) as draft:
            draft.write_text(page, encoding="utf-8", errors="replace")
        print(f"Wrote {args.report}")


def keywords(args: Namespace) -> None:
    check_suffix(args.output)
    check_output(args.output, [])
    classifier = _report_classifier(load_model(args.model)[1], "keywords")
    rows = (
        # A class with no keywords gets a row too, to write some into.
        task.describe(index) | dict(zip(("keyword", "source", "cui"), keyword, strict=True))
        for task in classifier.tasks
        for index, own in enumerate(task.keywords)
        for keyword in own or [Keyword("", "")]
    )
    _write_classes(rows, {"keyword": str, "source": str, "cui": str}, args.output)


def bigrams(args: Namespace) -> None:
    check_suffix(args.output)
    check_output(args.output, [args.table])
    classifier = _report_classifier(load_model(args.model, args.gpu_id)[1], "bigrams")
    columns = Columns(text=tuple(args.text or classifier.text_columns), group=args.group)
    pairs = shareable_pairs(classifier.ensemble, _progress(read_reports(args.table, columns)))
    rows = (
        task.describe(index) | {"bigram": pair, "probability": probability}
        for task, top in zip(
            classifier.tasks, probe(classifier.ensemble, pairs, args.top or 1), strict=True
        )
        for index, own in enumerate(top)
        for pair, probability in own
    )
    print(f"Scored the {len(pairs):,} word pairs that are above the privacy floor.")
    _write_classes(rows, {"bigram": str, "probability": float}, args.output)


def convert(args: Namespace) -> None:
    check_output(args.output, [args.table], holds_only(*(f"{part}.spacy" for part in PARTS)))
    columns = Columns(tuple(args.label), tuple(args.text or ["text"]), args.id, args.group or None)
    with replacing(args.output) as draft:
        sizes = convert_table(
            args.table, columns, draft, args.dev_share, args.test_share, seed=args.seed or 0
        )
    for part, size in sizes.items():
        print(f"Wrote {size:,} reports to {args.output / part}.spacy")


def init_config(args: Namespace) -> None:
    if args.file.exists():
        raise InputError(f"{args.file} exists. Remove it, or choose another name.")
    with replacing(args.file) as draft:
        draft.write_bytes(presets()[args.preset].read_bytes())
    print(f"Wrote {args.file}")


def _write_classes(rows: Iterable[dict[str, Any]], fields: dict[str, type], output: Path) -> None:
    with replacing(output) as draft:
        write_records(
            rows, {"task": str, "label": str, "name": str, **fields, "training_count": int}, draft
        )
    print(f"Wrote {output}")


def _report_classifier(classifier: Classifier, feature: str) -> KeywordTextCategorizer:
    if not isinstance(classifier, KeywordTextCategorizer):
        raise InputError(f"{feature} does not apply to a clause model.")
    return classifier


def _labelled(args: Namespace, classifier: Classifier) -> Iterable[Report]:
    """The table's reports. With several tasks, it need not have a column for each."""
    tasks, text = (
        tuple(t.name for t in classifier.tasks),
        tuple(args.text or classifier.text_columns),
    )
    columns = Columns(
        tasks, text, getattr(args, "id", None), args.group, labels_optional=len(tasks) > 1
    )
    return _progress(read_reports(args.table, columns))


def _progress(reports: Iterable[Report]) -> Iterable[Report]:
    return tqdm(reports, unit=" reports", delay=3, mininterval=1 if sys.stderr.isatty() else 30)
