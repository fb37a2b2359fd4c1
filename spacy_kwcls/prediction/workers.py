"""Classifying batches in several processes, each with its own copy of the model."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from pathlib import Path

from ..classifier.decisions import Decisions, Details
from ..compiled import limit_threads, thread_count
from ..errors import InputError
from .loading import load_predictor
from .predictor import Predictor

Source = tuple[Path, int, Path | None, Path | None]

# One process reads and writes all rows, and can't keep more workers than this busy.
_MOST_UNASKED = 4
# What is in a worker, by source. A forked one has its parent's, warm.
_loaded: dict[Source, Predictor] = {}


def in_workers(predictor: Predictor, source: Source, workers: int | None) -> Predictor:
    """Unasked, it starts workers only where they are cheap: by forking, with no pipeline."""
    cores = os.cpu_count() or 1
    if workers is None:
        forks = sys.platform == "linux" and multiprocessing.get_start_method(True) in (None, "fork")
        workers = min(thread_count(), _MOST_UNASKED) if forks and not predictor.nlp else 1
    elif workers > 4 * cores:
        raise InputError(f"--workers {workers} is too many for {cores} cores. Try {cores}.")
    return ParallelPredictor(predictor, source, workers) if workers > 1 else predictor


class ParallelPredictor(Predictor):
    """Hands all batches but the first to `workers` processes. `source` is what loads the model."""

    def __init__(self, predictor: Predictor, source: Source, workers: int) -> None:
        super().__init__(predictor.nlp, predictor.classifiers)
        self.source, self.workers = source, workers

    def decide_batches(
        self, batches: Iterable[list[str]], details: Details
    ) -> Iterator[list[Decisions]]:
        batches, threads = iter(batches), max(thread_count() // self.workers, 1)
        yield from super().decide_batches(islice(batches, 1), details)
        _loaded[self.source] = self
        pool = ProcessPoolExecutor(self.workers, initializer=_start, initargs=(threads,))
        # `Executor.map` would read the whole input first.
        waiting: deque[Future[list[Decisions]]] = deque()
        try:
            for texts in batches:
                waiting.append(pool.submit(_decide, self.source, texts, details))
                if len(waiting) > 2 * self.workers:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        except BrokenProcessPool:
            raise InputError("A worker was killed, perhaps for memory. Try --workers 1.") from None
        finally:
            _loaded.pop(self.source, None)
            pool.shutdown(cancel_futures=True)


def _start(threads: int) -> None:
    limit_threads(threads)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _decide(source: Source, texts: list[str], details: Details) -> list[Decisions]:
    if source not in _loaded:
        _loaded[source] = load_predictor(*source)
    return _loaded[source].decide_texts(texts, details)
