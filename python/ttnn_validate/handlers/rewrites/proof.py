"""Shows on the host that a recipe computes what its op does. The mock cannot, since it computes no values."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import combinations, islice

import numpy as np

from ...dialect.traits import index_count, traits_of
from ...dialect.vocabulary import Family
from ...host.calls import host_call
from ...host.dataflow import Dataflow
from ...host.exact import Array, NotComputable
from ...host.interpreter import run
from ...host.ops.registry import SEMANTICS
from ...host.semantics import OpRole
from ...ir.attributes import make_attributes
from ...ir.builder import ProgramBuilder
from ...ir.type_builder import tensor_type
from ...model.program import Op, Program, Value
from ...model.scheduler import make_schedule
from ...model.types import TILE, DType, TensorType
from ..meaning.edited import edited_program
from ..op_parts import anonymous
from ..rewriter import Inapplicable, Rewriter
from .sketch import Recipe, rewrite

_MOST_MOVED = 1 << 24
_MOST_COMPUTED = 1 << 22
"""The elements of an op's largest tensor. A larger op is proven with some dimensions shortened."""
_SIZES_SHORTENED = 6
_SHORTENINGS_TRIED = 16
_SHORTEST_TO_SHORTEN = 8
_SIZE_ATTRIBUTES = ("batch_size", "channels", "ends")
_FIRST_LABEL = 0x0080_0000
"""The bits of the smallest normal float32. No constant of a graph is likely to be that small."""
_TOLERANCE = 1e-5
"""For sums, which the host adds up in float32, and in an order that depends on their length."""


def is_proven(op: Op, recipe: Recipe) -> bool:
    """Whether the host interpreter gets the same results from the op and from the recipe's ops.

    For an op that only moves elements, each element is told apart from all others, so one run covers all inputs. Any
    other op is given random operands.
    """
    tensors = [value.type for value in op.operands + op.results]
    if op.name not in SEMANTICS or not all(isinstance(type, TensorType) and type.volume for type in tensors):
        return False
    return _is_proven(anonymous(op), recipe)


def is_too_large_to_prove_whole(op: Op) -> bool:
    shapes = [value.type.shape for value in op.operands + op.results if isinstance(value.type, TensorType)]
    elements = max(map(math.prod, shapes), default=0)
    if traits_of(op.name).family is Family.ATTENTION and len(shapes) > 1:
        scores = math.prod(shapes[0][:-1]) * math.prod(shapes[1][-2:-1])
        elements = max(elements, scores)
    return elements > (_MOST_MOVED if _only_moves(op) else _MOST_COMPUTED)


@lru_cache(maxsize=256)
def _is_proven(op: Op, recipe: Recipe) -> bool:
    for instance in islice(_instances(op), _SHORTENINGS_TRIED):
        original = _alone(instance)
        lone_op = next(original.ops())
        try:
            rewriter = Rewriter(original)
            rewrite(rewriter, original, lone_op, recipe)
            rewritten = edited_program(original, rewriter.edits())
            operands = _labels(lone_op) if _only_moves(op) else _random_operands(lone_op)
            pairs = list(zip(_results(original, operands), _results(rewritten, operands), strict=True))
        except (Inapplicable, NotComputable):
            # The op is malformed, or shortening has made it so.
            continue
        return all(_agree(expected, actual, exactly=_only_moves(op)) for expected, actual in pairs)
    return False


def _only_moves(op: Op) -> bool:
    return op.name in SEMANTICS and SEMANTICS[op.name].role is OpRole.MOVE


def _instances(op: Op) -> Iterator[Op]:
    """The op itself if it is small enough. Otherwise, versions that are, with as few sizes shortened as can be."""
    if not is_too_large_to_prove_whole(op):
        yield _resized(op, {})
        return
    sizes = {size for value in op.operands for size in value.tensor.shape if size >= _SHORTEST_TO_SHORTEN}
    derived = {size for value in op.results for size in value.tensor.shape} - sizes
    longest_first = sorted(sizes, reverse=True)[:_SIZES_SHORTENED]
    for count in range(1, len(longest_first) + 1):
        for chosen in combinations(longest_first, count):
            short = {size: _shortened(size) for size in chosen}
            # A size that only the result has may be a multiple of a shortened one, as when heads are joined.
            first = chosen[0]
            multiples = {size: size // first * short[first] for size in derived if size % first == 0}
            for sizes_changed in (short, short | multiples) if multiples else (short,):
                instance = _resized(op, sizes_changed)
                if not is_too_large_to_prove_whole(instance):
                    yield instance


def _shortened(size: int) -> int:
    """A long dimension still ends at the same place within a tile."""
    return TILE + size % TILE if size >= 2 * TILE else 2


def _resized(op: Op, sizes: Mapping[int, int]) -> Op:
    """The op on plain tensors, with each of these sizes replaced wherever it stands."""

    def resized(value: Value) -> Value:
        type = value.tensor
        dtype = DType.F32 if type.dtype.is_float or _only_moves(op) else type.dtype
        return Value(value.id, tensor_type([sizes.get(size, size) for size in type.shape], dtype, tiled=type.tiled))

    texts = dict(op.attributes.texts)
    for name in texts.keys() & _SIZE_ATTRIBUTES:
        texts[name] = re.sub(r"\b\d+\b", lambda digits: str(sizes.get(int(digits[0]), digits[0])), texts[name])
    operands, results = (tuple(map(resized, values)) for values in (op.operands, op.results))
    return replace(op, operands=operands, results=results, attributes=make_attributes(texts))


def _alone(op: Op) -> Program:
    builder = ProgramBuilder()
    arguments = [builder.argument(value.type) for value in op.operands]
    types = [value.type for value in op.results]
    return builder.finish(*builder.add(op.name, arguments, types, attributes=op.attributes))


def _labels(op: Op) -> list[Array]:
    """Operands in which no two elements are equal."""
    operands = []
    first = _FIRST_LABEL
    for value in op.operands:
        bits = np.arange(first, first + value.tensor.volume, dtype=np.uint32)
        operands.append(bits.view(np.float32).reshape(value.tensor.shape))
        first += value.tensor.volume
    return operands


def _random_operands(op: Op) -> list[Array]:
    """Multiples of 1/16, whose products and short sums are exact in float32, and indices that are in bounds."""
    generator = np.random.default_rng(0)
    positions = host_call(op).operands
    shapes = [() if position is None else op.operands[position].tensor.shape for position in positions]
    operands: list[Array] = []
    for position, value in enumerate(op.operands):
        type = value.tensor
        if type.dtype.is_float:
            operands.append(generator.integers(-32, 33, type.shape, np.int8).astype(np.float32) / 16)
            continue
        try:
            count = index_count(op, positions.index(position), shapes)
        except (IndexError, KeyError, TypeError, ValueError):
            raise NotComputable("its indices point into nothing") from None
        operands.append(generator.integers(0, count or 16, type.shape))
    return operands


def _results(program: Program, operands: list[Array]) -> list[Array]:
    schedule = make_schedule(program)
    graph = Dataflow(program, schedule, schedule.entries[0])
    return run(graph, dict(zip(graph.arguments, operands, strict=True)).__getitem__)


def _agree(expected: Array, actual: Array, exactly: bool) -> bool:
    if exactly or expected.dtype.kind != "f":
        return np.array_equal(expected, actual)
    return bool(np.allclose(actual, expected, rtol=_TOLERANCE, atol=_TOLERANCE))
