"""Codes as numbers, and lists of them as tables to index: C34.1 is 341, and 8140 is itself."""

from functools import lru_cache

import numpy as np

from .codes import icdo_code

Array = np.ndarray

# Subsites take the numbers under 1000 and histologies those from 8000, so one table holds either.
CODES = 10_000
UNKNOWN_SITE = 809


def code_number(code: str) -> int:
    """A site's number is that of its subsite 0."""
    return int(code[:4]) if code[0] != "C" else int(code[1:3] + (code[4:] or "0"))


def subsite_code(number: int) -> str:
    return f"C{number // 10:02}.{number % 10}"


@lru_cache(maxsize=4096)
def code_ranges(listed: str) -> tuple[range, ...]:
    """The numbers in a list such as "C70-C72 C75.1" or "8000-8005, 8010"."""
    ranges = []
    for item in listed.replace(",", " ").replace(";", " ").split():
        first, last = (icdo_code(end) for end in (item.partition("-")[0], item.rpartition("-")[2]))
        if not (first and last):
            raise ValueError(f"{item[:20]!r} is no ICD-O code or range of codes")
        ranges.append(range(code_number(first), code_number(last) + (10 if len(last) == 3 else 1)))
        if not ranges[-1]:
            raise ValueError(f"the range {item[:20]!r} ends before it starts")
    return tuple(ranges)


def code_table(listed: str) -> Array:
    """For each code's number, whether it is in the list."""
    table = np.zeros(CODES, bool)
    for numbers in code_ranges(listed):
        table[numbers.start : numbers.stop] = True
    return table
