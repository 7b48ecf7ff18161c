"""The flags that several commands share. Each is stored under the name of its field in `Options`."""

from __future__ import annotations

import argparse
import importlib
import os
import sys
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, NoReturn

from ..device.boards import BOARDS
from ..device.environment import DeviceKind
from ..device.target import DEFAULT_L1_SMALL_SIZE, FABRIC_CONFIGS
from ..model.errors import UsageError
from ..validation.options import Options


class Parser(argparse.ArgumentParser):
    """Flags are never abbreviated, so that a new one cannot change what an old command line means."""

    def __init__(self, prog: str, description: str, **settings: Any) -> None:
        super().__init__(prog, description=description, allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see --help)")


def add_device_flags(parser: Parser) -> None:
    add = parser.add_argument_group("device").add_argument
    add("--board", metavar="NAME", help=f"{', '.join(BOARDS)} (default: what the module was compiled for, else n150)")
    add("--cluster-desc", metavar="FILE", help="mock the cluster that this descriptor gives")
    add("--device", choices=list(map(str, DeviceKind)), help="what runs the ops (default: mock)")
    add("--l1-small-size", type=int, metavar="BYTES", help=f"per core (default: {DEFAULT_L1_SMALL_SIZE})")
    add("--trace-region-size", type=int, metavar="BYTES", help="DRAM set aside for traces (default: 0)")
    add("--fabric-config", type=str.lower, metavar="NAME", help=f"{', '.join(FABRIC_CONFIGS)} (default: by the mesh)")
    add("--retain-inputs", action="store_true", help="never free a function's arguments, as tt-xla does")
    add("--memory", action="store_true", help="measure every op; show the peaks and the tightest ops")
    add("--check-memory-leak", action="store_true", help="make it an error to leave a tensor allocated")
    add("--op-timeout", type=float, metavar="SECONDS", help="call an op hung after this long (default: 120)")


def make_options(args: argparse.Namespace, **overrides: Any) -> Options:
    given = {field.name: getattr(args, field.name, None) for field in fields(Options)}
    return Options(**{name: value for name, value in {**given, **overrides}.items() if value is not None})


def input_files(options: Options) -> list[Any]:
    """What the options name besides the graphs, and no output may replace."""
    files: list[Any] = [options.cluster_desc, options.inputs, options.golden, options.reference]
    for arrays in (options.inputs, options.golden):
        if isinstance(arrays, str | os.PathLike) and os.path.isdir(arrays):
            files += Path(arrays).glob("*.npy")
    return files


def handler_files(names: Sequence[str]) -> list[str | None]:
    """The files behind handlers that were loaded: each named module, its packages, and the handler's classes."""
    modules: set[str] = set()
    for name in names:
        module, _, attribute = name.partition(":")
        parts = module.split(".")
        modules.update(".".join(parts[:length]) for length in range(1, len(parts) + 1))
        found = getattr(sys.modules[module], attribute)
        handler_class = found if isinstance(found, type) else type(found)
        modules.update(base.__module__ for base in handler_class.__mro__)
    return [getattr(sys.modules.get(module), "__file__", None) for module in modules]


def load_handler(name: str) -> Any:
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
