"""Classifying batches in several processes, each with its own copy of the model."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from pathlib import Path

import torch
from spacy.language import Language

from ..classifier.decisions import Decisions, Details
from ..compiled import thread_count
from ..errors import InputError
from .loading import load_predictor
from .predictor import Predictor

Source = tuple[Path, int, Path | None, Path | None]


class ParallelPredictor(Predictor):
    """Hands batches to `workers` processes, each of which calls `load_predictor(*source)`."""

    def __init__(self, nlp: Language, source: Source, workers: int) -> None:
        cores = os.cpu_count() or 1
        if workers > 4 * cores:
            raise InputError(f"--workers {workers} is too many for {cores} cores. Try {cores}.")
        super().__init__(nlp)
        self.source, self.workers = source, workers

    def decide_batches(
        self, batches: Iterable[list[str]], details: Details
    ) -> Iterator[list[Decisions]]:
        threads = max(thread_count() // self.workers, 1)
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
            raise InputError(
                "A worker was killed, perhaps for memory. Use fewer --workers."
            ) from None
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


_load_once = cache(load_predictor)


def _decide(source: Source, texts: list[str], details: Details) -> list[Decisions]:
    return _load_once(*source).decide_texts(texts, details)
