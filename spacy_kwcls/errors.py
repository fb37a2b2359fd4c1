"""The errors that a user can mend."""

import errno


class InputError(ValueError):
    """A mistake in a file or an option. The message never quotes report text."""


def is_full_disk(error: Exception) -> bool:
    return getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
