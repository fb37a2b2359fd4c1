"""What `predict` calls and prints."""

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator

from ..classifier.decisions import Details
from ..corpus.reports import Columns
from ..corpus.sources import has_columns, read_reports
from ..errors import InputError
from ..io.naaccr import write_naaccr
from ..io.outputs import check_output, replacing
from ..io.writers import check_suffix, write_records
from ..prediction.abstracts import NAMES, REGISTRY_COLUMNS, entry_of, patients_of
from ..prediction.cases import predict_cases
from ..prediction.device import CPU
from ..prediction.loading import load_predictor
from ..prediction.predictor import Predictor, Result
from ..prediction.rows import RowLayout, kept_columns
from ..prediction.tally import counted, summary
from ..prediction.workers import in_workers
from .progress import progress


def predict(args: Namespace) -> None:
    check_suffix(args.output, ".xml")
    check_output(args.output, filter(None, [args.table, args.rules]))
    if (args.workers or 1) > 1 and args.gpu_id != CPU:
        raise InputError("--workers is for the CPU. Leave it out with --gpu-id.")
    source = args.model, args.gpu_id, args.terms, args.rules
    predictor = in_workers(load_predictor(*source), source, args.workers)
    details = Details(args.top, args.evidence)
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
            print(f"Not coded: row {result.report.row}: {result.error}", file=sys.stderr)
        else:
            yield result
