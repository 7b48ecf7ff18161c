"""Gives the weights of a compiled program other formats, with the casts that tt-mlir would put there."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ..dialect.attributes import data_type
from ..handlers.meaning.edited import edited_program
from ..handlers.op_parts import INSERTED
from ..handlers.rewriter import Rewriter
from ..host.dataflow import Dataflow
from ..ir.attributes import make_attributes
from ..ir.type_builder import interleaved_like, with_dtype
from ..model.attributes import Symbol
from ..model.program import Op, Program, Value
from ..model.schedule import Schedule
from ..model.types import Buffer, DType, TensorType
from .weights import WEIGHT_OPERAND, Use, Weight, casts_on_device


def with_formats(
    program: Program, schedule: Schedule, graph: Dataflow, formats: Sequence[tuple[Weight, DType]]
) -> Program:
    """A cast that is there gets another type, and a weight without one is cast before its op. Ops keep their lines."""
    uses = [(use, dtype) for weight, dtype in formats for use in weight.uses]
    by_slot = {slot: dtype for use, dtype in uses for slot in use.narrow}
    program = _retyped(program, _by_value(program, schedule, by_slot))

    rewriter = Rewriter(program)
    done: set[int] = set()
    for use, dtype in uses:
        op = graph.producers[use.narrow[0]].op if use.narrow else use.node.op
        if op.id not in done and _needs_new_ops(use, graph.types[use.source], dtype):
            done.add(op.id)
            if use.narrow:
                _move_to_host(rewriter, rewriter.current(op))
            else:
                _cast_weight(rewriter, op, dtype)
    if not done:
        return program
    return _with_lines(edited_program(program, rewriter.edits()))


def _with_lines(program: Program) -> Program:
    """Gives each new op the line of the next old one, for findings to point at."""
    functions = []
    for function in program.functions:
        ops = list(function.ops)
        for position in reversed(range(len(ops) - 1)):
            if ops[position].id == INSERTED:
                ops[position] = replace(ops[position], line=ops[position + 1].line)
        functions.append(replace(function, ops=tuple(ops)))
    return replace(program, functions=tuple(functions))


def _needs_new_ops(use: Use, source: TensorType, dtype: DType) -> bool:
    if use.narrow:
        return not source.on_host and not casts_on_device(source, dtype)
    return source.dtype is not dtype


def _move_to_host(rewriter: Rewriter, cast: Op) -> None:
    rewriter.convert_operands(cast, {0: _on_host(cast.operands[0].tensor)})
    rewriter.convert_results(cast, {0: _on_host(cast.results[0].tensor)})


def _cast_weight(rewriter: Rewriter, op: Op, dtype: DType) -> None:
    weight = op.operands[WEIGHT_OPERAND]
    narrow = with_dtype(weight.tensor, dtype)
    stations = [narrow]
    if not casts_on_device(weight.tensor, dtype):
        stations = [_on_host(weight.tensor), _on_host(narrow), narrow]
    before = rewriter.before(op)
    value = weight
    for type in stations:
        converted = rewriter.convert(value, type, ops=before, near=op)
        if value not in (weight, converted):
            before.append(rewriter.deallocation(value, op.location))
        value = converted
    rewriter.set_operand(op, WEIGHT_OPERAND, value)
    rewriter.after(op).append(rewriter.deallocation(value, op.location))


def _on_host(type: TensorType) -> TensorType:
    return interleaved_like(type, buffer=Buffer.HOST)


def _by_value(program: Program, schedule: Schedule, by_slot: Mapping[int, DType]) -> dict[int, DType]:
    """The same by the id of each value that stands for one of the slots, in whichever function."""
    dtypes = {schedule.value(slot).id: dtype for slot, dtype in by_slot.items()}
    links = list(_passed_between_functions(program))
    while reached := {to: dtypes[source] for source, to in links if source in dtypes and to not in dtypes}:
        dtypes.update(reached)
    return dtypes


def _passed_between_functions(program: Program) -> Iterator[tuple[int, int]]:
    """The id of each value that a call passes in or out, with the id that it has on the other side."""
    functions = {function.name: function for function in program.functions}
    for op in program.ops():
        symbol = op.attributes.get("callee")
        if isinstance(symbol, Symbol) and symbol.name in functions:
            callee = functions[symbol.name]
            for operand, argument in zip(op.operands, callee.arguments, strict=False):
                yield operand.id, argument.value.id
            for returned, result in zip(callee.results, op.results, strict=False):
                yield returned.id, result.id


def _retyped(program: Program, dtypes: Mapping[int, DType]) -> Program:
    def typed(value: Value) -> Value:
        return Value(value.id, with_dtype(value.tensor, dtypes[value.id])) if value.id in dtypes else value

    def typed_op(op: Op) -> Op:
        attributes = op.attributes
        if "dtype" in attributes and op.results and op.results[0].id in dtypes:
            # Older releases repeat the result's type.
            attributes = make_attributes({**attributes.texts, "dtype": data_type(dtypes[op.results[0].id])})
        operands = tuple(map(typed, op.operands))
        return replace(op, operands=operands, results=tuple(map(typed, op.results)), attributes=attributes)

    functions = []
    for function in program.functions:
        arguments = tuple(replace(argument, value=typed(argument.value)) for argument in function.arguments)
        functions.append(replace(function, arguments=arguments, ops=tuple(map(typed_op, function.ops))))
    return replace(program, functions=tuple(functions))
