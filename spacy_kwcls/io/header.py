"""Finding the columns that a command needs in a table's header, however they are spelt."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..errors import InputError

# A header is looked for this far down, below any title.
HEADER_ROWS = 30
_NAME = re.compile(r"(?!.*\d{4})[\w.-]{1,40}")


def column_key(name: object) -> str:
    """Header spellings with the same key name the same column."""
    return " ".join(as_text(name).replace("_", " ").split()).casefold()


def as_text(value: object) -> str:
    if isinstance(value, str):
        # JSON and file names can hold a lone surrogate, which no output could.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, float):
        return "" if value != value else str(int(value) if value.is_integer() else value)
    return "" if value is None else str(value)


class Header:
    """The columns asked for, and the search for them in a header."""

    def __init__(
        self, path: Path | str, required: Sequence[str], optional: Sequence[str] = ()
    ) -> None:
        self.path = path
        self.required = list(required)
        self.wanted = {name: column_key(name) for name in (*required, *optional)}

    def rank(self, header: Iterable[object]) -> tuple[bool, int]:
        """Whether `header` has all required columns, and how many wanted ones it has."""
        keys = set(map(column_key, header))
        complete = all(self.wanted[name] in keys for name in self.required)
        return complete, len(keys.intersection(self.wanted.values()))

    def choose(self, rows: Sequence[Sequence[object]]) -> int:
        """Which of a table's first rows is its header."""
        best = max(range(len(rows)), key=lambda i: self.rank(rows[i]))
        sizes = [sum(bool(as_text(cell).strip()) for cell in row) for row in rows]
        # One name alone may be a value, such as "text" in a column of kinds, under a real header.
        doubtful = self.rank(rows[best])[1] == 1 and sizes[best] > 1
        return sizes.index(sizes[best]) if doubtful else best

    def locate(self, header: Sequence[object]) -> dict[str, int]:
        keys = list(map(column_key, header))
        for name, key in self.wanted.items():
            if keys.count(key) > 1:
                raise InputError(f"{self.path} has several columns named {name!r}. Rename one.")
        return {name: keys.index(key) for name, key in self.wanted.items() if key in keys}

    def require(self, header: Sequence[object], *, surely_names: bool = False) -> dict[str, int]:
        positions = self.locate(header)
        if missing := [name for name in self.required if name not in positions]:
            # A row that is not all plain names may be a report, and must not be shown.
            names = [name for cell in header if (name := as_text(cell).strip())]
            partly = len(missing) < len(self.required)
            if surely_names or (partly and all(map(_NAME.fullmatch, names))):
                advice = f"Its columns are: {', '.join(name[:60] for name in names[:40])}."
            else:
                advice = f"Check the name, and that a header is in the first {HEADER_ROWS} rows."
            listed = " or ".join(map(repr, missing))
            raise InputError(f"{self.path} has no column {listed}. {advice}")
        return positions
