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
    def __init__(self) -> None:
        self.imports = {"import numpy as np"}
        self.definitions: list[str] = []
        """Each after those that it needs."""
        self._seen: set[tuple[str, str]] = set()

    def name(self, function: Callable[..., Any]) -> str:
        """What the script calls it."""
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
            self.definitions += [found.source] * (found.source not in self.definitions)


@cache
def _names(module: str) -> dict[str, _Name]:
    text, names = inspect.getsource(importlib.import_module(module)), {}
    lines = text.split("\n")
    for statement in ast.parse(text).body:
        match statement:
            case ast.ImportFrom(level=level, module=str(origin)) if level:
                home = f"{module.rsplit('.', level)[0]}.{origin}"
                names.update({alias.name: _Name(home=home) for alias in statement.names})
            case ast.Import() | ast.ImportFrom():
                origin = f"from {statement.module} " if isinstance(statement, ast.ImportFrom) else ""
                for alias in statement.names:
                    names[alias.asname or alias.name] = _Name(f"{origin}import {ast.unparse(alias)}", is_import=True)
            case ast.FunctionDef() | ast.ClassDef() | ast.Assign() | ast.AnnAssign():
                first = min(part.lineno for part in [statement, *getattr(statement, "decorator_list", ())])
                mentioned = [part for part in ast.walk(statement) if isinstance(part, ast.Name)]
                local = {part.arg for part in ast.walk(statement) if isinstance(part, ast.arg)}
                uses = tuple(dict.fromkeys(part.id for part in mentioned if part.id not in local))
                stored = [part.id for part in mentioned if isinstance(part.ctx, ast.Store)]
                bound = stored if isinstance(statement, ast.Assign | ast.AnnAssign) else [statement.name]
                names.update(dict.fromkeys(bound, _Name("\n".join(lines[first - 1 : statement.end_lineno]), uses)))
    return names
