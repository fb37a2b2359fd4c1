"""A component's saved files, on disk or as bytes. A checksum of each shows up any damage."""

import json
import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

from ..errors import InputError
from .formats import check_format, stamp
from .outputs import Files, write_files

HEADER = "component.json"
# Of the rest of the header. Earlier models have none.
_OWN_CHECKSUM = "header_crc32"


def as_json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode("utf-8", "replace")


class SavedAsFiles:
    """spaCy's four serialisation methods, for a component that is a set of named files."""

    format_name: ClassVar[str]

    def to_files(self) -> tuple[dict[str, Any], Files]:
        """The settings for the header, and the other files."""
        raise NotImplementedError

    def from_files(self, header: Mapping[str, Any], files: Files) -> None:
        raise NotImplementedError

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        import srsly  # Slow to import, and a model's folder does without.

        return srsly.msgpack_dumps(self._sealed())

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        import srsly

        return self._open(srsly.msgpack_loads(data).__getitem__, "The saved pipeline")

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        write_files(self._sealed(), Path(path))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        return self._open(lambda name: (Path(path) / name).read_bytes(), str(path))

    def seal(self) -> bytes:
        """The header, which holds the settings and each file's checksum."""
        return self._sealed()[HEADER]

    def _sealed(self) -> Files:
        settings, files = self.to_files()
        checksums = {name: zlib.crc32(content) for name, content in files.items()}
        header = stamp(self.format_name) | settings | {"crc32": checksums}
        return files | {HEADER: as_json(header | {_OWN_CHECKSUM: zlib.crc32(as_json(header))})}

    def _open(self, read: Callable[[str], bytes], place: str) -> Self:
        try:
            header = json.loads(read(HEADER))
        except (OSError, KeyError, ValueError):
            raise InputError(f"{place} is damaged: {HEADER} is missing or unreadable.") from None
        check_format(header, self.format_name, place)
        if header.pop(_OWN_CHECKSUM, None) not in (None, zlib.crc32(as_json(header))):
            raise InputError(f"{place} is damaged: {HEADER} has changed since it was saved.")
        files = {}
        for name, checksum in header["crc32"].items():
            try:
                files[name] = read(name)
            except (OSError, KeyError):
                raise InputError(f"{place} is damaged: {name} is missing.") from None
            if zlib.crc32(files[name]) != checksum:
                raise InputError(f"{place} is damaged: {name} has changed since it was saved.")
        self.from_files(header, files)
        return self
