"""The review loop on TCGA, with its labels in the registrar's place; and the service under load.

    python -m benchmarks.review DATA loop [--seed N]
    python -m benchmarks.review DATA service

`loop` starts from `builtin:pathology`. After 100, 300 and 1,000 reviews it exports, makes a model,
and queues what still waits with it. Each model is scored on the test reports.
"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any
from urllib.request import Request, urlopen

from spacy_kwcls.review import worklist
from spacy_kwcls.review.forms import Form
from spacy_kwcls.review.store import Store, open_store

from . import tcga
from .command import kwcls, seconds
from .synthetic import spliced

TOKEN, CLIENTS, TASKS = "for-the-benchmark", 16, ("site", "histology")
BUILTIN = "builtin:pathology"


def review(store: Store, count: int, truth: dict[str, dict[str, str]]) -> None:
    """The first of the worklist, as the page would give them."""
    for listed in worklist.listed(store, "", "", size=count):
        row, gold = worklist.report_of(store, listed["number"]), truth[listed["id"]]
        assert row is not None
        answer = Form.saved(store, row["model"]).proposal(json.loads(row["coded"]))
        proposed = next(iter(answer["tumors"]), {"behavior": "3", "laterality": "9", "grade": "9"})
        answer["tumors"] = [proposed | {name: gold[name] for name in ("subsite", "histology")}]
        worklist.decide(store, row["number"], row["version"], answer, "registrar")


def loop(data: Path, folder: Path, seed: int) -> None:
    train, dev, test = tcga.divide(data, "test", 0)
    truth, terms = {row["id"]: row for row in train + dev}, folder / "terms"
    feed = tcga.write_rows(
        ({"id": k, "patient": k, "text": v["text"]} for k, v in truth.items()),
        folder / "feed.jsonl",
    )
    held_out = tcga.write_rows(test, folder / "test.jsonl")
    kwcls("terms", data / "terms", data / "rules", "--output", terms)
    print("| Reviews | Model | Site | Histology | Whole rows |\n" + "| --- " * 5 + "|")
    path, table = folder / "work.sqlite", folder / "reviews.jsonl"
    with closing(open_store(path, create=True)) as store:
        store.set("secret", seed)
        kwcls("queue", BUILTIN, feed, "--terms", terms, "--store", path)
        done = 0
        for total in (100, 300, 1000):
            review(store, total - done, truth)
            done = total
            kwcls("export", path, "--output", table)
            # TCGA has no label for the other tasks, which were confirmed unseen.
            names = "text", "patient", "sample_weight", *TASKS
            rows = [json.loads(line) for line in table.read_text().splitlines()]
            tcga.write_rows(({name: row.get(name) for name in names} for row in rows), table)
            options = "--terms", terms, "--output"
            kwcls("calibrate", BUILTIN, table, *options, folder / "calibrated")
            labels = [f"--label={task}" for task in TASKS]
            kwcls("train", table, *labels, f"--seed={seed}", *options, folder / "trained")
            for name in ("calibrated", "trained"):
                print(f"| {total:,} | {name} | {_scores(folder / name, held_out)} |", flush=True)
            kwcls("queue", folder / "calibrated", feed, "--store", path)


def _scores(model: Path, table: Path) -> str:
    kwcls("predict", model, table, "--keep", *TASKS, "--output", table.with_name("out.jsonl"))
    rows = [json.loads(line) for line in table.with_name("out.jsonl").read_text().splitlines()]
    cells = []
    for flag, tasks in [*((f"{task}_accepted", [task]) for task in TASKS), ("accepted", TASKS)]:
        right = [all(row[t] == row[f"input_{t}"] for t in tasks) for row in rows if row[flag]]
        cells.append(
            f"{len(right) / len(rows):.0%} / {sum(right) / len(right):.1%}" if right else "0"
        )
    return " | ".join(cells)


@contextmanager
def serving(store: Path) -> Iterator[tuple[int, int]]:
    """Its port and its process."""
    command = [
        sys.executable,
        "-m",
        "spacy_kwcls",
        "serve",
        BUILTIN,
        "--port=0",
        f"--store={store}",
    ]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"KWCLS_TOKEN": TOKEN}
    ) as process:
        try:
            assert process.stdout
            yield int(process.stdout.readline().split("/")[2].rpartition(":")[2]), process.pid
        finally:
            process.kill()


async def _load(port: int, texts: Iterator[tuple[int, str]]) -> None:
    """Plain sockets, since the clients share the two cores with the service."""

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for i, text in texts:
            body = json.dumps({"reports": [{"id": i, "text": text}]}).encode()
            head = f"POST /predict HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n"
            writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
            answer = await reader.readuntil(b"\r\n\r\n")
            assert answer.startswith(b"HTTP/1.1 200")
            await reader.readexactly(int(answer.partition(b"content-length: ")[2].split()[0]))
        writer.close()

    await asyncio.gather(*(client() for _ in range(CLIENTS)))


def service(data: Path, folder: Path) -> None:
    texts = [row["text"] for part in tcga.divide(data, "test", 0) for row in part]
    rows = (
        {
            "id": f"S{i}",
            "text": text,
            "laboratory": f"Lab {i % 20}",
            "collected": f"2026-{i % 12 + 1:02}",
        }
        for i, text in enumerate(spliced(texts, 200_000))
    )
    store = folder / "work.sqlite"
    cost = kwcls("queue", BUILTIN, tcga.write_rows(rows, folder / "in.jsonl"), "--store", store)
    print(f"Queued 200,000 reports in {cost.seconds:.0f} s and {cost.gigabytes:.2f} GB.")
    with serving(store) as (port, process):

        def milliseconds(path: str, body: Any = None) -> float:
            headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
            request = Request(
                f"http://127.0.0.1:{port}{path}", body and json.dumps(body).encode(), headers
            )
            return 1000 * seconds(lambda: urlopen(request).read())

        pages = "/", "/?page=3000", "/?reason=metastasis", "/?q=99999", "/next", "/overview"
        for path in (*pages, "/codes?kind=morphology&q=carc"):
            print(f"{median(milliseconds(path) for _ in range(9)):6.0f} ms  {path}")
        times = [milliseconds(f"/reports/{i}/decide", {"version": 0}) for i in range(1, 10)]
        print(f"{median(times):6.0f} ms  a decision")
        numbered = enumerate(spliced(texts, 100_000, seed=1))
        for done in range(20_000, 100_001, 20_000):
            taken = seconds(lambda: asyncio.run(_load(port, islice(numbered, 20_000))))
            resident = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process)]))
            print(
                f"{done:,} requests: {20_000 / taken:.0f} a second, {resident / 1000:.0f} MB",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=["loop", "service"])
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if args.part == "loop":
            loop(args.data, Path(scratch), args.seed)
        else:
            service(args.data, Path(scratch))


if __name__ == "__main__":
    main()
