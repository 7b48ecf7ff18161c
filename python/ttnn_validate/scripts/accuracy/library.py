"""Copies functions of this package, and all that they need, into a script that cannot import it."""

from __future__ import annotations

import ast
import importlib
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np


@dataclass(frozen=True, slots=True)
class _Name:
    """What a module binds one name to: its own statement, an import from outside, or a name of another module."""

    source: str = ""
    uses: tuple[str, ...] = ()
    is_import: bool = False
    home: str | None = None


class Library:
    """The definitions and imports that one script has been given so far."""

    def __init__(self) -> None:
        self.imports = {"import numpy as np"}
        self.definitions: list[str] = []
        """Their source, each after those that it needs."""
        self._seen: set[tuple[str, str]] = set()

    def name(self, function: Callable[..., Any]) -> str:
        """Copies the function in, and gives what the script calls it."""
        if isinstance(function, np.ufunc):
            return f"np.{function.__name__}"
        self._add(function.__module__, function.__name__)
        return function.__name__

    def _add(self, module: str, name: str) -> None:
        found = _names(module).get(name)
        if found is None or (module, name) in self._seen:
            return
        self._seen.add((module, name))
        if found.home:
            self._add(found.home, name)
        elif found.is_import:
            self.imports.add(found.source)
        else:
            for used in found.uses:
                self._add(module, used)
            if found.source not in self.definitions:
                self.definitions.append(found.source)


@cache
def _names(module: str) -> dict[str, _Name]:
    """Every name that the module binds at its top level."""
    text = inspect.getsource(importlib.import_module(module))
    lines = text.split("\n")
    names: dict[str, _Name] = {}
    for statement in ast.parse(text).body:
        match statement:
            case ast.ImportFrom(level=level, module=str(origin)) if level:
                package = module.rsplit(".", level)[0]
                for alias in statement.names:
                    names[alias.name] = _Name(home=f"{package}.{origin}")
            case ast.Import() | ast.ImportFrom():
                origin = f"from {statement.module} " if isinstance(statement, ast.ImportFrom) else ""
                for alias in statement.names:
                    names[alias.asname or alias.name] = _Name(f"{origin}import {ast.unparse(alias)}", is_import=True)
            case ast.FunctionDef() | ast.ClassDef():
                names[statement.name] = _definition(statement, lines)
            case ast.Assign() | ast.AnnAssign():
                assigned = [name.id for name in _mentioned(statement) if isinstance(name.ctx, ast.Store)]
                names.update(dict.fromkeys(assigned, _definition(statement, lines)))
    return names


def _definition(statement: ast.stmt, lines: list[str]) -> _Name:
    decorators = getattr(statement, "decorator_list", ())
    first_line = min(part.lineno for part in [statement, *decorators])
    source = "\n".join(lines[first_line - 1 : statement.end_lineno])
    parameters = {part.arg for part in ast.walk(statement) if isinstance(part, ast.arg)}
    uses = [name.id for name in _mentioned(statement) if name.id not in parameters]
    return _Name(source, tuple(dict.fromkeys(uses)))


def _mentioned(statement: ast.stmt) -> list[ast.Name]:
    return [part for part in ast.walk(statement) if isinstance(part, ast.Name)]
