"""What each op does with its operands, beyond what its types say."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any

from ..model.program import Op


@dataclass(frozen=True, slots=True)
class Lookup:
    """An operand whose elements index another operand."""

    indices: int
    table: int
    axis: int | None = None
    """Of the table. None if it is the op's own axis."""


@dataclass(frozen=True, slots=True)
class Traits:
    """Operands are numbered as the dialect declares them, so an optional or variadic one counts once."""

    written_operands: tuple[int, ...] = ()
    """Those that it writes in place. `written_positions` finds them in one op."""
    may_alias: bool = False
    """Where no element has to move, its result is its first operand's buffer."""
    picks_from: slice | None = None
    """The operands of which every element of its first result is one."""
    broadcasts: bool = False
    """It works element by element, on operands that are broadcast to its result."""
    gives_truth: bool = False
    """Its result holds only 0 and 1."""
    axis_attribute: str | None = None
    """Names the one axis that it works along."""
    index_result: int | None = None
    """The result that holds positions along that axis."""
    lookup: Lookup | None = None


_NO_TRAITS = Traits()
_CACHE_OPS = "fill_cache paged_fill_cache paged_update_cache update_cache"
_COMPARISONS = "eq ge gt le logical_and logical_or logical_xor lt ne"
_ARITHMETIC = (
    "add atan2 bitwise_and bitwise_or bitwise_xor clamp_tensor divide gelu_bw logical_left_shift logical_right_shift "
    "maximum minimum multiply pow_tensor remainder subtract where"
)
_REARRANGEMENTS = "permute repeat repeat_interleave reshape slice_static to_device to_layout to_memory_config transpose"


def _rows() -> Iterator[tuple[str, dict[str, Any]]]:
    """Names of TTNN ops, and traits that they share."""
    yield _CACHE_OPS, {"written_operands": (0,)}
    yield "copy d2m_subgraph point_to_point write_tensor", {"written_operands": (1,)}
    yield "batch_norm_training", {"written_operands": (1, 2)}
    yield "adamw", {"written_operands": (0, 2, 3, 4)}
    # Only its kernels know which of its tensors are outputs.
    yield "generic", {"written_operands": (0,)}
    yield f"{_REARRANGEMENTS} concat pad typecast view", {"may_alias": True}
    yield f"{_REARRANGEMENTS} from_device gather max min slice_dynamic sort topk view", {"picks_from": slice(0, 1)}
    yield "concat maximum minimum", {"picks_from": slice(None)}
    yield "embedding where", {"picks_from": slice(1, None)}
    yield f"{_ARITHMETIC} {_COMPARISONS}", {"broadcasts": True}
    yield f"{_COMPARISONS} isfinite logical_not", {"gives_truth": True}
    yield "argmax concat cumsum gather scatter sort topk", {"axis_attribute": "dim"}
    yield "softmax", {"axis_attribute": "dimension"}
    yield "argmax", {"index_result": 0}
    yield "sort topk", {"index_result": 1}
    yield "embedding embedding_bw", {"lookup": Lookup(indices=0, table=1, axis=-2)}
    yield "gather scatter", {"lookup": Lookup(indices=1, table=0)}


def _table() -> dict[str, Traits]:
    table = {f"ttir.{name}": Traits(written_operands=(0,)) for name in _CACHE_OPS.split()}
    for names, traits in _rows():
        for name in names.split():
            table[f"ttnn.{name}"] = replace(table.get(f"ttnn.{name}", _NO_TRAITS), **traits)
    return table


_TRAITS = MappingProxyType(_table())


def traits_of(op_name: str) -> Traits:
    """The traits of an op such as `ttnn.fill_cache`. An op that is not listed has none."""
    return _TRAITS.get(op_name, _NO_TRAITS)


def written_positions(op: Op) -> list[int]:
    """The positions, among this op's operands, of those that it writes in place."""
    written = traits_of(op.name).written_operands
    if not written:
        return []
    sizes = op.attributes.get("operandSegmentSizes")
    if isinstance(sizes, tuple):
        declared = [number for number, size in enumerate(sizes) for _ in range(min(size, len(op.operands)))]
    elif op.name == "ttnn.generic":
        # Older releases give it one list of operands.
        declared = [0] * len(op.operands)
    else:
        declared = list(range(len(op.operands)))
    return [position for position, number in enumerate(declared[: len(op.operands)]) if number in written]


def axis_of(op: Op, rank: int) -> int | None:
    """The one axis that the op works along, counted from the front. None if it names none."""
    attribute = traits_of(op.name).axis_attribute
    axis = op.attributes.get(attribute) if attribute else None
    return axis % rank if isinstance(axis, int) and rank else None
