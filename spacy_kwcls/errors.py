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
