"""Changes to a graph such as a recompile makes. The benchmarks and the tests of the cache share them."""

from __future__ import annotations

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from ttnn_validate.ir.builder import ProgramBuilder
from ttnn_validate.ir.printer import print_program
from ttnn_validate.ir.type_builder import tensor_type
from ttnn_validate.model.program import Function, Op, Value
from ttnn_validate.model.schedule import DEALLOCATE
from ttnn_validate.model.types import Buffer, DType
from ttnn_validate.validation.inputs.graph import load_graph

_ALIKE = (
    ("ttnn.relu", "ttnn.silu", "ttnn.neg", "ttnn.abs", "ttnn.cos", "ttnn.sin", "ttnn.sign", "ttnn.floor", "ttnn.ceil"),
    ("ttnn.add", "ttnn.multiply", "ttnn.subtract"),
)
_SOURCE_LINE = re.compile(r'(?<=":)\d+(?=:\d)')
_BALLAST_KIB = (2, 32, 128, 300, 600, 900, 1100, 1250)

Edit = Callable[[Function, random.Random], Function]


def edited(text: bytes, chance: random.Random, edits: Sequence[Edit]) -> bytes:
    """The graph with these edits to its longest public function. It is printed anew, which moves every line."""
    program = load_graph(text).program
    entry = max((function for function in program.functions if function.public), key=lambda function: len(function.ops))
    changed = entry
    for edit in edits:
        changed = edit(changed, chance)
    functions = tuple(changed if function is entry else function for function in program.functions)
    return print_program(replace(program, functions=functions)).encode()


def recompiled(text: str, chance: random.Random) -> str:
    """The compiler's own text, with one elementwise op changed and every line and source location moved."""
    places = [(found, names) for names in _ALIKE for name in names for found in re.finditer(f'"{name}"', text)]
    found, names = chance.choice(places)
    other = chance.choice([name for name in names if f'"{name}"' != found[0]])
    changed = f'{text[: found.start()]}"{other}"{text[found.end() :]}'
    return "// recompiled\n" + _SOURCE_LINE.sub(lambda line: str(int(line[0]) + 1), changed)


def random_edits(chance: random.Random) -> list[Edit]:
    return chance.choices([another_op, late_deallocate, ballast_in_l1, ballast_in_l1], k=chance.randint(1, 3))


def another_op(function: Function, chance: random.Random) -> Function:
    """One elementwise op becomes another."""
    places = [(position, names) for position, op in enumerate(function.ops) for names in _ALIKE if op.name in names]
    if not places:
        return function
    position, names = chance.choice(places)
    ops = list(function.ops)
    ops[position] = replace(ops[position], name=chance.choice([name for name in names if name != ops[position].name]))
    return replace(function, ops=tuple(ops))


def late_deallocate(function: Function, chance: random.Random) -> Function:
    """A tensor lives for longer, one in L1 if there is any."""
    frees = [position for position, op in enumerate(function.ops) if op.name == DEALLOCATE]
    in_l1 = [position for position in frees if function.ops[position].operands[0].tensor.buffer is Buffer.L1]
    if not frees:
        return function
    position = chance.choice(in_l1 or frees)
    ops = list(function.ops)
    moved = ops.pop(position)
    ops.insert(chance.randint(position, len(ops) - 1), moved)
    return replace(function, ops=tuple(ops))


def ballast_in_l1(function: Function, chance: random.Random) -> Function:
    """A new tensor takes part of L1 for a stretch of the function."""
    type = tensor_type((2048, 16 * chance.choice(_BALLAST_KIB)), DType.BF16, buffer=Buffer.L1)
    builder = ProgramBuilder()
    # This takes the numbers that the function's own values have.
    for _ in range(1 + max(value.id for value in _values(function))):
        builder.argument(type)
    builder.deallocate(builder.op("ttnn.empty", builder.device(), result=type, shape=_shape(type.shape)))
    device, made, freed, _ = builder.finish().functions[0].ops
    ops: list[Op] = list(function.ops)
    start = chance.randrange(len(ops))
    end = min(start + chance.choice((2, 8, 40, len(ops))), len(ops) - 1)
    return replace(function, ops=(*ops[:start], device, made, *ops[start:end], freed, *ops[end:]))


def _values(function: Function) -> list[Value]:
    return [argument.value for argument in function.arguments] + [value for op in function.ops for value in op.results]


def _shape(sizes: Sequence[int]) -> str:
    return f"#ttnn.shape<{'x'.join(map(str, sizes))}>"
