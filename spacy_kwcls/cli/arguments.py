"""The commands and their options."""

import argparse
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from ..presets import DEFAULT_PRESET, presets

Parser = argparse.ArgumentParser

_REPORTS = "CSV, TSV, JSON Lines, Parquet, xlsx, .spacy or HL7; or a folder of .txt, PDF or HL7"
_OUTPUT = "FILE.jsonl|.csv|.parquet|.xlsx|.xml"


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = Parser(prog="kwcls", description="Code cancer reports, rare classes included.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, add_options in [
        ("terms", "Build a terminology folder from NCI, OBO, UMLS or scispaCy files.", _terms),
        ("train", "Train a model on a table of labelled reports.", _train),
        ("predict", "Code each row of a table.", _predict),
        ("queue", "Code reports, and add them to a worklist for review.", _queue),
        ("serve", "Run the API and, with a store, the reviewer's pages.", _serve),
        ("export", "Write a store's reports as a labelled table, or as NAACCR XML.", _export),
        ("calibrate", "Refit a model's thresholds for a new year or laboratory.", _calibrate),
        ("evaluate", "Score a model on labelled reports.", _evaluate),
        ("keywords", "Write a model's keywords as a table to edit.", _keywords),
        ("bigrams", "List the word pairs that a model ties to each class.", _bigrams),
        ("convert", "Split a table into train, dev and test .spacy files.", _convert),
        ("init-config", "Write a preset's config, to edit or to give to `spacy train`.", _init),
    ]:
        add_options(
            commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        )
    arguments, rest = parser.parse_known_args(argv)
    arguments.overrides = _overrides(rest, commands.choices[arguments.command], arguments.command)
    return arguments


def _overrides(words: list[str], parser: Parser, command: str) -> dict[str, str]:
    overrides = {}
    while words:
        option, equals, value = words.pop(0).partition("=")
        if command != "train" or not option.startswith("--") or "." not in option:
            parser.error(f"unknown argument {option}")
        if not equals and (not words or words[0].startswith("--")):
            parser.error(f"{option} needs a value")
        overrides[option[2:]] = value if equals else words.pop(0)
    return overrides


def _terms(parser: Parser) -> None:
    parser.add_argument(
        "files", nargs="*", type=Path, metavar="FILE", help="or a folder of them, or a built one"
    )
    parser.add_argument("--output", required=True, type=Path, metavar="DIR")
    parser.add_argument("--download", action="store_true", help="fetch the public files too")
    parser.add_argument("--mirror", metavar="URL", help="a server of your own that has copies")


def _train(parser: Parser) -> None:
    parser.epilog = "Any config setting can be given too, as in --training.max_epochs 5."
    add = parser.add_argument
    _labelled_table(parser)
    add("--output", required=True, type=Path, metavar="MODEL", help="the folder to write")
    config = parser.add_mutually_exclusive_group()
    _preset(config)
    config.add_argument("--config", type=Path, metavar="FILE", help="a config of your own")
    add("--dev", type=Path, metavar="TABLE", help="dev reports (default: split off from TABLE)")
    add("--terms", type=Path, metavar="DIR", help="a folder from `kwcls terms`")
    add("--keywords", metavar="cui|npmi|none|FILE", help="default: cui with --terms, else npmi")
    add("--class-weights", type=float, metavar="MU", help="weight rare classes; the paper has 0.15")
    add(
        "--all-codes",
        action=argparse.BooleanOptionalAction,
        help="whether it may give codes that training lacks (default: yes)",
    )
    add("--rules", type=Path, metavar="TABLE", help="what your registry counts as reportable")
    _target(parser, "0.97 with the default preset")
    add("--resume", action="store_true", help="go on from the weights last saved for --output")
    _gpu(parser)
    add = parser.add_argument_group("with --preset clauses").add_argument
    add("--captions", metavar="TABLE", help="figure captions, in a `text` column")
    add("--caption-query", metavar="WORDS", help="keep the captions that hold any of these")
    add("--positive", metavar="LABEL", help="the class that means cancer, if its name does not")
    add("--weighting", metavar="NAME", help="tf, idf, or, rf, brf or prob")
    add("--recall-target", type=float, metavar="R", help="the least share of cancers to find")


def _predict(parser: Parser) -> None:
    _model_and_table(parser)
    parser.add_argument("--output", required=True, type=Path, metavar=_OUTPUT)
    _keep(parser, "copy these columns")
    _id(parser)
    parser.add_argument("--case", metavar="COLUMN", help="one row for each case, from all its rows")
    parser.add_argument("--top", type=_count, default=0, metavar="K", help="list K candidates")
    parser.add_argument("--evidence", action="store_true", help="give the words behind each code")
    parser.add_argument("--workers", type=_count, metavar="N", help="processes (default: up to 4)")
    _builtin(parser)


def _queue(parser: Parser) -> None:
    _model_and_table(parser)
    add = parser.add_argument
    add("--store", required=True, type=Path, metavar="FILE", help="made if it is not there")
    add(
        "--audit",
        type=float,
        default=0.05,
        metavar="SHARE",
        help="of accepted and screened-out reports to check (default: 0.05)",
    )
    _id(parser)
    add("--group", metavar="COLUMN", help="the patient")
    _keep(parser, "last_name or first_name, for NAACCR XML")
    _builtin(parser)


def _serve(parser: Parser) -> None:
    parser.epilog = "The token is KWCLS_TOKEN, or else a random one that is printed at the start."
    add = parser.add_argument
    _model(parser)
    add("--store", type=Path, metavar="FILE", help="from `kwcls queue`")
    add("--host", default="127.0.0.1", help="default: 127.0.0.1, this machine alone")
    add("--port", type=_count, default=8000, help="default: 8000")
    add("--allow-host", action="append", default=[], metavar="NAME", help="a name to answer to")
    add("--user-header", metavar="NAME", help="where a proxy names the reviewer")
    _gpu(parser)
    _builtin(parser)


def _export(parser: Parser) -> None:
    parser.add_argument("store", type=Path, metavar="STORE")
    parser.add_argument("--output", required=True, type=Path, metavar=_OUTPUT)
    parser.add_argument(
        "--since",
        type=date.fromisoformat,
        metavar="YYYY-MM-DD",
        help="only what has changed from that day (UTC) on",
    )


def _keep(parser: Parser, summary: str) -> None:
    parser.add_argument(
        "--keep", action="extend", nargs="+", default=[], metavar="COLUMN", help=summary
    )


def _model(parser: Parser) -> None:
    summary = "a folder, builtin:pathology or builtin:radiology"
    parser.add_argument("model", type=Path, metavar="MODEL", help=summary)


def _calibrate(parser: Parser) -> None:
    _model_and_table(parser)
    parser.add_argument("--output", required=True, type=Path, metavar="MODEL")
    _label_table(parser)
    _group(parser)
    _target(parser, "as before, or else 0.97")
    _builtin(parser)


def _target(parser: Parser, default: str) -> None:
    summary = f"the share of accepted codes that must be right (default: {default})"
    parser.add_argument("--target-accuracy", type=float, metavar="SHARE", help=summary)


def _evaluate(parser: Parser) -> None:
    _model_and_table(parser)
    parser.add_argument("--output", type=Path, metavar="FILE.json", help="all scores, by class too")
    add = parser.add_argument
    add("--report", type=Path, metavar="FILE.html", help="charts and a table of the classes")
    add("--baseline", type=Path, metavar="MODEL", help="another model to compare with")
    add("--errors", type=_count, default=0, metavar="N", help="quote N errors in the report")
    _id(parser)
    _label_table(parser)
    _group(parser)
    _builtin(parser)


def _keywords(parser: Parser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("--output", required=True, type=Path, metavar="FILE.csv")


def _bigrams(parser: Parser) -> None:
    _model_and_table(parser)
    parser.add_argument("--output", required=True, type=Path, metavar="FILE.csv")
    parser.add_argument("--top", type=_count, default=10, metavar="K", help="pairs for each class")
    _group(parser)


def _label_table(parser: Parser) -> None:
    summary = "has the labels, by accession or id, for HL7, PDF or text files"
    parser.add_argument("--label-table", type=Path, metavar="TABLE", help=summary)


def _group(parser: Parser) -> None:
    parser.add_argument(
        "--group", metavar="COLUMN", help="the patient, for splits and the privacy floor"
    )


def _convert(parser: Parser) -> None:
    _labelled_table(parser)
    _id(parser)
    parser.add_argument("--output", required=True, type=Path, metavar="DIR")
    for part in ("dev", "test"):
        parser.add_argument(f"--{part}-share", type=float, default=0.15, help="default: 0.15")


def _init(parser: Parser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    _preset(parser)


def _labelled_table(parser: Parser) -> None:
    add = parser.add_argument
    add("table", type=Path, metavar="TABLE", help=_REPORTS)
    add("--label", action="append", required=True, metavar="COLUMN", help="one for each task")
    _label_table(parser)
    _text(parser, "text")
    _group(parser)
    add("--seed", type=_count, metavar="N", help="default: 0")


def _model_and_table(parser: Parser) -> None:
    _model(parser)
    parser.add_argument("table", type=Path, metavar="TABLE", help=_REPORTS)
    _text(parser, "as in training")
    _gpu(parser)


def _builtin(parser: Parser) -> None:
    add = parser.add_argument_group("with a built-in model").add_argument
    add("--terms", type=Path, metavar="DIR", help="a folder from `kwcls terms`")
    add("--rules", type=Path, metavar="TABLE", help="what your registry counts as reportable")


def _gpu(parser: Parser) -> None:
    parser.add_argument("--gpu-id", type=int, default=-1, metavar="N", help="default: the CPU")


def _text(parser: Parser, default: str) -> None:
    summary = f"several are joined in order (default: {default})"
    parser.add_argument("--text", action="extend", nargs="+", metavar="COLUMN", help=summary)
    parser.add_argument("--encoding", type=_encoding, metavar="NAME", help="such as mac-roman")


def _encoding(name: str) -> str:
    try:
        b"a".decode(name, "ignore")
    except LookupError:
        raise argparse.ArgumentTypeError("is no encoding that Python knows") from None
    return name


def _id(parser: Parser) -> None:
    parser.add_argument("--id", metavar="COLUMN", help="default: id, or else the row's number")


def _preset(parser: argparse._ActionsContainer) -> None:
    summary = f"default: {DEFAULT_PRESET}"
    parser.add_argument("--preset", choices=presets(), default=DEFAULT_PRESET, help=summary)


def _count(value: str) -> int:
    if not value.isdecimal() or int(value) >= 2**32:
        raise argparse.ArgumentTypeError("must be a whole number from 0 to 4294967295")
    return int(value)
