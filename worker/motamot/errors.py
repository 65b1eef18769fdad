"""Failures that users can act on. The command prints them as one line, with no traceback."""


class MotamotError(Exception):
    """The job failed. The message names the thing, the cause and the way out."""

    exit_status = 1


class SettingsError(MotamotError):
    """An option or variable is wrong, so that trying again cannot help."""

    exit_status = 2


class BundleError(MotamotError):
    """A bundle is missing, damaged, or made by a newer release."""
