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
from .keywords import DRAW, OBSTACLE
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


def with_obstacles(nodes: Iterable[Node]) -> Iterator[Node]:
    """Marks each convolution whose weights were prepared for another one.

    The host leaves prepared weights in their first order, which is right only if the convolution expects TT-NN's.
    """
    preparations: dict[int, Op] = {}
    for node in nodes:
        family = traits_of(node.op.name).family
        sources = [preparations[value] for value in node.inputs if value in preparations]
        if family is Family.WEIGHT_PREPARATION:
            preparations.update(dict.fromkeys(node.outputs, node.op))
        elif sources and node.role is OpRole.STORE:
            passed_on = zip(node.inputs, node.outputs, strict=False)
            preparations.update({after: preparations[before] for before, after in passed_on if before in preparations})
        differences = [name for source in sources for name in _differences(source, node.op)]
        if family is Family.CONVOLUTION and differences:
            yield _noted(node, OBSTACLE, f"its weights were prepared for another '{differences[0]}'")
        else:
            yield node


def _differences(preparation: Op, convolution: Op) -> list[str]:
    """Of the settings that both state."""
    prepared = _settings(preparation)
    expected = _settings(convolution)
    stated = [name for name in _DECIDE_THE_ORDER if name in prepared and name in expected]
    return [name for name in stated if prepared[name] != expected[name]]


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
