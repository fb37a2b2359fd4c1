"""The errors that a user can mend."""

import errno

import typer


class InputError(typer.BadParameter, ValueError):
    """A mistake in a file or an option. The message never quotes report text.

    spaCy's commands are built on Typer, which shows its own errors without a traceback.
    """

    def format_message(self) -> str:
        return self.message


def is_full_disk(error: Exception) -> bool:
    return getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def is_out_of_memory(error: Exception) -> bool:
    """PyTorch reports a full GPU, and a full main memory, as a `RuntimeError`."""
    said = str(error) if isinstance(error, RuntimeError) else ""
    return isinstance(error, MemoryError) or "out of memory" in said or "allocate memory" in said
