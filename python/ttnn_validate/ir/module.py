"""Text to a real MLIR module, with the tt dialects unregistered."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from iree.compiler import ir as mlir

from ..model.errors import ParseError
from .aliases import Aliases
from .generic import generic_text
from .scan import Scan, check_nesting, scan
from .stages import require_ttnn


@dataclass(frozen=True)
class Module:
    """An MLIR module, and what its text says that MLIR does not keep."""

    text: str
    scan: Scan
    aliases: Aliases
    mlir: Any
    """An `iree.compiler.ir.Module`."""


def parse_module(text: str, ttnn_only: bool = False) -> Module:
    """Parse and verify. With `ttnn_only`, another stage of the compiler is named as such, whether it parses or not."""
    if "\0" in text:
        raise ParseError("this is binary data, not MLIR text")
    check_nesting(text)
    found = scan(text)
    aliases = Aliases(found.aliases, len(text))
    _declare_without_python_classes("ttcore", "ttir", "ttnn")
    context = mlir.Context()
    context.enable_multithreading(False)
    context.allow_unregistered_dialects = True
    try:
        parsed = mlir.Module.parse(generic_text(text, found), context)
    except mlir.MLIRError as error:
        if ttnn_only:
            require_ttnn({site.name for site in found.sites}, may_be_empty=True)
        raise _parse_error(error) from None
    return Module(text, found, aliases, parsed)


def _declare_without_python_classes(*dialects: str) -> None:
    """Or the bindings would search the disk for such a module at every op, which doubles the time to read a model."""
    for name in (f"iree.compiler.dialects.{dialect}" for dialect in dialects):
        sys.modules.setdefault(name, ModuleType(name))


def _parse_error(error: Any) -> ParseError:
    try:
        diagnostic = error.error_diagnostics[0]
        message, location = diagnostic.message, diagnostic.location
    except (IndexError, UnicodeDecodeError):
        return ParseError("MLIR cannot parse this text")
    if len(message) > 600:
        message = f"{message[:400]} ... {message[-200:]}"
    # The verifier reports at an op's own location, which is not a place in this text.
    file, *position = str(location).removesuffix(")").split(":")
    if file == 'loc("-"' and len(position) == 2 and " op " not in message:
        return ParseError(message, *map(int, position))
    return ParseError(f"{message} (at {str(location)[:200]})")
