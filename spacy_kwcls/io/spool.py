"""Keeping many texts on disk, to read again in any order."""

import tempfile
import threading
import weakref
from contextlib import suppress
from typing import IO, NamedTuple


class Spool:
    """Text in a file with no name, which the system removes however the process ends."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._size = 0
        self._lock = threading.Lock()
        weakref.finalize(self, _discard, self._file)

    def append(self, data: bytes) -> "Spooled":
        """Call this for all texts before the first `read`."""
        self._size += self._file.write(data)
        return Spooled(self, self._size - len(data), len(data))

    def read(self, offset: int, size: int) -> str:
        with self._lock:
            self._file.seek(offset)
            return self._file.read(size).decode("utf-8")


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # On a full disk, closing fails as the last write did.
        file.close()


class Spooled(NamedTuple):
    """Where a text lies in a spool."""

    spool: Spool
    offset: int
    size: int

    def read(self) -> str:
        return self.spool.read(self.offset, self.size)
