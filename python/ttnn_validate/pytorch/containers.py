"""Finds, copies and protects the tensors in any nest of Python objects: tuples, dataclasses, caches, modules."""

from __future__ import annotations

import copy
import types
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch

from .holders import Holder, holders_of

_CODE = (torch.nn.Module, types.FunctionType, types.MethodType)


@dataclass
class Contents:
    """All that can be reached from one value. A path is what follows that value's name, as in `.layers[0].keys`."""

    tensors: list[tuple[str, Any]] = field(default_factory=list)
    """Each with its path, in order. One that is in two places is here twice."""
    closed: list[tuple[str, Any]] = field(default_factory=list)
    """The objects that could not be opened, each with its path."""
    holders: list[tuple[Holder, dict[Any, Any]]] = field(default_factory=list)
    """Each with what it held."""
    leaves: list[Any] = field(default_factory=list)
    """The objects that were not entered, other than tensors."""


def contents_of(root: Any, *, enters_code: bool = True) -> Contents:
    """Without `enters_code`, what modules and functions hold is left out."""
    contents = Contents()
    seen: dict[int, Any] = {}
    pending = [("", root)]
    while pending:
        path, value = pending.pop()
        if isinstance(value, torch.Tensor):
            contents.tensors.append((path, value))
        elif id(value) not in seen:
            seen[id(value)] = value
            holders = holders_of(value) if enters_code or not isinstance(value, _CODE) else []
            if holders is None:
                contents.closed.append((path, value))
            if holders:
                pending += reversed(_enter(path, holders, contents))
            else:
                contents.leaves.append(value)
    return contents


def _enter(path: str, holders: list[Holder], contents: Contents) -> list[tuple[str, Any]]:
    """The parts of one object. Some mappings have each item as an attribute too, which is still one part."""
    parts: dict[tuple[str, int], Any] = {}
    for holder in holders:
        held = holder.read()
        contents.holders.append((holder, held))
        parts.update({(holder.step(key), id(part)): part for key, part in held.items()})
    return [(path + step, part) for (step, _identity), part in parts.items()]


def copied(root: Any, tensors: Mapping[int, Any]) -> Any:
    """A copy of the containers, with `tensors[id(tensor)]` in place of each tensor. Modules are not copied."""
    shared = {id(leaf): leaf for leaf in contents_of(root, enters_code=False).leaves}
    return copy.deepcopy(root, {**shared, **tensors})


@contextmanager
def restored(contents: Contents) -> Iterator[None]:
    """Afterwards, each container holds again what it held when `contents` were listed."""
    try:
        yield
    finally:
        for holder, held in contents.holders:
            if not _is_same(holder.read(), held):
                holder.write(held)


def replace_tensors(contents: Contents, replacement: Callable[[Any], Any]) -> None:
    """Changes the containers themselves, so use it within `restored`. A tensor in two places stays one tensor."""
    new = {id(tensor): replacement(tensor) for _, tensor in contents.tensors}
    for holder, held in contents.holders:
        changed = {key: new.get(id(part), part) for key, part in held.items()}
        if not _is_same(changed, held):
            holder.write(changed)


def _is_same(first: Mapping[Any, Any], second: Mapping[Any, Any]) -> bool:
    return list(first) == list(second) and all(first[key] is second[key] for key in first)
