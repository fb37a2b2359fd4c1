"""Writing results so that a failure leaves the earlier result in place and no half-made one."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError

# Contents by relative path.
Files = dict[str, bytes]


def check_output(
    path: Path, inputs: Iterable[Path | None], is_ours: Callable[[Path], bool] | None = None
) -> None:
    """Refuse to replace an input or a stranger's folder. Give `is_ours` for a folder output."""
    for source in inputs:
        if source and source.resolve().is_relative_to(path.resolve()):
            raise InputError(f"--output {path} would overwrite the input {source}. Choose another.")
    parent = next((folder for folder in path.resolve().parents if folder.exists()), path)
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise InputError(f"--output {path} can't be written: {parent} is not a writable folder.")
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise InputError(f"--output {path} is a device or a pipe. Give a file name.")
    if is_ours is None:
        if path.is_dir():
            raise InputError(f"--output {path} is a folder. Give a file name.")
    elif path.is_file() or (path.is_dir() and any(path.iterdir()) and not is_ours(path)):
        raise InputError(
            f"--output {path} holds files that this command did not write. "
            "Choose a new or empty folder."
        )


def holds_only(*names: str) -> Callable[[Path], bool]:
    """A test that a folder has nothing in it but `names`."""
    return lambda folder: all(entry.name in names for entry in folder.iterdir())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A place to write a file or a folder, which becomes `path` once the block succeeds."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{path.name}.", suffix=".tmp", dir=path.parent))
    draft, earlier = scratch / f"unfinished{path.suffix}", scratch / "earlier"
    try:
        yield draft
        if path.is_dir():
            path.rename(earlier)
        draft.replace(path)
    finally:
        if earlier.exists() and not path.exists():
            earlier.rename(path)
        shutil.rmtree(scratch)


def read_files(folder: Path) -> Files:
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def write_files(files: Mapping[str, bytes], folder: Path) -> None:
    """Write each content under its relative path."""
    for name, content in files.items():
        path = folder / name
        if not path.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"The saved pipeline is damaged: {name} lies outside its folder.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
