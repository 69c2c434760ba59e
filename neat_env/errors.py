"""The error that stands for a user's mistake."""


class InputError(ValueError):
    """Bad input. The message names the cause, so commands print it with no traceback."""
