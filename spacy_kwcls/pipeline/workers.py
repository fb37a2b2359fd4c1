"""Classifying batches in several processes, each with its own copy of the model."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import torch

from ..compiled import thread_count
from ..errors import InputError
from .bulk import Coder, Extras, Named, Result, classify_texts
from .classifier import Classifier
from .loading import load_model


@contextmanager
def in_processes(model: Path, workers: int) -> Iterator[Coder]:
    cores = os.cpu_count() or 1
    if workers > 4 * cores:
        raise InputError(f"--workers {workers} is too many for {cores} cores. Try {cores}.")
    threads = max(thread_count() // workers, 1)
    pool = ProcessPoolExecutor(workers, initializer=_start, initargs=(threads,))

    def code(batches: Iterable[Named], extras: Extras) -> Iterator[list[Result]]:
        # `Executor.map` would read the whole input first.
        waiting: deque[Future[list[Result]]] = deque()
        for batch in batches:
            waiting.append(pool.submit(_classify, model, batch, extras))
            if len(waiting) > 2 * workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()

    try:
        yield code
    except BrokenProcessPool:
        raise InputError("A worker was killed, perhaps for memory. Use fewer --workers.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(threads: int) -> None:
    torch.set_num_threads(threads)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _classify(model: Path, batch: Named, extras: Extras) -> list[Result]:
    return classify_texts(_loaded(model), batch, extras)


@cache
def _loaded(model: Path) -> Classifier:
    return load_model(model)[1]
