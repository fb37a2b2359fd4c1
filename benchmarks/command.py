"""Timing a function, or a command as a user runs it."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    """The peak resident memory."""


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def python(*arguments: object, one_thread: bool = False) -> Cost:
    environment = os.environ | ({"OMP_NUM_THREADS": "1"} if one_thread else {})
    command, start = [sys.executable, *map(str, arguments)], time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            raise SystemExit(log.read())
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - start, usage.ru_maxrss * unit / 1e9)


def kwcls(*arguments: object, one_thread: bool = False) -> Cost:
    return python("-m", "spacy_kwcls", *arguments, one_thread=one_thread)


def size_table(columns: Mapping[str, Mapping[str, Cost]]) -> str:
    """Each command's cost at each size, in Markdown."""
    rows = [["Command", *columns], ["---"] * (len(columns) + 1)]
    for name in next(iter(columns.values())):
        costs = (column[name] for column in columns.values())
        rows.append([name, *(f"{taken:.1f} s, {peak:.2f} GB" for taken, peak in costs)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
