"""Handlers that a user names on a command line."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..model.errors import UsageError

if TYPE_CHECKING:
    from ..handlers import Handler


def load_handler(name: str) -> Handler:
    """`MODULE:NAME` is a subclass of `Handler`, or an instance of one. The working folder is searched too."""
    from ..handlers import Handler

    module, _, attribute = name.partition(":")
    sys.path.append(os.getcwd())
    try:
        found = getattr(importlib.import_module(module), attribute)
        handler = found() if isinstance(found, type) else found
    except Exception as error:
        raise UsageError(f"cannot load the handler '{name}', which should be MODULE:NAME: {error}") from None
    if not isinstance(handler, Handler) or not hasattr(handler, "kind"):
        raise UsageError(f"'{name}' is not a Handler with a kind")
    return handler


def handler_files(handlers: Sequence[Handler]) -> list[str]:
    """The source of each handler: the modules that hold it or one of its classes, and their packages."""
    modules: set[str] = set()
    for handler in handlers:
        modules.update(_modules_that_hold(handler))
        modules.update(base.__module__ for base in type(handler).__mro__)
    files = []
    for module in modules:
        parts = module.split(".")
        for length in range(1, len(parts) + 1):
            loaded = sys.modules.get(".".join(parts[:length]))
            if file := getattr(loaded, "__file__", None):
                files.append(file)
    return files


def _modules_that_hold(handler: Handler) -> list[str]:
    holders = []
    for name, module in list(sys.modules.items()):
        values = getattr(module, "__dict__", {}).values()
        if any(value is handler or value is type(handler) for value in values):
            holders.append(name)
    return holders
