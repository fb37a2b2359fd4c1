"""Bringing together the items that share a key, however many there are and wherever they lie."""

import pickle
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from errno import ENOSPC
from typing import TypeVar

Item = TypeVar("Item")


def grouped(items: Iterable[tuple[str | None, Item]]) -> Iterator[list[Item]]:
    """Each key's items, in order of first appearance. An item with no key stands alone.

    The items and their index are in nameless temporary files, so memory stays flat.
    """
    with tempfile.TemporaryFile() as file, closing(sqlite3.connect("")) as index:

        def places() -> Iterator[tuple[str | int, int]]:
            offset = 0
            for key, item in items:
                yield offset if key is None else key.encode(errors="replace").decode(), offset
                offset += file.write(pickle.dumps(item))

        try:
            index.execute("CREATE TABLE item (key, offset INTEGER)")
            index.executemany("INSERT INTO item VALUES (?, ?)", places())
            query = "SELECT group_concat(offset) FROM item GROUP BY key ORDER BY min(offset)"
            for (offsets,) in index.execute(query):
                group = []
                for offset in sorted(map(int, offsets.split(","))):
                    file.seek(offset)
                    group.append(pickle.load(file))
                yield group
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                raise OSError(ENOSPC, "No room for an index") from None
            raise
