"""The error that a user can mend."""


class InputError(ValueError):
    """A mistake in a file or an option. The message never quotes report text."""
