"""Writes down the ops that are to stand for one op, and puts them in its place."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ...dialect import attributes as spell
from ...dialect.traits import traits_of
from ...dialect.vocabulary import OPERAND_ACTIVATIONS, Family
from ...ir.attributes import make_attributes
from ...ir.conversions import conversion_steps, restated_attributes
from ...ir.type_builder import interleaved_like
from ...model.program import Op, Program, Value
from ...model.schedule import DEALLOCATE
from ...model.types import TensorType
from ..meaning.reshapes import Shape
from ..op_parts import new_op, updated
from ..rewriter import Inapplicable, Rewriter

Recipe = Callable[["Sketch"], Sequence[Value]]
"""Adds ops to a sketch, and gives a value for each result of its op. May raise `Inapplicable`."""


def rewrite(rewriter: Rewriter, program: Program, op: Op, recipe: Recipe) -> None:
    """Replaces an op of the program by what the recipe makes of it."""
    sketch = Sketch(rewriter, program, op)
    sketch.take_its_place(recipe(sketch))


class Sketch:
    """The new ops for `op`. Each works out its own result's shape, and runs from and to interleaved DRAM."""

    def __init__(self, rewriter: Rewriter, program: Program, op: Op) -> None:
        self.op = rewriter.current(op)
        self._rewriter = rewriter
        self._program = program
        self._ops: list[Op] = []
        self._copies: dict[tuple[Value, bool], Value] = {}

    def operand(self, position: int, rank: int | None = None) -> Value:
        """One of the op's tensors. The recipe does not apply if it is missing, or has another rank."""
        operands = self.op.operands
        type = operands[position].type if position < len(operands) else None
        if not isinstance(type, TensorType) or rank not in (None, len(type.shape)):
            raise Inapplicable(f"operand {position} is not as the rewrite expects")
        return operands[position]

    def declared_shape(self, rank: int | None = None) -> Shape:
        """That of the op's first result. The recipe does not apply if it has another rank."""
        shape = self.op.results[0].tensor.shape
        if rank not in (None, len(shape)):
            raise Inapplicable("its result is not as the rewrite expects")
        return shape

    def in_dram(self, x: Value, tiled: bool | None = None) -> Value:
        """The tensor, interleaved in DRAM. Unless `tiled` is given, it keeps its tiles or rows."""
        type = interleaved_like(x.tensor, tiled=tiled)
        if (x, type.tiled) not in self._copies:
            self._copies[x, type.tiled] = self._rewriter.convert(x, type, ops=self._ops, near=self.op)
        return self._copies[x, type.tiled]

    def add(self, name: str, operands: Sequence[Value], shape: Sequence[int], /, **texts: str) -> Value:
        """Any op whose result has this shape, and otherwise the type of its first operand."""
        operands = [self.in_dram(x) for x in operands]
        result = self._rewriter.new_value(interleaved_like(operands[0].tensor, shape))
        self._append(f"ttnn.{name}", operands, [result], texts)
        return result

    def reshape(self, x: Value, shape: Sequence[int]) -> Value:
        if math.prod(shape) != x.tensor.volume:
            raise Inapplicable(f"{x.tensor} does not have the elements that the rewrite expects")
        if tuple(shape) == x.tensor.shape:
            return x
        return self.add("reshape", [x], shape, shape=spell.ints(shape))

    def permute(self, x: Value, order: Sequence[int]) -> Value:
        shape = [x.tensor.shape[axis] for axis in order]
        return self.add("permute", [x], shape, permutation=spell.array(order, "i64"))

    def slice(self, x: Value, axis: int, start: int, end: int) -> Value:
        begins = [0] * len(x.tensor.shape)
        ends = list(x.tensor.shape)
        begins[axis] = start
        ends[axis] = end
        return self._cut(x, begins, ends)

    def corner(self, x: Value, shape: Sequence[int]) -> Value:
        """The first elements along every axis."""
        return self._cut(x, [0] * len(shape), shape)

    def pad(self, x: Value, axis: int, size: int) -> Value:
        """Adds zeros at the end of an axis, up to this size."""
        shape = list(x.tensor.shape)
        if size < shape[axis]:
            raise Inapplicable(f"{x.tensor} is larger than the rewrite expects")
        if size == shape[axis]:
            return x
        before_and_after = [0] * (2 * len(shape))
        before_and_after[2 * axis + 1] = size - shape[axis]
        shape[axis] = size
        padding = spell.array(before_and_after)
        return self.add("pad", [x], shape, padding=padding, use_multicore="true", value=spell.number(0.0))

    def broadcast(self, x: Value, shape: Sequence[int]) -> Value:
        """Repeats the axes of size one, by NumPy's rules."""
        sizes = (1,) * (len(shape) - len(x.tensor.shape)) + x.tensor.shape
        if len(sizes) != len(shape) or any(size not in (1, wanted) for size, wanted in zip(sizes, shape, strict=True)):
            raise Inapplicable(f"{x.tensor} does not broadcast")
        x = self.reshape(x, sizes)
        if sizes == tuple(shape):
            return x
        counts = [wanted if size == 1 else 1 for size, wanted in zip(sizes, shape, strict=True)]
        return self.add("repeat", [x], shape, repeat_dims=spell.shape(counts))

    def binary(self, name: str, a: Value, b: Value) -> Value:
        """An element-wise op, in which `b` is broadcast to `a`."""
        result = self.add(name, [a, b], a.tensor.shape)
        texts = _binary_attributes(self._program, result.tensor)
        self._ops[-1] = replace(self._ops[-1], attributes=make_attributes(texts))
        return result

    def again(self, operands: Mapping[int, Value], result: Sequence[int] | TensorType, **texts: str) -> Value:
        """The op itself, with these operands and attributes changed. `result` is its shape, or its whole type."""
        op = self.op
        new_operands = [operands.get(position, old) for position, old in enumerate(op.operands)]
        declared = op.results[0].tensor
        if not isinstance(result, TensorType):
            result = declared if tuple(result) == declared.shape else interleaved_like(declared, result)
        if len(op.results) != 1 or (tuple(new_operands), result) == (op.operands, declared):
            raise Inapplicable("the op would stay as it is")
        restated = {name: text for name, text in restated_attributes(None, result).items() if name in op.attributes}
        made = self._rewriter.new_value(result)
        self._append(op.name, new_operands, [made], updated(op.attributes.texts, restated | texts))
        return made

    def take_its_place(self, results: Sequence[Value]) -> None:
        """Removes the op. Its users get these values instead, under the old names and in the old types."""
        declared = self.op.results
        if [x.tensor.shape for x in results] != [x.tensor.shape for x in declared]:
            raise Inapplicable("the op declares other shapes than it computes")
        renamed = {}
        for made, wanted in zip(results, declared, strict=True):
            if made in self.op.operands or made.tensor.dtype is not wanted.tensor.dtype:
                raise Inapplicable("the op does something else than the rewrite")
            if conversion_steps(made.tensor, wanted.tensor):
                self._rewriter.convert(made, wanted.tensor, ops=self._ops, near=self.op, into=wanted)
            else:
                renamed[made] = wanted
        ops = [_with_values(op, renamed) for op in self._ops]
        self._rewriter.before(self.op).extend(self._with_deallocations(ops))
        self._rewriter.remove(self.op)

    def _cut(self, x: Value, begins: Sequence[int], ends: Sequence[int]) -> Value:
        sizes = x.tensor.shape
        if len(ends) != len(sizes) or any(end > size for end, size in zip(ends, sizes, strict=True)):
            raise Inapplicable(f"{x.tensor} is smaller than the rewrite expects")
        shape = tuple(end - begin for begin, end in zip(begins, ends, strict=True))
        if shape == sizes:
            return x
        steps = spell.ints([1] * len(shape))
        return self.add("slice_static", [x], shape, begins=spell.ints(begins), ends=spell.ints(ends), step=steps)

    def _append(self, name: str, operands: Sequence[Value], results: Sequence[Value], texts: Mapping[str, str]) -> None:
        attributes = make_attributes(texts)
        self._ops.append(
            new_op(name, self.op.location, operands=tuple(operands), results=tuple(results), attributes=attributes)
        )

    def _with_deallocations(self, ops: Sequence[Op]) -> list[Op]:
        """Frees each intermediate after its last use."""
        last_use = {value: index for index, op in enumerate(ops) for value in op.results + op.operands}
        intermediates = {value for op in ops for value in op.results} - set(self.op.results)
        freeing = []
        for index, op in enumerate(ops):
            freeing.append(op)
            if op.name == DEALLOCATE:
                continue
            for value in dict.fromkeys(op.operands + op.results):
                if value in intermediates and last_use[value] == index:
                    freeing.append(self._rewriter.deallocation(value, op.location))
        return freeing


def _with_values(op: Op, renamed: Mapping[Value, Value]) -> Op:
    operands = tuple(renamed.get(value, value) for value in op.operands)
    return replace(op, operands=operands, results=tuple(renamed.get(value, value) for value in op.results))


def _binary_attributes(program: Program, result: TensorType) -> dict[str, str]:
    """Those that the module's release demands of a binary op, as its first such op shows."""
    model = next((op for op in program.ops() if traits_of(op.name).family is Family.BINARY), None)
    if model is None:
        # Some releases demand these, and the others ignore them.
        return dict.fromkeys(("activations", *OPERAND_ACTIVATIONS), "[]")
    texts = {name: text for name, text in restated_attributes(None, result).items() if name in model.attributes}
    return texts | {name: "[]" for name in model.attributes if name.endswith("activations")}
