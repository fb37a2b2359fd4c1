"""The terminology folder: every source's records, in one SQLite file.

SQLite lets the whole of UMLS be written and searched without being held in memory.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, count, islice, product
from pathlib import Path

from ..errors import InputError
from ..icdo.codes import MORPHOLOGY, icdo_code, icdo_level, parent_code
from ..io.databases import database_uri
from ..io.formats import check_format, stamp
from .behaviors import collected_behaviors
from .records import ICDO, Combination, Record, concept_identifier
from .sources import choose_reader

HEADER, DATABASE = "terminology.json", "terminology.sqlite"

_SCHEMA = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE record (id INTEGER PRIMARY KEY, names TEXT, identifiers TEXT, kind TEXT);
    CREATE TABLE identifier (value TEXT, record INTEGER);
    CREATE TABLE combination (subsite INTEGER, morphology INTEGER, impossible INTEGER, weight REAL);
"""


def source_files(path: Path) -> list[Path]:
    """A file, or the files of a folder. A folder that we built is one source."""
    return list(path.glob("[!.]*")) if path.is_dir() and not (path / HEADER).exists() else [path]


def build_terminology(files: Sequence[Path], folder: Path) -> dict[str, int]:
    """Read `files` into a new folder. Returns how many records each gave."""
    # The order of the files must not change the keywords, nor so the model.
    records = {
        file: Terminology(file).contents()
        if (file / HEADER).exists()
        else choose_reader(file)(file)
        for file in sorted(files, key=lambda file: file.name)
    }
    folder.mkdir()
    try:
        sources = _write_database(records, folder / DATABASE)
    except sqlite3.OperationalError as error:
        raise InputError(f"Can't write the terminology: {error}. Is the disk full?") from None
    (folder / HEADER).write_text(json.dumps(stamp("terminology") | {"sources": sources}, indent=2))
    return sources


def _write_database(
    records: dict[Path, Iterator[Record | Combination]], path: Path
) -> dict[str, int]:
    sources, numbers = {}, count()
    with closing(sqlite3.connect(path)) as database:
        database.executescript(_SCHEMA)
        for file, own in records.items():
            usable = (r for r in own if isinstance(r, Combination) or (r.names and r.identifiers))
            total = 0
            while batch := list(islice(usable, 10_000)):
                _insert(database, [(next(numbers), r) for r in batch if isinstance(r, Record)])
                # A combination that is merely valid says nothing that we use.
                telling = (
                    r for r in batch if isinstance(r, Combination) and (r.impossible or r.weight)
                )
                database.executemany("INSERT INTO combination VALUES (?, ?, ?, ?)", telling)
                total += len(batch)
            if not total:
                raise InputError(f"{file} holds no concepts.")
            sources[file.name] = total
        database.execute("CREATE INDEX by_value ON identifier (value)")
        database.commit()
    return sources


def _insert(database: sqlite3.Connection, batch: list[tuple[int, Record]]) -> None:
    database.executemany(
        "INSERT INTO record VALUES (?, ?, ?, ?)",
        ((i, "\n".join(r.names), "\n".join(r.identifiers), r.kind) for i, r in batch),
    )
    database.executemany(
        "INSERT INTO identifier VALUES (?, ?)",
        ((value, i) for i, record in batch for value in record.identifiers),
    )


class Terminology:
    """Looks up the names of ICD-O codes and concepts in a folder that `build_terminology` wrote."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            header = json.loads((folder / HEADER).read_bytes())
        except (OSError, ValueError):
            raise InputError(
                f"{folder} is not a terminology folder. Make one with `kwcls terms`."
            ) from None
        check_format(header, "terminology", folder)
        self._version = header["version"]

    def names_of_code(self, label: str) -> list[tuple[str, str | None]]:
        """Every name, with its CUI if known, of every concept that an ICD-O code stands for."""
        return self._with_synonyms(self._of_code(label))

    def title(self, label: str) -> str:
        """An ICD-O code's preferred name, or nothing."""
        # NCI's tables lead with the code, and their first row for it has the preferred term.
        records = self._of_code(label)
        records = sorted(records, key=lambda record: not record.identifiers[0].startswith(ICDO))
        return records[0].names[0] if records else ""

    def names_of_concept(self, identifier: str) -> list[tuple[str, str | None]]:
        """The same for a CUI, or another identifier with its prefix."""
        return self._with_synonyms(self._matching([concept_identifier(identifier) or identifier]))

    def codes(self, level: str | None) -> list[str]:
        """All ICD-O codes of one `icdo_level` that have names."""
        values = {v for record in self._matching([f"{ICDO}*"]) for v in record.identifiers}
        codes = {value.removeprefix(ICDO) for value in values if value.startswith(ICDO)}
        codes |= {parent_code(code) for code in codes}
        return sorted(code for code in codes if icdo_level(code) == level)

    def records(self) -> Iterator[Record]:
        return self._select("ORDER BY id", [[]])

    def combinations(self) -> Iterator[Combination]:
        """Version 1 has none."""
        return map(
            Combination._make, self._query("SELECT * FROM combination", [[]] * (self._version > 1))
        )

    def contents(self) -> Iterator[Record | Combination]:
        return chain(self.records(), self.combinations())

    def morphology_names(self) -> dict[str, str]:
        """The morphology of each name. ICD-O's own names win over other synonyms."""
        votes: list[dict[str, Counter[str]]] = [{}, {}]
        of_concept: dict[str, Counter[str]] = {}
        for record in self._matching([f"{ICDO}[89]???/[0-3]"]):
            codes = [
                v.removeprefix(ICDO)
                for v in record.identifiers
                if icdo_level(v.removeprefix(ICDO)) == MORPHOLOGY
            ]
            for place, name in enumerate(record.names if len(codes) == 1 else []):
                leads = not place and record.identifiers[0].startswith(ICDO)
                votes[not leads].setdefault(name, Counter()).update(codes)
            for concept in record.concepts:
                of_concept.setdefault(concept, Counter()).update(codes)
        of_concept = {concept: own for concept, own in of_concept.items() if len(own) == 1}
        for record in self._matching(sorted(of_concept)):
            for name, concept in product(record.names, of_concept.keys() & record.concepts):
                votes[1].setdefault(name, Counter()).update(of_concept[concept])
        ranked = (item for own in votes for item in own.items())
        names: dict[str, str] = {}
        for name, counts in ranked:
            names.setdefault(name, max(sorted(counts), key=counts.__getitem__))
        return names

    def _of_code(self, label: str) -> list[Record]:
        code = icdo_code(label)
        if code is None:
            return []
        if code.startswith("C"):
            return self._matching([f"{ICDO}{code}", f"{ICDO}{code}.?"])
        if "/" in code:
            return self._matching([f"{ICDO}{code}"])
        # A histology alone stands for each behaviour in which a registry collects it.
        collected = [f"{ICDO}{code}/{behavior}" for behavior in collected_behaviors(code)]
        return self._matching(collected) or self._matching([f"{ICDO}{code}/?"])

    def _with_synonyms(self, records: list[Record]) -> list[tuple[str, str | None]]:
        # One step only: ontologies merge concepts loosely, and further steps drift to other codes.
        concepts = {value for record in records for value in record.concepts}
        found = records + self._matching(sorted(concepts))
        return [(name, record.cui) for record in found for name in record.names]

    def _matching(self, patterns: Iterable[str]) -> list[Record]:
        where = "WHERE id IN (SELECT record FROM identifier WHERE value GLOB ?) ORDER BY id"
        return list(self._select(where, [[pattern] for pattern in patterns]))

    def _select(self, clause: str, parameters: list[list[str]]) -> Iterator[Record]:
        rows = self._query(f"SELECT names, identifiers, kind FROM record {clause}", parameters)
        return (Record(names.split("\n"), ids.split("\n"), kind) for names, ids, kind in rows)

    def _query(self, query: str, parameters: list[list[str]]) -> Iterator[tuple]:
        address = database_uri((self.folder / DATABASE).resolve(), "ro")
        try:
            with closing(sqlite3.connect(address, uri=True)) as database:
                for values in parameters:
                    yield from database.execute(query, values)
        except sqlite3.DatabaseError:
            raise InputError(f"{self.folder} is damaged. Run `kwcls terms` again.") from None
