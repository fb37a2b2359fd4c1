"""Naming an SQLite file."""

from pathlib import PurePath
from urllib.parse import quote


def database_uri(path: PurePath, mode: str) -> str:
    """Not `as_uri`, which makes a host of a Windows share's server, and SQLite refuses a host."""
    name = quote(path.as_posix(), ":/", errors="surrogateescape")
    return f"file://{'' if name.startswith('/') else '/'}{name}?mode={mode}"
