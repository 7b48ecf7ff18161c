"""The terms in which the table in `traits.py` describes an op."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

FIDELITIES = ("lofi", "hifi2", "hifi3", "hifi4")
"""The matrix unit's fidelities, by the number of passes that they take, from one."""
OPERAND_ACTIVATIONS = ("input_tensor_a_activations", "input_tensor_b_activations")
"""The attributes that fuse unary ops before a binary one."""


class Family(Enum):
    """Ops that are handled alike. An op is in at most one family."""

    UNARY = auto()
    """Element by element, on one tensor."""
    UNARY_WITH_SCALARS = auto()
    """The same, with numbers in its attributes."""
    BINARY = auto()
    """Element by element, on two tensors."""
    COMPOSITE = auto()
    """The same, but the runtime does not tell it the data type of its result."""
    CONVERSION = auto()
    """It changes how a tensor is stored, and keeps its shape."""
    RESHAPE = auto()
    FILL = auto()
    """It makes a tensor of a given shape from constants, or leaves it uninitialized."""
    MATMUL = auto()
    CONVOLUTION = auto()
    ATTENTION = auto()
    WEIGHT_PREPARATION = auto()
    """It puts a convolution's weights or bias in an order of TT-NN's own."""
    POOL = auto()
    """It reduces each position of a window that slides over an image."""
    TRACE = auto()
    """It captures or replays a trace, or fills a trace's output."""


@dataclass(frozen=True, slots=True)
class Compute:
    """A compute config. Its defaults are those of a config that names nothing, which still replaces an op's own."""

    math_fidelity: str = "lofi"
    math_approx_mode: bool = True
    fp32_dest_acc_en: bool = False
    packer_l1_acc: bool = False

    @property
    def passes(self) -> int:
        return FIDELITIES.index(self.math_fidelity) + 1


@dataclass(frozen=True, slots=True)
class Lookup:
    """Says that the elements of the operand `indices` are positions in the operand `table`."""

    indices: int
    table: int
    axis: int | None = None
    """The axis of the table. None if it is the op's own axis."""
    merges_leading_axes: bool = False
    """The axes before that one count as part of it."""
    page_table: int | None = None
    """If the op has this operand, the positions run on through all the pages in one of its rows."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Traits:
    """What is known of one op.

    Operands are numbered as the dialect declares them, so an optional or variadic one counts once.
    """

    family: Family | None = None

    # Its form.
    operands: tuple[int, int] | None = None
    """The fewest and the most, without the device, since releases differ in passing it. None if it has no binding."""
    results: int = 1
    axis_attribute: str | None = None
    """The attribute that names the one axis that it works along."""
    attribute_defaults: Mapping[str, Any] = field(default_factory=dict)
    """What an absent attribute stands for, where that is not left to TT-NN."""
    in_ttir: bool = False
    """TTIR has an op of this name, which shares the traits in `SHARED_WITH_TTIR`."""

    # Older releases of tt-mlir.
    retired: bool = False
    """Only older releases have it."""
    renamed_to: str | None = None
    """Today's op, whose binding and host semantics serve this one too."""
    older_attribute_names: Mapping[str, str] = field(default_factory=dict)
    """By today's name."""
    restates_result_in: str | None = None
    """The attribute in which older releases repeat what the type of a conversion's result says."""

    # Its values.
    written_operands: tuple[int, ...] = ()
    """Those that it writes in place. `written_positions` finds them in one op."""
    may_alias: bool = False
    """Where no element has to move, its result is its first operand's buffer."""
    picks_from: slice | None = None
    """Every element of its first result is an element of these operands."""
    broadcasts: bool = False
    """It works element by element, on operands that are broadcast to its result."""
    normalizes_rows: bool = False
    """Each row of its result depends only on that row of its first operand."""
    told_its_geometry: bool = False
    """It takes an image's batch, height and width from its attributes, whatever its operand's shape."""
    takes_truth: bool = False
    """It only asks whether each element is zero."""
    gives_truth: bool = False
    """Its result holds only 0 and 1."""
    rounds: bool = False
    """Each result is a whole number that steps with its first operand, so noise can move it by a whole step."""
    adds_terms: bool = False
    """Each result is a sum, whose terms may cancel."""
    needs_positive_input: bool = False
    """It may have no finite result unless its first operand is positive."""
    shifts_or_clamps: bool = False
    """With constants for its other operands, it only shifts or bounds a tensor's values."""
    packs_experts: bool = False
    """It puts the weights of experts in an order of TT-NN's own, and rounds them on the host."""
    pads_batch: bool = False
    """Its result has a whole tile of rows, and those beyond its operand's second axis hold anything."""
    reorders_shards: bool = False
    """It reads a sharded first operand in another order, so sharding that changes its values."""
    is_random: bool = False
    """It draws random numbers, and the chip draws others than the host."""

    # Indices.
    lookup: Lookup | None = None
    """The operand by which it gathers or scatters elements."""
    cache_lookups: tuple[Lookup, ...] = ()
    """The operands that hold positions, pages or users of a key-value cache."""
    index_result: int | None = None
    """The result that holds positions along its axis."""
    ranked_result: int | None = None
    """The result that holds indices chosen by rank, so that either index of a tie is right."""

    # How it runs.
    spans_chips: bool = False
    """On a mesh, its chips exchange data, or each does something else."""
    default_compute: Compute | None = None
    """The compute config that it runs with if it names none."""
    runtime_sets_compute: bool = False
    """That default is one that tt-mlir's runtime passes, so TT-NN makes no choice of its own."""
    tunable_compute: bool = False
    """Another compute config is known to change its error."""
    takes_conv2d_config: bool = False
    takes_matmul_config: bool = False
    """It may have a `matmul_program_config`, and runs without one too."""
    takes_row_major: bool = False
    """It moves elements, and does so without tiles too."""
    takes_any_memory: bool = False
    """It takes a tensor wherever on the device that is."""
    bound_to_operand_memory: bool = False
    """Its operands must stay where they are, although a run would not show it."""
    passes_dtype_on: bool = False
    """It only moves a tensor, so its result can take whichever data type its operand has."""
    used_to_convert: bool = False
    """It is one of the steps by which a fix turns a tensor into another type."""
    converts_on_host: bool = False
    """It can change the format of a tensor that stays on the host."""

    # Traces, during whose capture TT-NN refuses transfers. These are the ones that a graph capture does not show.
    reads_back: bool = False
    """It copies an operand from the device to the host."""
    writes_from_host: bool = False
    uploads_result: bool = False
    """Its result is made on the host, and then copied to the device."""
    never_traced: bool = False
    """It may not stand in a traced function."""


SHARED_WITH_TTIR = (
    "axis_attribute",
    "attribute_defaults",
    "written_operands",
    "takes_truth",
    "gives_truth",
    "rounds",
    "adds_terms",
    "needs_positive_input",
    "shifts_or_clamps",
    "is_random",
    "lookup",
    "cache_lookups",
    "ranked_result",
    "default_compute",
)
"""The traits that bear on the values that the host computes, which is all that is ever asked of a TTIR op."""
