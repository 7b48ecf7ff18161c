"""Turns the arguments of a call into expressions, from which equal arguments can be made again."""

from __future__ import annotations

import numbers
from collections.abc import Hashable
from dataclasses import dataclass
from enum import Enum
from typing import Any

import ttnn

from ...device import tensors
from ...device.calls import DEVICE, Call, Expression, Name, Operand, call
from ...device.live.inspect import core_ranges, device_layout
from .signatures import Overload, overloads_of

_PLAIN = (type(None), bool, int, float, str, Operand)


@dataclass(frozen=True, slots=True)
class Opaque:
    """An argument that cannot be made again, such as a semaphore."""

    type_name: str


class Describer:
    """Remembers the memory configs that it has seen, since nearly every call has one."""

    def __init__(self) -> None:
        self._memory_configs: dict[Hashable, Expression] = {}

    def __call__(self, value: Any) -> Expression:
        if type(value) in _PLAIN:
            return value
        if isinstance(value, list | tuple):
            items = [self(item) for item in value]
            return items if isinstance(value, list) else tuple(items)
        if isinstance(value, Enum):
            return Name(f"{type(value).__name__}.{value.name}") if _is_exported(value) else _opaque(value)
        if isinstance(value, numbers.Integral):
            return int(value)
        if isinstance(value, numbers.Real):
            return float(value)
        if isinstance(value, ttnn.MemoryConfig):
            return self._memory_config(value)
        return self._object(value)

    def _memory_config(self, config: Any) -> Expression:
        key = repr(config)
        if key not in self._memory_configs:
            self._memory_configs[key] = tensors.memory_config(device_layout(config, tiled=True))
        return self._memory_configs[key]

    def _object(self, value: Any) -> Expression:
        name = type(value).__name__
        if isinstance(value, ttnn.MeshDevice):
            return DEVICE
        if isinstance(value, ttnn.Shape | ttnn.MeshShape | ttnn.MeshCoordinate):
            return call(name, list(value))
        if isinstance(value, ttnn.CoreRangeSet):
            return tensors.core_range_set(core_ranges(value))
        if isinstance(value, ttnn.CoreCoord):
            return call(name, value.x, value.y)
        if isinstance(value, ttnn.CoreGrid):
            return call(name, x=value.x, y=value.y)
        if isinstance(value, ttnn.UnaryWithParam):
            return call(name, self(value.op_type), *value.params)
        return self._config(value) if _is_exported(value) else _opaque(value)

    def _config(self, config: Any) -> Expression:
        """By the longest of its constructors whose parameters can all be read back. Defaults are left out."""
        readable = [each for each in overloads_of(type(config).__init__) if _can_be_read(config, each)]
        longest = max(readable, key=len, default=None)
        # Without any, it is an object with nothing to set, or one that hides its state.
        if longest is None or (not longest and len(overloads_of(type(config).__init__)) > 1):
            return _opaque(config)
        fields = {}
        for parameter in longest:
            value = self(getattr(config, parameter.name, parameter.default))
            if not parameter.has_default or value != self(parameter.default):
                fields[parameter.name] = value
        return Call(type(config).__name__, (), fields)


def _can_be_read(config: Any, overload: Overload) -> bool:
    return all(hasattr(config, parameter.name) or parameter.has_default for parameter in overload)


def _is_exported(value: Any) -> bool:
    return getattr(ttnn, type(value).__name__, None) is type(value)


def _opaque(value: Any) -> Opaque:
    return Opaque(type(value).__name__)
