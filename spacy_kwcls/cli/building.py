"""What the commands that make a terminology, a corpus, a config or a model call and print."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from confection import ConfigValidationError

from ..classifier.task import threshold_summary
from ..corpus.reports import Columns
from ..errors import InputError
from ..io.outputs import check_output, holds_only, replacing
from ..prediction.loading import is_model, load_predictor
from ..presets import presets
from ..terms.download import download_sources
from ..terms.terminology import DATABASE, HEADER, build_terminology, source_files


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
    from ..training.run import train_model  # It imports PyTorch, which the others do without.
    from .overrides import config_overrides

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


def convert(args: Namespace) -> None:
    from ..training.conversion import PARTS, convert_table  # It imports spaCy.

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
