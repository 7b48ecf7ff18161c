"""The places in which one Python object keeps others: its items, its attributes, or a function's variables."""

from __future__ import annotations

import datetime
import enum
import functools
import inspect
import numbers
import pathlib
import re
import sys
import types
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import torch

_HOLD_NO_TENSOR = (
    *(type(None), type(...), str, bytes, bytearray, range, numbers.Number, np.generic),
    *(enum.Enum, pathlib.PurePath, re.Pattern, datetime.date, datetime.timedelta),
    *(type, types.ModuleType, types.BuiltinFunctionType),
    *(torch.dtype, torch.device, torch.layout, torch.memory_format, torch.finfo, torch.iinfo),
)
_SEQUENCES = (list, tuple, deque, set, frozenset)
_TRANSPARENT_MODULES = frozenset({"abc", "collections", "collections.abc", "typing", "argparse"})
"""Those of the standard library whose classes keep nothing but in items and attributes."""


class Holder(ABC):
    """One such place."""

    def __init__(self, owner: Any) -> None:
        self._owner = owner

    @abstractmethod
    def read(self) -> dict[Any, Any]:
        """What it holds, by key."""

    @abstractmethod
    def write(self, contents: Mapping[Any, Any]) -> None:
        """Makes it hold just this. A place that cannot change, such as a tuple, stays as it is."""

    def step(self, key: Any) -> str:
        """What a key adds to a path such as `cache.layers[0]`."""
        return f".{key}"


class _Items(Holder):
    def read(self) -> dict[Any, Any]:
        return dict(self._owner.items())

    def write(self, contents: Mapping[Any, Any]) -> None:
        if isinstance(self._owner, dict):
            self._owner.clear()
            # Some subclasses forbid `update`.
            for key, value in contents.items():
                self._owner[key] = value


class _Elements(Holder):
    def read(self) -> dict[Any, Any]:
        return dict(enumerate(self._owner))

    def write(self, contents: Mapping[Any, Any]) -> None:
        if isinstance(self._owner, set):
            self._owner.clear()
            self._owner.update(contents.values())
        elif isinstance(self._owner, list | deque):
            self._owner.clear()
            self._owner.extend(contents.values())

    def step(self, key: Any) -> str:
        fields = getattr(self._owner, "_fields", None)
        return f".{fields[key]}" if fields else f"[{key}]"


class _Slots(Holder):
    """The attributes that are not in `__dict__`."""

    def read(self) -> dict[Any, Any]:
        contents = {}
        for name, slot in self._slots().items():
            with suppress(AttributeError):
                contents[name] = slot.__get__(self._owner)
        return contents

    def write(self, contents: Mapping[Any, Any]) -> None:
        for name, slot in self._slots().items():
            # A slot may be empty already, or read-only.
            with suppress(AttributeError):
                if name in contents:
                    slot.__set__(self._owner, contents[name])
                else:
                    slot.__delete__(self._owner)

    def _slots(self) -> dict[str, Any]:
        slots = {}
        for kind in reversed(type(self._owner).__mro__):
            if "__slots__" in vars(kind) or kind in (functools.partial, types.MethodType):
                slots.update({name: slot for name, slot in vars(kind).items() if inspect.ismemberdescriptor(slot)})
        return slots


class _Variables(Holder):
    """What a function reads from the functions around it and from its module, but for other modules' functions."""

    def read(self) -> dict[Any, Any]:
        module = self._owner.__globals__
        contents = {}
        for name in _names_in(self._owner.__code__):
            if name in module and getattr(module[name], "__globals__", module) is module:
                contents[name] = module[name]
        for name, cell in self._cells().items():
            with suppress(ValueError):
                contents[name] = cell.cell_contents
        return contents

    def write(self, contents: Mapping[Any, Any]) -> None:
        cells = self._cells()
        for name, value in contents.items():
            if name in cells:
                cells[name].cell_contents = value
            else:
                self._owner.__globals__[name] = value

    def _cells(self) -> dict[str, types.CellType]:
        return dict(zip(self._owner.__code__.co_freevars, self._owner.__closure__ or (), strict=True))


def _names_in(code: types.CodeType) -> list[str]:
    names = list(code.co_names)
    for inner in filter(inspect.iscode, code.co_consts):
        names += _names_in(inner)
    return names


def holders_of(value: Any) -> list[Holder] | None:
    """None if the value may keep a tensor where Python cannot see it, as a generator does."""
    if isinstance(value, _HOLD_NO_TENSOR) or type(value) is object:
        return []
    if isinstance(value, np.ndarray):
        return None if value.dtype.hasobject else []
    if isinstance(value, types.FunctionType):
        module = value.__globals__.get("__name__", "")
        is_library_code = module.startswith("torch.") or _is_standard(module)
        holders: list[Holder] = [_Items(vars(value))]
        return holders if is_library_code else [*holders, _Variables(value)]
    if isinstance(value, types.MethodType):
        return [_Slots(value)]

    holders = []
    if isinstance(value, dict | types.MappingProxyType):
        holders.append(_Items(value))
    elif isinstance(value, _SEQUENCES):
        holders.append(_Elements(value))
    elif any(map(_hides_state, type(value).__mro__)):
        return None
    if hasattr(type(value), "__slots__") or isinstance(value, functools.partial):
        holders.append(_Slots(value))
    if type(value).__dictoffset__:
        holders.append(_Items(vars(value)))
    return holders


def _hides_state(kind: type) -> bool:
    """Whether it is written in C, or is one of the standard library's queues, files, loggers and the like."""
    if kind in (object, types.SimpleNamespace, functools.partial) or kind.__module__ in _TRANSPARENT_MODULES:
        return False
    return _is_standard(kind.__module__) or inspect.isbuiltin(vars(kind).get("__new__"))


def _is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names
