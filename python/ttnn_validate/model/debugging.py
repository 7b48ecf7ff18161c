"""`--debug`: a log of what the tool does, on standard error."""

from __future__ import annotations

import logging
import os

DEBUG_VARIABLE = "TTNN_VALIDATE_DEBUG"
"""Does what the flag does, for the pass, which has no such flag, and for the worker."""

_PACKAGE_LOGGER = "ttnn_validate"


def start_debug_log() -> None:
    logger = logging.getLogger(_PACKAGE_LOGGER)
    logger.setLevel(logging.DEBUG)
    if not logger.handlers:
        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter("debug: %(relativeCreated)d ms: %(message)s"))
        logger.addHandler(handler)


def start_debug_log_if_asked() -> None:
    if os.environ.get(DEBUG_VARIABLE):
        start_debug_log()


def is_debugging() -> bool:
    """Only our own logger's level counts: a program that logs everything has not asked for files to be kept."""
    return logging.getLogger(_PACKAGE_LOGGER).level == logging.DEBUG
