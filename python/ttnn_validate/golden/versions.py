"""The versions in which each result of an op is computed.

- *exact*: exact arithmetic from the function's arguments on.
- *ideal*: exact arithmetic in this op alone, on the operands that the chip would give it.
- *modelled*: the model of the chip's arithmetic, on those same operands.
- *actual*: what a device held or a kernel on the simulator gave, and otherwise the modelled version.
- *plain*: exact arithmetic from the arguments on, with every tensor that is not float32 rounded to bfloat16.

Actual against ideal is the op's own error. Actual against exact is all the error so far. Plain against exact is the
part of that which any machine with bfloat16 tensors would have.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..host.chip.formats import BF16_BITS, fits_in, stored
from ..host.dataflow import Dataflow
from ..host.exact import Array
from ..host.interpreter import Interpreter
from ..host.node import Node
from ..model.types import DType
from .leeway import Leeway


@dataclass(frozen=True, slots=True)
class Terms:
    """The size of the terms that cancel in a value which is zero in exact arithmetic."""

    sizes: Array
    """For each element, the sum of its terms' magnitudes."""
    rms: float
    residue: float
    """The largest RMS that counts as zero, as a share of `rms`."""


@dataclass(frozen=True, slots=True)
class Change:
    """What one op did to integers that it should have kept."""

    node: Node
    words: str
    in_exact_too: bool = False
    """They are too large for the float32 in which the exact run holds them."""


@dataclass(frozen=True, slots=True)
class Integral:
    """Marks a value that is worked out from integers and constants alone, and so has no noise to excuse an error."""

    is_copy: bool = False
    """Its elements are those of an integer tensor."""
    change: Change | None = None
    """Set if it is a float that no longer holds what it should."""


@dataclass(frozen=True, slots=True)
class Versions:
    """What later ops read of a value."""

    exact: Array
    actual: Array
    plain: Array
    integral: Integral | None = None
    terms: Terms | None = None
    leeway: Leeway | None = None
    """If the value holds choices, which others would be as good."""
    chooser: Node | None = None
    """The op that made those choices."""


Operands = Sequence[Versions | None]
"""One for each of an op's operands, and None for one that is no tensor."""


@dataclass(frozen=True, slots=True)
class Computed:
    """The host's versions of one op's results."""

    exact: list[Array]
    ideal: list[Array]
    modelled: list[Array]
    plain: list[Array]


def compute(interpreter: Interpreter, node: Node, operands: Operands, *, with_plain: bool) -> Computed:
    """Raises `NotComputable`. Versions that must be equal share one array, which saves computing and scoring them."""
    graph = interpreter.graph
    tensors = [operand for operand in operands if operand]
    actual_operands = actual_of(operands)

    exact = interpreter.evaluate(node, exact_of(operands))
    is_undisturbed = all(operand.exact is operand.actual for operand in tensors)
    ideal = exact if is_undisturbed else interpreter.evaluate(node, actual_operands)
    is_lossless = graph.is_lossless(node) and not node.is_argument
    modelled = ideal if is_lossless else interpreter.evaluate(node, actual_operands, emulated=True)

    if not with_plain or (node.is_argument and graph.types[node.outputs[0]].dtype is DType.BF16):
        return Computed(exact, ideal, modelled, plain=modelled)
    if all(operand.plain is operand.actual for operand in tensors):
        plain = ideal
    elif all(operand.plain is operand.exact for operand in tensors):
        plain = exact
    else:
        plain = interpreter.evaluate(node, [operand.plain if operand else None for operand in operands])
    if not is_lossless and not node.on_cpu:
        plain = [plainly_rounded(graph, value, array) for value, array in zip(node.outputs, plain, strict=True)]
    return Computed(exact, ideal, modelled, plain)


def plainly_rounded(graph: Dataflow, value: int, array: Array) -> Array:
    dtype = graph.types[value].dtype
    if dtype is not DType.BF16 and dtype is not DType.F16 and not dtype.is_block_float:
        return array
    if fits_in(array, BF16_BITS):
        return array
    return stored(array, DType.BF16).view(type(array))


def exact_of(operands: Operands) -> list[Array | None]:
    return [operand.exact if operand else None for operand in operands]


def actual_of(operands: Operands) -> list[Array | None]:
    return [operand.actual if operand else None for operand in operands]
