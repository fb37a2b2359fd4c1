"""Finding the columns that a command needs in a table's header, however they are spelt."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ..errors import InputError

# A header is looked for this far down, below any title.
HEADER_ROWS = 30


def column_key(name: object) -> str:
    """Header spellings with the same key name the same column."""
    return " ".join(as_text(name).replace("_", " ").split()).casefold()


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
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

    def locate(self, header: Sequence[object]) -> dict[str, int]:
        keys = list(map(column_key, header))
        for name, key in self.wanted.items():
            if keys.count(key) > 1:
                raise InputError(f"{self.path} has several columns named {name!r}. Rename one.")
        return {name: keys.index(key) for name, key in self.wanted.items() if key in keys}

    def require(self, header: Sequence[object], *, surely_names: bool = False) -> dict[str, int]:
        positions = self.locate(header)
        if missing := [name for name in self.required if name not in positions]:
            # A row with no required name in it may be a report, and must not be shown.
            names = [as_text(cell).strip() for cell in header]
            if (len(missing) < len(self.required) or surely_names) and all(
                len(name) < 60 for name in names
            ):
                advice = f"Its columns are: {', '.join(filter(None, names[:40]))}."
            else:
                advice = f"Check the name, and that a header is in the first {HEADER_ROWS} rows."
            listed = " or ".join(map(repr, missing))
            raise InputError(f"{self.path} has no column {listed}. {advice}")
        return positions
