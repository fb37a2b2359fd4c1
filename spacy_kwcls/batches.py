"""Taking items a few at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """As spaCy's `minibatch`, which would cost a command the time to import spaCy."""
    waiting = iter(items)
    while batch := list(islice(waiting, size)):
        yield batch
