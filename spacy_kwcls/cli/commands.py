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
from ..errors import InputError
from ..evaluation.evaluate import evaluate as evaluate_classifier
from ..outputs import check_output, holds_only, replacing
from ..pipeline.bulk import classify_reports, output_fields
from ..pipeline.conversion import PARTS, convert_table
from ..pipeline.loading import is_model, load_model
from ..pipeline.training import train_model
from ..presets import presets
from ..terms.terminology import DATABASE, HEADER, build_terminology
from .overrides import config_overrides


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
        scores = train_model(config, overrides, args.output, resume=args.resume)
    except ConfigValidationError as error:
        raise InputError(f"The config is not valid. {str(error).strip()}") from None
    micro, macro = (100 * scores.get(f"cats_{kind}_f", 0) for kind in ("micro", "macro"))
    print(f"Wrote {args.output} (held-out micro F1 {micro:.1f}, macro F1 {macro:.1f})")


def predict(args: Namespace) -> None:
    check_suffix(args.output)
    check_output(args.output, [args.table])
    _, classifier = load_model(args.model)
    columns = Columns(text=tuple(args.text or classifier.text_columns), id=args.id)
    reports = _progress(read_reports(args.table, columns))
    total = failed = 0

    def rows() -> Iterator[dict[str, Any]]:
        nonlocal total, failed
        for _, row in classify_reports(classifier, reports):
            total, failed = total + 1, failed + ("error" in row)
            yield row

    with replacing(args.output) as draft:
        write_records(rows(), output_fields(classifier), draft)
    print(f"Wrote {total:,} rows to {args.output}")
    if failed:
        print(f"{failed:,} could not be classified: see their `error`.", file=sys.stderr)


def evaluate(args: Namespace) -> None:
    if args.output:
        check_output(args.output, [args.table])
    _, classifier = load_model(args.model)
    tasks = tuple(task.name for task in classifier.tasks)
    columns = Columns(labels=tasks, text=tuple(args.text or classifier.text_columns))
    results = evaluate_classifier(classifier, _progress(read_reports(args.table, columns)))
    print(f"{args.model} on {args.table}")
    width = max(len(name) for name in [*results, "Task"])
    print(f"{'Task':<{width}}  Reports  Classes  Micro F1  Macro F1")
    for name, scores in results.items():
        print(
            f"{name:<{width}}  {scores['reports']:>7,}  {len(scores['classes']):>7,}"
            f"  {100 * scores['micro_f1']:>8.1f}  {100 * scores['macro_f1']:>8.1f}"
        )
        if len(scores["classes"]) == 2:
            for label, own in scores["classes"].items():
                print(f"  {label}: recall {100 * own['r']:.1f}, precision {100 * own['p']:.1f}")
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


def _progress(reports: Iterable[Report]) -> Iterable[Report]:
    return tqdm(reports, unit=" reports", delay=3, mininterval=1 if sys.stderr.isatty() else 30)
