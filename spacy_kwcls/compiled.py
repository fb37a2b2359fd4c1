"""Compiling kernels with Numba, and running them on several cores."""

import logging
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import islice
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.extending import register_jitable

Job = TypeVar("Job")
Done = TypeVar("Done")

_FIRST_PROCESS = os.getpid()
_CORES: int = numba.config.NUMBA_DEFAULT_NUM_THREADS  # type: ignore[attr-defined]
_borrowed = ContextVar("borrowed", default=0)
_setting_threads = threading.Lock()


class _FirstUse(event.Listener):
    """Says once why a run is slow to start."""

    said = False

    def on_start(self, compiling: Any) -> None:
        if not self.said and compiling.data["dispatcher"].__module__.startswith(__package__):
            self.said = True
            logging.getLogger(__name__).info("Compiling, on first use only. It can take a minute.")

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _FirstUse())


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on first use, to run without the interpreter lock."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # A read-only install with no writable cache folder.
        return numba.njit(**options)(function)


def inner(function: Callable[..., Any]) -> Callable[..., Any]:
    """Let kernels call `function`, which may not make or return an array.

    Numba then counts no references to its arrays, which can take longer than the work.
    """
    return register_jitable(_nrt=False, error_model="numpy")(function)


def thread_count() -> int:
    """PyTorch's setting if it is loaded, and else what it would be."""
    if known := _borrowed.get():
        return known
    if torch := sys.modules.get("torch"):
        return torch.get_num_threads()
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(int(asked), 1) if asked.isdecimal() else _CORES


def limit_threads(count: int) -> None:
    """For the rest of this process."""
    os.environ["OMP_NUM_THREADS"] = str(count)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(count)


@contextmanager
def borrowing_cores() -> Iterator[None]:
    """Keep PyTorch to one core in the calling thread alone, and leave the others to our kernels.

    PyTorch's idle threads spin, and in a forked process they hang.
    """
    import torch  # Slow to import, and prediction does without.

    with _setting_threads:
        token, threads = _borrowed.set(thread_count()), torch.get_num_threads()
        torch.set_num_threads(1)
        # That call also sets what new threads start with. Another thread can undo just that.
        undo = threading.Thread(target=torch.set_num_threads, args=[threads])
        undo.start()
        undo.join()
    try:
        yield
    finally:
        torch.set_num_threads(threads)
        _borrowed.reset(token)


def in_forked_process() -> bool:
    return os.getpid() != _FIRST_PROCESS


def run_jobs(work: Callable[[Job], object], jobs: Iterable[Job], *, parallel: bool = True) -> None:
    """Call `work` on every job. Jobs must write to separate memory.

    Plain threads, unlike Numba's OpenMP layer, survive a fork and concurrent callers.
    """
    jobs = list(jobs)
    waiting, threads = iter(jobs), min(thread_count(), len(jobs)) if parallel else 1

    def drain() -> None:
        for job in waiting:
            work(job)

    helpers = [_helpers(os.getpid()).submit(drain) for _ in range(threads - 1)]
    try:
        drain()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()


@contextmanager
def alongside(work: Callable[[], object]) -> Iterator[None]:
    """Call `work` on a second core while the block runs. Ctrl-C does not wait for it."""
    outcome: Future[object] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    if thread_count() > 1:
        threading.Thread(target=run, daemon=True).start()
    else:
        run()
    yield
    outcome.result()


def working_ahead(
    work: Callable[[Job], Done], jobs: Iterable[Job], may_draw: Callable[[], bool]
) -> Iterator[tuple[Job, Future[Done]]]:
    """Each job with its outcome, which a second thread works out while the next job is drawn.

    Nothing runs while the caller has control.
    """
    jobs = iter(jobs)
    drawn: list[Job] = []
    while drawn := drawn or list(islice(jobs, 1)):
        job = drawn.pop()
        outcome = _helpers(os.getpid()).submit(work, job)
        try:
            if thread_count() > 1 and may_draw():
                drawn += islice(jobs, 1)
        except Exception:
            wait([outcome])
            yield job, outcome  # A later job's failure must not cost this one.
            raise
        wait([outcome])
        yield job, outcome


@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """A pool for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="kwcls")
