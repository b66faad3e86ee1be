"""Turns what a library warns or logs about a damaged file into notes for the researcher."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler


@contextmanager
def complaints(library: str, notes: list[str]) -> Iterator[None]:
    logger, handler = logging.getLogger(library), BufferingHandler(capacity=1_000_000)
    handler.setLevel(logging.ERROR)
    before = logger.handlers, logger.propagate
    logger.handlers, logger.propagate = [handler], False
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            yield
    finally:
        logger.handlers, logger.propagate = before
    said = [record.getMessage() for record in handler.buffer]
    said += [str(warning.message) for warning in caught if warning.category is UserWarning]
    notes += [f"{library} reports: {text}" for text in list(dict.fromkeys(said))[:5]]
