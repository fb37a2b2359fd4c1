"""Our own tables of words and rules: tab-separated, with a header and `#` comments."""

from collections.abc import Iterator
from importlib.resources import files

LIST = "; "


def packaged(*names: str) -> dict[str, bytes]:
    """The contents of files in this package, by their paths in it."""
    return {name: (files("spacy_kwcls") / name).read_bytes() for name in names}


def rows_of(content: bytes) -> Iterator[dict[str, str]]:
    """Each row's cells by column. Cells left out at the end of a row are empty."""
    lines = (line for line in content.decode().splitlines() if line and not line.startswith("#"))
    header = next(lines).split("\t")
    for line in lines:
        yield dict.fromkeys(header, "") | dict(zip(header, line.split("\t"), strict=False))
