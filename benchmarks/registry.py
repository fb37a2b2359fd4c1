"""HL7 in and NAACCR XML out, against a table: the same codes, the speed, and the memory.

    python -m benchmarks.registry DATA [--messages 500000]

TCGA's reports are written as messages, in two layouts. Long feeds are spliced from them.
"""

import argparse
import json
import tempfile
import textwrap
from collections.abc import Iterable
from pathlib import Path

from . import tcga
from .command import kwcls
from .feeds import message, observation
from .synthetic import spliced

_LINE = 80


def write_feed(texts: Iterable[str], path: Path, *, by_line: bool = False) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        for i, text in enumerate(texts):
            lines = map(observation, text.split("\n")) if by_line else text
            file.write(message(f"S{i}", lines, patient=f"{i // 2}^^^^MR"))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--messages", type=int, default=500_000)
    args = parser.parse_args()
    test = [row["text"] for row in tcga.divide(args.data, "test", 0)[2]]
    texts = list(spliced(test, 40_000))
    wrapped = ["\n".join(textwrap.wrap(text, _LINE)) for text in texts]
    print(
        "| Reports | As | Rows as from a table | Speed against it | Peak memory |\n"
        + "| --- " * 5
        + "|"
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        command = "predict", "builtin:pathology"
        for own in (test, wrapped, texts):
            rows, count = [{"id": f"S{i}", "text": text} for i, text in enumerate(own)], len(own)
            table = tcga.write_rows(rows, folder / "in.jsonl")
            feed = write_feed(own, folder / "feed", by_line=own is wrapped)
            plain = kwcls(*command, table, "--output", folder / "a.jsonl")
            cost = kwcls(*command, feed, "--output", folder / "b.jsonl")
            results = ((folder / name).read_text().splitlines() for name in ("a.jsonl", "b.jsonl"))
            same = sum(_codes(a) == _codes(b) for a, b in zip(*results, strict=True)) / count
            layout = "HL7, an OBX a line" if own is wrapped else "HL7, one OBX"
            share = plain.seconds / cost.seconds
            print(f"| {count:,} | {layout} | {same:.1%} | {share:.0%} | {cost.gigabytes:.2f} GB |")
        for count in (args.messages // 10, args.messages):
            cost = kwcls(
                *command,
                write_feed(spliced(test, count), folder / "feed"),
                "--output",
                folder / "a.xml",
            )
            share = plain.seconds / 40_000 * count / cost.seconds
            print(
                f"| {count:,} | HL7 in, XML out | | {share:.0%} | {cost.gigabytes:.2f} GB |",
                flush=True,
            )


def _codes(line: str) -> list[object]:
    return [value for value in json.loads(line).values() if isinstance(value, str | bool)]


if __name__ == "__main__":
    main()
