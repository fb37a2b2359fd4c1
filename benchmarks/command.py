"""Timing a function, or a command as a user runs it."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    """The peak resident memory, with that of any workers."""


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def python(*arguments: object, one_thread: bool = False) -> Cost:
    environment = os.environ | ({"OMP_NUM_THREADS": "1"} if one_thread else {})
    command, start = [sys.executable, *map(str, arguments)], time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        with ThreadPoolExecutor(1) as pool:
            ended, together = pool.submit(os.wait4, process.pid, 0), 0
            while wait([ended], timeout=1).not_done:
                together = max(together, _memory_with_workers(process.pid))
        _, status, usage = ended.result()
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            raise SystemExit(log.read())
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - start, max(usage.ru_maxrss * unit, together) / 1e9)


def _memory_with_workers(process: int) -> int:
    """What they share counts once."""
    with suppress(psutil.Error):
        if workers := (parent := psutil.Process(process)).children():
            used = (own.memory_full_info() for own in [parent, *workers])
            return sum(getattr(own, "pss", own.rss) for own in used)
    return 0


def kwcls(*arguments: object, one_thread: bool = False) -> Cost:
    return python("-m", "spacy_kwcls", *arguments, one_thread=one_thread)


def size_table(columns: Mapping[str, Mapping[str, Cost]]) -> str:
    """Each command's cost at each size, in Markdown."""
    rows = [["Command", *columns], ["---"] * (len(columns) + 1)]
    for name in next(iter(columns.values())):
        costs = (column[name] for column in columns.values())
        rows.append([name, *(f"{taken:.1f} s, {peak:.2f} GB" for taken, peak in costs)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
