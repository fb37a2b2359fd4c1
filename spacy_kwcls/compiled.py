"""Compiling kernels with Numba, and running them on several cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import islice
from typing import Any, TypeVar

import numba
import torch

Job = TypeVar("Job")
Result = TypeVar("Result")

_borrowed = ContextVar("borrowed", default=0)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on first use, to run without the interpreter lock."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # A read-only install with no writable cache folder.
        return numba.njit(**options)(function)


def thread_count() -> int:
    """PyTorch's setting, so that `OMP_NUM_THREADS` governs our kernels too."""
    return _borrowed.get() or torch.get_num_threads()


@contextmanager
def borrowing_cores() -> Iterator[None]:
    """Keep PyTorch to one thread, since its idle ones spin on the cores that our kernels need."""
    threads = torch.get_num_threads()
    token = _borrowed.set(thread_count())
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
        _borrowed.reset(token)


def run_jobs(work: Callable[[Job], object], jobs: Iterable[Job], *, parallel: bool = True) -> None:
    """Call `work` on every job. Jobs must write to separate memory.

    Plain threads, unlike Numba's OpenMP layer, survive a fork and concurrent callers.
    """
    jobs = list(jobs)
    waiting, threads = iter(jobs), min(thread_count(), len(jobs)) if parallel else 1

    def drain() -> None:
        for job in waiting:
            work(job)

    helpers = [_helpers().submit(drain) for _ in range(threads - 1)]
    try:
        drain()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()


def working_ahead(
    work: Callable[[Job], Result], jobs: Iterable[Job], may_draw: Callable[[], bool]
) -> Iterator[tuple[Job, Future[Result]]]:
    """Each job with its outcome, which a second thread works out while the next job is drawn.

    Nothing runs while the caller has control.
    """
    jobs = iter(jobs)
    drawn: list[Job] = []
    while drawn := drawn or list(islice(jobs, 1)):
        job = drawn.pop()
        outcome = _helpers().submit(work, job)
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
def _helpers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="kwcls")


def _forget_threads() -> None:
    _helpers.cache_clear()
    # OpenMP hangs in a child whose parent has used it, unless it keeps to one thread.
    torch.set_num_threads(1)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)
