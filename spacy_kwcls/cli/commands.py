"""What each command calls and prints."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from confection import ConfigValidationError
from tqdm import tqdm

from ..corpus.predictions import check_suffix, write_records
from ..corpus.reports import Columns, Report, read_reports
from ..corpus.store import store_reports, tasks_of
from ..errors import InputError
from ..evaluation.evaluate import evaluate as evaluate_classifier
from ..outputs import check_output, holds_only, replacing
from ..pipeline.bulk import classify_reports, output_fields, output_row
from ..pipeline.calibration import DEFAULT_TARGET, check_target, fit_thresholds
from ..pipeline.cases import classify_cases
from ..pipeline.classifier import Classifier
from ..pipeline.conversion import PARTS, convert_table
from ..pipeline.loading import is_model, load_model
from ..pipeline.textcat import KeywordTextCategorizer
from ..pipeline.training import train_model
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
    check_output(
        args.output, [args.table, args.dev, args.terms, args.captions, keyword_file], is_model
    )
    config = args.config or presets()[args.preset]
    if not config.is_file():
        raise InputError(f"--config {config} is not a file. `kwcls init-config` writes one.")
    overrides = config_overrides(args, config)
    try:
        train_model(config, overrides, args.output, resume=args.resume)
    except ConfigValidationError as error:
        raise InputError(f"The config is not valid. {str(error).strip()}") from None
    nlp, classifier = load_model(args.output)
    micro, macro = (100 * nlp.meta["performance"].get(f"cats_{k}_f", 0) for k in ("micro", "macro"))
    print(f"Wrote {args.output} (held-out micro F1 {micro:.1f}, macro F1 {macro:.1f})")
    for line in threshold_summary(classifier.tasks):
        print(line)


def predict(args: Namespace) -> None:
    check_suffix(args.output)
    check_output(args.output, [args.table])
    _, classifier = load_model(args.model)
    if args.case or args.top:
        _report_classifier(classifier, "--case" if args.case else "--top")
    columns = Columns(text=tuple(args.text or classifier.text_columns), id=args.id, group=args.case)
    reports = _progress(read_reports(args.table, columns))
    if args.case:
        results = classify_cases(classifier, reports, args.top)
    else:
        results = (result for _, result in classify_reports(classifier, reports, args.top))
    total = failed = 0

    def rows() -> Iterator[dict[str, Any]]:
        nonlocal total, failed
        for result in results:
            total, failed = total + 1, failed + bool(result.error)
            yield output_row(classifier, result, args.top)

    with replacing(args.output) as draft:
        write_records(rows(), output_fields(classifier, args.top), draft)
    print(f"Wrote {total:,} rows to {args.output}")
    if failed:
        print(f"{failed:,} could not be classified: see their `error`.", file=sys.stderr)


def calibrate(args: Namespace) -> None:
    check_output(args.output, [args.table], is_model)
    check_target(args.target_accuracy)
    nlp, loaded = load_model(args.model)
    classifier = _report_classifier(loaded, "calibrate")
    reports = store_reports(_labelled(args, classifier, args.group), args.table)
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
    if args.output:
        check_output(args.output, [args.table])
    _, classifier = load_model(args.model)
    results = evaluate_classifier(classifier, _labelled(args, classifier))
    print(f"{args.model} on {args.table}\n{score_summary(results)}")
    if args.output:
        with replacing(args.output) as draft:
            draft.write_text(json.dumps(results, indent=2) + "\n")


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


def _report_classifier(classifier: Classifier, feature: str) -> KeywordTextCategorizer:
    if not isinstance(classifier, KeywordTextCategorizer):
        raise InputError(f"{feature} does not apply to a clause model.")
    return classifier


def _labelled(
    args: Namespace, classifier: Classifier, group: str | None = None
) -> Iterable[Report]:
    """The table's reports. With several tasks, it need not have a column for each."""
    tasks, text = (
        tuple(t.name for t in classifier.tasks),
        tuple(args.text or classifier.text_columns),
    )
    columns = Columns(tasks, text, group=group, labels_optional=len(tasks) > 1)
    return _progress(read_reports(args.table, columns))


def _progress(reports: Iterable[Report]) -> Iterable[Report]:
    return tqdm(reports, unit=" reports", delay=3, mininterval=1 if sys.stderr.isatty() else 30)
