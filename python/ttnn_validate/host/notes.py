"""Notes on a graph's ops, for what an op's values depend on that the op alone does not show."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..dialect.traits import traits_of
from ..dialect.vocabulary import Family
from ..model.attributes import Attributes, Struct
from ..model.program import Op
from ..model.types import TensorType
from .keywords import DRAW, MIRRORS, OBSTACLE
from .node import Node
from .semantics import OpRole

_DECIDE_THE_ORDER = ("groups", "c_in_block", "shard_layout", "enable_kernel_stride_folding")
"""The attributes and config fields by which TT-NN orders a convolution's prepared weights."""


def with_draws(nodes: Sequence[Node], types: Mapping[int, TensorType], outputs: Iterable[int]) -> Iterator[Node]:
    """Numbers the random ops of each kind and size, so that a graph and its reference draw alike.

    Those that no output needs are not counted, since the compiler removes them.
    """
    needed = set(outputs)
    for node in reversed(nodes):
        if not needed.isdisjoint(node.outputs):
            needed.update(node.inputs)

    earlier: Counter[tuple[str, int]] = Counter()
    for node in nodes:
        if not traits_of(node.op.name).is_random or not node.outputs:
            yield node
            continue
        kind = node.op.name.partition(".")[2], types[node.outputs[0]].volume
        yield _noted(node, DRAW, earlier[kind])
        if not needed.isdisjoint(node.outputs):
            earlier[kind] += 1


def with_preparations(nodes: Iterable[Node]) -> Iterator[Node]:
    """Tells each convolution how its weights were prepared, since the host holds those as they came."""
    preparations: dict[int, Op] = {}
    for node in nodes:
        family = traits_of(node.op.name).family
        if family is Family.WEIGHT_PREPARATION:
            preparations.update(dict.fromkeys(node.outputs, node.op))
        elif node.role is OpRole.STORE:
            passed_on = zip(node.inputs, node.outputs, strict=False)
            preparations.update({after: preparations[before] for before, after in passed_on if before in preparations})
        if family is Family.CONVOLUTION:
            yield _told_of(node, [preparations[value] for value in node.inputs if value in preparations])
        else:
            yield node


def _told_of(convolution: Node, preparations: Sequence[Op]) -> Node:
    expected = _settings(convolution.op)
    for prepared in map(_settings, preparations):
        for name in _DECIDE_THE_ORDER:
            if name in prepared and name in expected and prepared[name] != expected[name]:
                return _noted(convolution, OBSTACLE, f"its weights were prepared for another '{name}'")
    if any(op.attributes.get("mirror_kernel") is False for op in preparations):
        return _noted(convolution, MIRRORS, False)
    return convolution


def _settings(op: Op) -> dict[str, Any]:
    settings = dict(op.attributes)
    for config in op.attributes.values():
        if isinstance(config, Struct):
            settings.update(config.fields)
    return settings


def _noted(node: Node, name: str, value: int | str) -> Node:
    attributes = node.op.attributes
    noted = Attributes({**attributes.texts, name: json.dumps(value)}, {**attributes, name: value})
    return replace(node, op=replace(node.op, attributes=noted))
