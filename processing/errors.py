"""The exception that is the researcher's to fix."""


class InputError(Exception):
    """Bad data or settings. The message names the file, the place, the cause and the next step."""


class BrokenFile(InputError):
    """A file that is cut short or damaged, which must not pass for one that is merely unwanted."""
