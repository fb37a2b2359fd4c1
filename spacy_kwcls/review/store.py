"""The review store: one SQLite file, which its owner alone can read."""

import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..io.databases import database_uri
from ..io.formats import VERSIONS, check_format

# A report's route, and its state. `schema.sql` says what they mean.
REVIEW, ACCEPTED, DROPPED = "review", "accepted", "dropped"
OPEN, REVIEWED, CLOSED, WITHDRAWN = "open", "reviewed", "closed", "withdrawn"

# Each report beside the text and codes that stand.
WITH_CONTENT = "report JOIN content ON content.number = report.content"

_FORMAT = "review store"
_APPLICATION = int.from_bytes(b"KWCL")
_WAIT_SECONDS = 30


class Store(sqlite3.Connection):
    """For one thread at a time. Several may be open on a file, in any processes."""

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All of the block's changes are on the disk when it ends, or else none is."""
        self.execute("BEGIN IMMEDIATE")
        with self:
            yield

    def one(self, query: str, *values: object) -> Any:
        return self.execute(query, values).fetchone()

    def value(self, query: str, *values: object) -> Any:
        return (self.one(query, *values) or [None])[0]

    def insert(self, table: str, **values: object) -> int:
        query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        return self.execute(query, tuple(values.values())).lastrowid or 0

    def change(self, number: int, **values: object) -> None:
        """Change a report, and with it its place in the worklist."""
        self.list_reasons(
            number, "DELETE FROM waiting WHERE (reason, position, report) = (?, ?, ?)"
        )
        settings = "".join(f"{name} = ?, " for name in values)
        query = f"UPDATE report SET {settings} changed = ?, version = version + 1 WHERE number = ?"
        self.execute(query, (*values.values(), now(), number))
        self.list_reasons(number)

    def list_reasons(
        self, number: int, query: str = "INSERT INTO waiting VALUES (?, ?, ?)"
    ) -> None:
        state, reasons, position = self.one(
            "SELECT state, reasons, position FROM report WHERE number = ?", number
        )
        if state == OPEN:
            self.executemany(query, [(reason, position, number) for reason in reasons.split()])

    def setting(self, name: str) -> str:
        return self.value("SELECT value FROM setting WHERE name = ?", name)

    def set(self, name: str, value: object) -> None:
        self.execute("INSERT OR REPLACE INTO setting VALUES (?, ?)", (name, value))


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def open_store(path: Path, *, create: bool = False) -> Store:
    if path.is_dir() or not (create or path.exists()):
        raise InputError(f"{path} is no review store. Make one with `kwcls queue`.")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
    with naming_store_failures(path):
        address = database_uri(path.resolve(), "rw")
        store = sqlite3.connect(
            address,
            _WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            factory=Store,
            uri=True,
        )
        try:
            _prepare(store, path, create)
        except BaseException:
            store.close()
            raise
    return store


def _prepare(store: Store, path: Path, create: bool) -> None:
    is_new = create and not store.value("SELECT count(*) FROM sqlite_schema")
    if not is_new and store.value("PRAGMA application_id") != _APPLICATION:
        raise InputError(f"{path} is no review store. Name another file.")
    for file in (path, Path(f"{path}-wal"), Path(f"{path}-shm")):
        if os.name == "posix" and file.exists() and file.stat().st_mode & 0o077:
            file.chmod(0o600)
    if is_new:
        _create(store)
    check_format({"format": _FORMAT, "version": store.value("PRAGMA user_version")}, _FORMAT, path)
    store.execute("PRAGMA synchronous = FULL")
    store.row_factory = sqlite3.Row


def _create(store: Store) -> None:
    # With a write-ahead log, an export or a page never holds up a decision.
    store.execute("PRAGMA journal_mode = WAL")
    with store.writing():
        if store.value("SELECT count(*) FROM sqlite_schema"):  # Another process was first.
            return
        for statement in files(__package__).joinpath("schema.sql").read_text().split(";\n"):
            store.execute(statement)
        store.execute(f"PRAGMA application_id = {_APPLICATION}")
        store.execute(f"PRAGMA user_version = {VERSIONS[_FORMAT]}")
        store.set("secret", secrets.token_hex(16))
        store.set("run", 0)


@contextmanager
def naming_store_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
            raise InputError(f"{path} is damaged, or no review store.") from None
        if isinstance(error, sqlite3.OperationalError):
            raise InputError(f"Can't use {path}: {error}. What it held before is kept.") from None
        raise
