"""Running `kwcls` and spaCy as a user does."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    """The peak resident memory."""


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
