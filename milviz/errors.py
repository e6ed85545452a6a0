"""The one error that users are meant to read."""


class InputError(ValueError):
    """The data or a setting cannot be used. The message says why, and what to change."""
