"""Text to a real MLIR module, with the tt dialects unregistered."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Any

from iree.compiler import ir as mlir

from ..model.errors import ParseError
from .aliases import Aliases
from .generic import generic_text
from .interning import Interned
from .parse_errors import parse_error
from .scan import Scan, check_nesting, scan
from .spacing import respaced, with_dialect_bodies_respaced, without_comments
from .stages import require_ttnn
from .syntax import STRING

_LOCATION_ALIAS = re.compile(rf"{STRING}|(#loc\d*)(?![\w$.<-])|\bloc\s*\(\s*(#[\w$-]+)\s*\)")


@dataclass(frozen=True)
class Module:
    """An MLIR module, and what its text says that MLIR does not keep."""

    text: str
    code: str
    """`text` with spaces in place of its comments."""
    scan: Scan
    aliases: Aliases
    mlir: Any
    """An `iree.compiler.ir.Module`."""
    notes: tuple[str, ...] = ()
    """What had to be assumed to read it."""

    @cached_property
    def spelled(self) -> Mapping[str, str]:
        """For the text of any type or attribute, its one spelling: aliases expanded, and spaced as tt-mlir does."""
        # Not `self.aliases` inside the lambda: a cycle would keep MLIR's memory until the collector runs.
        aliases = self.aliases
        return Interned(lambda text: respaced(aliases.expand(text)))


def parse_module(text: str, ttnn_only: bool = False) -> Module:
    """Parse and verify. With `ttnn_only`, another stage of the compiler is named as such, whether it parses or not."""
    if "\0" in text:
        raise ParseError("this is binary data, not MLIR text")
    code = without_comments(text)
    check_nesting(code)
    found = scan(code)
    aliases = Aliases(found.aliases, len(text))
    generic = generic_text(code, found)
    try:
        return Module(text=text, code=code, scan=found, aliases=aliases, mlir=_parse(generic))
    except ParseError as error:
        refusal = error
    # A compiler's own print needs neither of these repairs, so only text that was refused pays for them.
    missing = _undefined_locations(code, found)
    stand_ins = "".join(f"{name} = loc(unknown) " for name in missing)
    try:
        parsed = _parse(with_dialect_bodies_respaced(generic), stand_ins)
    except ParseError as error:
        if ttnn_only:
            require_ttnn({site.name for site in found.sites}, may_be_empty=True)
        # The first refusal has the column of the user's text.
        is_same = (str(error), error.line) == (str(refusal), refusal.line)
        raise (refusal if is_same else error) from None
    notes: tuple[str, ...] = ()
    if missing:
        notes = (f"location aliases such as {missing[0]} are not defined, so their ops go by line",)
    return Module(text=text, code=code, scan=found, aliases=aliases, mlir=parsed, notes=notes)


def _parse(code: str, prelude: str = "") -> Any:
    _declare_without_python_classes("ttcore", "ttir", "ttnn")
    # The parser loads the dialects that it meets. Loading all of IREE's takes as long as parsing a small model.
    context = mlir.Context(load_on_create_dialects=[])
    context.enable_multithreading(False)
    context.allow_unregistered_dialects = True
    try:
        return mlir.Module.parse(prelude + code, context)
    except mlir.MLIRError as error:
        raise parse_error(error, code) from None


def _undefined_locations(code: str, found: Scan) -> list[str]:
    used = (conventional or other for conventional, other in _LOCATION_ALIAS.findall(code))
    return [name for name in dict.fromkeys(used) if name and name not in found.aliases]


def _declare_without_python_classes(*dialects: str) -> None:
    """Gives each dialect an empty Python module.

    Otherwise the bindings search the disk for one at every op, which doubles the time to read a model.
    """
    for dialect in dialects:
        name = f"iree.compiler.dialects.{dialect}"
        sys.modules.setdefault(name, ModuleType(name))
