"""Dataclasses to and from the JSON that msgspec speaks, with nothing but the standard library."""

from __future__ import annotations

import base64
import json
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints


def encode(message: object) -> bytes:
    return json.dumps(message, default=_plain).encode()


def decode(payload: bytes, *, type: Any) -> Any:
    return _typed(json.loads(payload), type)


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, Enum):
        return value.value
    return {member.name: getattr(value, member.name) for member in fields(value)}


def _typed(value: Any, type: Any) -> Any:
    """The value of this type that a piece of JSON stands for."""
    if value is None:
        return None
    container = get_origin(type)
    parameters = get_args(type)
    if container is UnionType:
        # The messages have no other unions than `X | None`.
        return _typed(value, parameters[0])
    if container is dict:
        return {parameters[0](key): _typed(item, parameters[1]) for key, item in value.items()}
    if container is tuple:
        item_types = [parameters[0]] * len(value) if parameters[-1] is Ellipsis else parameters
        return tuple(map(_typed, value, item_types))
    if type is bytes:
        return base64.b64decode(value)
    if is_dataclass(type):
        return _instance(value, type)
    is_named_tuple = issubclass(type, tuple)
    return type(*map(_typed, value, _field_types(type).values())) if is_named_tuple else type(value)


def _instance(members: dict[str, Any], type: Any) -> Any:
    types = _field_types(type)
    return type(**{name: _typed(item, types[name]) for name, item in members.items()})


@cache
def _field_types(type: Any) -> dict[str, Any]:
    return get_type_hints(type)
