"""Checks the structure that running a program relies on. The rest of tt-mlir's verifier is not repeated here."""

from __future__ import annotations

from ..model.call_graph import Callees
from ..model.errors import TranslationError
from ..model.program import RECORDED_CALL, Function, Op, Program
from ..model.schedule import DEALLOCATE
from ..model.types import TILE, Buffer, TensorType, TupleType, Type
from ..model.wording import dimensions
from .callees import argument_types, malformed, require_types, types_of
from .trace_structure import check_trace_op
from .traits import traits_of
from .vocabulary import Family

_RUNTIME_BUFFERS = (Buffer.DRAM, Buffer.L1, Buffer.HOST)


def check_structure(program: Program) -> None:
    """Raises `TranslationError` at the first op that is malformed."""
    callees = Callees(program)
    for function in program.functions:
        if not function.on_host:
            for op in function.ops:
                # A script may call anything in any way, and TT-NN has judged that.
                if RECORDED_CALL not in op.attributes:
                    _check_op(op, function, callees)


def check_storage(type: TensorType, line: int) -> None:
    """Raises `TranslationError` for a type that tt-mlir's runtime would refuse for any tensor."""
    if not type.layout:
        cause = f"{type.text} has no #ttnn.ttnn_layout, so nothing says where it is stored"
        raise TranslationError(f"{cause}; run the whole TTNN pipeline first", line)
    if type.layout.tile != (TILE, TILE):
        tile = dimensions(type.layout.tile)
        raise TranslationError(f"{type} has tiles of {tile}, and tt-mlir's runtime takes only {TILE}x{TILE}", line)
    if type.buffer not in _RUNTIME_BUFFERS:
        raise TranslationError(f"{type} is in {type.buffer}, and tt-mlir's runtime takes only dram and l1", line)


def _check_op(op: Op, function: Function, callees: Callees) -> None:
    if "operandSegmentSizes" in op.attributes:
        _check_segments(op)
    if op.name == DEALLOCATE:
        _check_deallocate(op)
    elif op.name == "ttnn.permute":
        _check_permutation(op)
    elif op.name == "ttnn.constant":
        _check_constant(op)
    elif op.name == "ttcore.load_cached":
        _check_load_cached(op, callees)
    elif traits_of(op.name).family is Family.TRACE:
        check_trace_op(op, function, callees)


def _check_segments(op: Op) -> None:
    sizes = op.attributes["operandSegmentSizes"]
    if not isinstance(sizes, tuple) or not all(isinstance(size, int) and size >= 0 for size in sizes):
        raise malformed(op, "has operandSegmentSizes that are not counts")
    if sum(sizes) != len(op.operands):
        raise malformed(op, f"has {len(op.operands)} operands, and its operandSegmentSizes add up to {sum(sizes)}")


def _check_deallocate(op: Op) -> None:
    if len(op.operands) != 1 or op.results or not op.operands[0].type.text.startswith("tensor<"):
        raise malformed(op, "takes one tensor, and has no result")


def _check_permutation(op: Op) -> None:
    permutation = op.attributes.get("permutation")
    source = op.operands[0].type if op.operands else None
    if not isinstance(permutation, tuple) or not isinstance(source, TensorType):
        return
    rank = len(source.shape)
    if len(permutation) != rank or not all(axis in permutation for axis in range(rank)):
        raise malformed(op, f"has the permutation {list(permutation)}, which does not name each of {rank} axes once")


def _check_constant(op: Op) -> None:
    """Its operand and its type must agree on its place: the runtime goes by the one, and the binding by the other."""
    result = op.results[0].type if op.results else None
    if op.operands and isinstance(result, TensorType) and result.layout and result.on_host:
        raise malformed(op, "is given a device, and declares a result on the host")


def _check_load_cached(op: Op, callees: Callees) -> None:
    callee = callees.callee(op, "callee")
    taken = _unpacked(argument_types(callee))
    given = _unpacked(types_of(op.operands))
    require_types(op, f"the arguments of @{callee.name}", actual=taken, wanted=given)
    returned = _unpacked(types_of(callee.results))
    declared = _unpacked(types_of(op.results))
    require_types(op, f"the results of @{callee.name}", actual=returned, wanted=declared)


def _unpacked(types: list[Type]) -> list[Type]:
    if len(types) == 1 and isinstance(types[0], TupleType):
        return list(types[0].elements)
    return types
