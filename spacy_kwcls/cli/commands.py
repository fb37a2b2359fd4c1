"""What each command calls and prints."""

import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from confection import ConfigValidationError

from ..classifier.confidence import check_target
from ..classifier.decisions import Details
from ..classifier.ensemble import Ensemble
from ..classifier.task import threshold_summary
from ..corpus.reports import Columns, Report
from ..corpus.sources import has_columns, read_reports
from ..errors import InputError
from ..evaluation.bigrams import ensembles_of, probe_all, shareable_pairs
from ..evaluation.evaluate import collect_outcomes, task_scores
from ..io.naaccr import write_naaccr
from ..io.outputs import check_output, holds_only, replacing
from ..io.writers import check_suffix, write_records
from ..keywords.sources import Keyword
from ..prediction.abstracts import NAMES, REGISTRY_COLUMNS, entry_of, patients_of
from ..prediction.cases import predict_cases
from ..prediction.device import CPU
from ..prediction.loading import is_builtin, is_model, load_predictor
from ..prediction.predictor import Predictor, Result
from ..prediction.rows import RowLayout, kept_columns
from ..prediction.tally import counted, summary
from ..prediction.workers import ParallelPredictor
from ..presets import presets
from ..terms.download import download_sources
from ..terms.terminology import DATABASE, HEADER, build_terminology, source_files
from ..training.conversion import PARTS, convert_table
from ..training.recalibration import recalibrate
from ..training.run import train_model
from .overrides import config_overrides
from .progress import progress
from .summary import row_summary, score_summary


def terms(args: Namespace) -> None:
    files = [file for path in args.files for file in source_files(path)]
    if args.mirror and not args.download:
        raise InputError("--mirror needs --download.")
    if not (files or args.download):
        raise InputError(
            f"{args.files[0]} is an empty folder." if args.files else "Name files, or --download."
        )
    check_output(args.output, files, holds_only(HEADER, DATABASE))
    with TemporaryDirectory() as folder, replacing(args.output) as draft:
        if args.download:
            files += download_sources(Path(folder), args.mirror, {file.name for file in files})
        sources = build_terminology(files, draft)
    for name, count in sources.items():
        print(f"{count:>10,} records  {name}")
    print(f"Wrote {args.output}")


def train(args: Namespace) -> None:
    inputs = [args.table, args.dev, args.terms, args.captions, args.config, args.keywords]
    inputs += [args.rules, args.label_table]
    check_output(args.output, map(Path, filter(None, inputs)), is_model)
    config = args.config or presets()[args.preset]
    overrides = config_overrides(args, config)
    try:
        train_model(config, overrides, args.output, resume=args.resume, gpu_id=args.gpu_id)
    except ConfigValidationError as error:
        # spaCy ends its message with the whole section, as a dict.
        lines = [line for line in str(error).strip().splitlines() if not line.startswith("{")]
        raise InputError(f"The config is not valid. {': '.join(lines).expandtabs(1)}") from None
    print(f"Wrote {args.output}")
    predictor = load_predictor(args.output)
    for line in threshold_summary(predictor.tasks):
        print(line)
    if (reader := predictor.tumor_reader) and (rows := reader.row_acceptance) and rows.summary:
        print(f"{rows.summary}.")


def predict(args: Namespace) -> None:
    check_suffix(args.output, ".xml")
    check_output(args.output, filter(None, [args.table, args.rules]))
    if args.workers > 1 and args.gpu_id != CPU:
        raise InputError("--workers is for the CPU. Leave it out with --gpu-id.")
    source = args.model, args.gpu_id, args.terms, args.rules
    predictor, details = load_predictor(*source), Details(args.top, args.evidence)
    if args.workers > 1:
        predictor = ParallelPredictor(predictor.nlp, source, args.workers)
    is_xml, tally = args.output.suffix.lower() == ".xml", Counter[str]()
    if is_xml and not predictor.tumor_reader:
        raise InputError("NAACCR XML needs a model that codes tumours, such as builtin:pathology.")
    if args.case and not has_columns(args.table):
        raise InputError(f"--case needs a table or a feed: {args.table} has no columns.")
    columns = Columns(
        text=predictor.text_columns(args.text),
        id=args.id,
        group=args.case,
        encoding=args.encoding,
        keep_broken=True,
        extra=kept_columns(args.keep, NAMES if is_xml else None),
        wanted=REGISTRY_COLUMNS * is_xml,
    )
    reports, by_case = progress(read_reports(args.table, columns, tally)), args.case and not is_xml
    run = predict_cases if by_case else Predictor.predict
    results = counted(run(predictor, reports, details), tally)
    with replacing(args.output) as draft:
        if is_xml:
            entries = (entry_of(own, predictor) for own in _naming_errors(results))
            write_naaccr(patients_of(entries, tally), draft, tally)
        else:
            layout = RowLayout(predictor, details, cases=bool(args.case), keep=columns.extra)
            write_records(map(layout.row, results), layout.fields, draft)
    print(summary(tally, "cases" if by_case else "reports"))
    written = f"{tally['tumors']:,} tumours" if is_xml else f"{tally['read']:,} rows"
    print(f"Wrote {written} to {args.output}")
    if tally["errors"] and not is_xml:
        print(f"{tally['errors']:,} could not be classified: see their `error`.", file=sys.stderr)


def _naming_errors(results: Iterable[Result]) -> Iterator[Result]:
    """Those with no error. XML has no place for the others, so each is printed."""
    for result in results:
        if result.error:
            print(f"Not coded: report {result.report.row}: {result.error}", file=sys.stderr)
        else:
            yield result


def calibrate(args: Namespace) -> None:
    check_output(args.output, [args.table], is_model)
    check_target(args.target_accuracy)
    predictor = load_predictor(args.model, args.gpu_id, args.terms, args.rules)
    if is_builtin(args.model):
        predictor.classifiers[0].text_columns = list(predictor.text_columns(args.text))
    lines = recalibrate(predictor, _labelled(args, predictor), args.table, args.target_accuracy)
    with replacing(args.output) as draft:
        predictor.nlp.to_disk(draft)
    print(*lines, f"Wrote {args.output}", sep="\n")


def evaluate(args: Namespace) -> None:
    from ..evaluation.report import Model, check_baseline, render_report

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


def convert(args: Namespace) -> None:
    check_output(args.output, [args.table], holds_only(*(f"{part}.spacy" for part in PARTS)))
    columns = Columns(tuple(args.label), tuple(args.text or ["text"]), args.id, args.group or None)
    columns = replace(columns, encoding=args.encoding, label_table=args.label_table)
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
