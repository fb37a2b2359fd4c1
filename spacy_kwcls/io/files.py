"""Opening a user's file as text: plain, gzipped or zipped, in the encodings that people save."""

import codecs
import gzip
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import ParseError

import chardet

from ..errors import InputError

# In a report.
MAX_CHARACTERS = 1_000_000
# In characters. A line is held whole, so this bounds the memory that a damaged file can take.
MAX_LINE = 50_000_000
_BLOCK = 1 << 22
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
# Any bytes pass for Windows-1252, but its writers don't write these: UTF-8's sequences, and Mac
# Roman's accents, quotes and dashes, which read as capitals in the middle of a word.
_NOT_WINDOWS = re.compile(
    rb"[\x8a-\xe2](?:(?<=[\xc2\xc3])[\x80-\xbf]|(?<=\xe2)[\x80-\xbf]{2}|(?<=\xd5)[TS]\b"
    rb"|(?<=[a-z][\x8a\x8e\x9f\xca\xd0-\xd5])|(?<=[\s\d][\xd0\xd1])[\s\d])"
)


@contextmanager
def naming_failures(path: Path) -> Iterator[None]:
    """Turn a failure to read `path` into a message that names it and quotes none of it."""
    try:
        yield
    except UnicodeError:
        raise InputError(
            f"{path} is not all UTF-8, UTF-16 or Windows-1252 text. Save it again as UTF-8, or "
            "name its encoding, as in --encoding mac-roman."
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, ParseError):
        raise InputError(f"{path} is cut short, damaged, or not what its name says.") from None
    except io.UnsupportedOperation:
        raise InputError(f"{path} is a pipe. Save it as a file first.") from None
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror or 'it is damaged'}.") from None


def content_suffix(path: Path) -> str:
    """The suffix of the file, or of the one that is compressed in it."""
    name = path.name
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            name = _only_member(archive, path)
    return Path(name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_binary(path: Path) -> Iterator[Any]:
    with ExitStack() as stack:
        binary: Any
        if path.suffix.lower() == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(path))
            binary = archive.open(_only_member(archive, path))
        else:
            binary = gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # noqa: SIM115
        yield stack.enter_context(binary)


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[IO[str]]:
    with open_binary(path) as binary, _decoding(binary, encoding) as file:
        yield file


def decode(data: bytes, encoding: str | None) -> str:
    return _decoding(io.BytesIO(data), encoding).read()


def _decoding(binary: Any, encoding: str | None) -> IO[str]:
    if not encoding:
        lines = (line for block in _beyond_ascii(binary) for line in io.BytesIO(block))
        telling = (line for line in lines if not line.isascii())
        sample = binary.readline(_BLOCK) + b"".join(islice(telling, 20))
        found = chardet.detect(sample, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS)
        encoding = found["encoding"]
        binary.seek(0)
        if encoding and codecs.lookup(encoding).name == "cp1252" and not sample.isascii():
            if any(map(_NOT_WINDOWS.search, _beyond_ascii(binary))):
                raise UnicodeError
            binary.seek(0)
    return io.TextIOWrapper(binary, encoding or "utf-8", newline="")


def _beyond_ascii(binary: Any) -> Iterator[bytes]:
    """Blocks of whole lines. Those of ASCII say nothing of the encoding, however many they are."""
    blocks = iter(lambda: binary.read(_BLOCK) + binary.readline(_BLOCK), b"")
    return (block for block in blocks if not block.isascii())


@contextmanager
def open_lines(path: Path, encoding: str | None = None) -> Iterator[Iterator[str]]:
    with naming_failures(path), open_text(path, encoding) as file:
        yield bounded_lines(path, file)


def bounded_lines(path: Path, file: IO[str]) -> Iterator[str]:
    for number, line in enumerate(iter(partial(file.readline, MAX_LINE + 1), ""), 1):
        if len(line) > MAX_LINE:
            raise InputError(
                f"{path}, line {number}: over the limit of {MAX_LINE:,} characters a line. "
                "Each report needs a row of its own."
            )
        yield line


def _only_member(archive: zipfile.ZipFile, path: Path) -> str:
    files = [
        entry
        for entry in archive.infolist()
        if not (entry.is_dir() or entry.filename.startswith("__MACOSX"))
    ]
    if len(files) != 1:
        raise InputError(f"{path} holds {len(files)} files. Unzip it and name one.")
    if files[0].flag_bits & 1:
        raise InputError(f"{path} has a password. Unzip it first.")
    return files[0].filename


def visible_files(folder: Path) -> list[Path]:
    """All files within, through links too. A folder that is linked twice counts once."""
    files, visited = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        again = (real := Path(parent).resolve()) in visited
        visited.add(real)
        folders[:] = sorted(name for name in folders if name[0] != "." and not again)
        files += [Path(parent, name) for name in names if name[0] != "." and not again]
    return sorted(filter(Path.is_file, files))
