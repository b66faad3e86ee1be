"""The one exception that is the researcher's to fix."""


class InputError(Exception):
    """Bad data or settings. The message names the file, the place, the cause and the next step."""
