"""The errors that radsum raises on purpose. Their messages never hold patient text."""


class RadsumError(Exception):
    """Work that could not be done. The message is safe to show and to log."""

    exit_code = 1


class InputError(RadsumError):
    """Bad input or settings. The message names the file, the place and the cause."""

    exit_code = 2
