"""Writes down the calls of model.py as TTNN ops, with the types, attributes and locations that tt-mlir gives them."""

import enum
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ttnn_validate.dialect import attributes
from ttnn_validate.ir.builder import ProgramBuilder
from ttnn_validate.ir.locations import named_location
from ttnn_validate.ir.printer import print_program
from ttnn_validate.ir.type_builder import sharded_type, tensor_type
from ttnn_validate.model.location import Location, SourceLine
from ttnn_validate.model.program import Value
from ttnn_validate.model.types import TILE, Buffer, CoreRange, DType, MemoryLayout, TensorType

MODEL_FILE = "model.py"
GRID_SIDE = 8
"""An N150 has 8 by 8 worker cores."""
PRECISE = attributes.compute_config("hifi4", fp32_accumulation=True, packer_l1_acc=True)


class Memory(enum.Enum):
    DRAM = enum.auto()
    L1 = enum.auto()
    L1_SHARDED = enum.auto()


class Graph:
    """One method for each kind of op. The first argument of each is the op's name within the current scope."""

    def __init__(self) -> None:
        self._builder = ProgramBuilder()
        self._scopes: list[str] = []

    @contextmanager
    def scope(self, name: str) -> Iterator[None]:
        self._scopes.append(name)
        yield
        self._scopes.pop()

    def text(self, result: Value) -> str:
        """The module that returns `result`. Each tensor is freed after its last use."""
        return print_program(self._builder.finish(result, free_temporaries=True))

    def input(self, name: str, shape: Sequence[int]) -> Value:
        return self._argument(name, _type(shape), "input")

    def token_ids(self, name: str, shape: Sequence[int]) -> Value:
        return self._argument(name, tensor_type(shape, DType.U32, tiled=False), "input")

    def embedding(self, name: str, ids: Value, rows: int, width: int) -> Value:
        table = self._argument(f"{name}.weight", tensor_type((rows, width), DType.BF16, tiled=False), "parameter")
        return self._op(name, "embedding", ids, table, result=_type((*ids.type.shape, width)))

    def unary(self, name: str, op: str, x: Value, memory: Memory = Memory.DRAM) -> Value:
        return self._op(name, op, x, result=_type(x.type.shape, memory))

    def binary(self, name: str, op: str, left: Value, right: Value, memory: Memory = Memory.DRAM) -> Value:
        return self._op(name, op, left, right, result=_type(left.type.shape, memory))

    def move(self, name: str, x: Value, memory: Memory) -> Value:
        return self._op(name, "to_memory_config", x, result=_type(x.type.shape, memory))

    def linear(self, name: str, x: Value, width: int, memory: Memory = Memory.DRAM) -> Value:
        *batch, rows, depth = x.type.shape
        weight = self._argument(f"{name}.weight", _type((depth, width)), "parameter")
        return self._op(
            name,
            "matmul",
            x,
            weight,
            result=_type((*batch, rows, width), memory),
            compute_config=PRECISE,
            matmul_program_config=_block_for_each_core(rows, width) if memory is Memory.L1_SHARDED else None,
            transpose_a=False,
            transpose_b=False,
        )

    def rms_norm(self, name: str, x: Value) -> Value:
        weight = self._argument(f"{name}.weight", _type(x.type.shape[-1:]), "parameter")
        return self._op(
            name,
            "rms_norm",
            x,
            weight,
            result=_type(x.type.shape),
            compute_config=PRECISE,
            epsilon=1e-5,
            operandSegmentSizes=attributes.array((1, 1, 0)),
        )

    def slice(self, name: str, x: Value, *, axis: int, start: int, stop: int) -> Value:
        rank = len(x.type.shape)
        return self._op(
            name,
            "slice_static",
            x,
            result=_type(_replaced(x.type.shape, axis, stop - start)),
            begins=attributes.ints(_replaced([0] * rank, axis, start)),
            ends=attributes.ints(_replaced(x.type.shape, axis, stop)),
            step=attributes.ints([1] * rank),
        )

    def concat(self, name: str, first: Value, second: Value, *, axis: int) -> Value:
        shape = _replaced(first.type.shape, axis, first.type.shape[axis] + second.type.shape[axis])
        return self._op(name, "concat", first, second, result=_type(shape), dim=axis)

    def split_heads(self, name: str, fused: Value, heads: int, key_value_heads: int) -> tuple[Value, ...]:
        batch, tokens, width = fused.type.shape
        counts = (heads, key_value_heads, key_value_heads)
        return self._builder.add(
            "ttnn.split_query_key_value_and_split_heads",
            [fused],
            [_type((batch, count, tokens, width // sum(counts))) for count in counts],
            attributes={
                "num_heads": attributes.integer(heads, "ui32"),
                "num_kv_heads": attributes.integer(key_value_heads, "ui32"),
                "transpose_key": False,
            },
            at=self._location(name),
        )

    def join_heads(self, name: str, x: Value) -> Value:
        batch, heads, tokens, size = x.type.shape
        return self._op(name, "concatenate_heads", x, result=_type((batch, tokens, heads * size)))

    def fill_cache(self, name: str, x: Value) -> None:
        """Writes `x` into a new argument, which has room for as many tokens again."""
        cache = self.input(name, _replaced(x.type.shape, 2, 2 * x.type.shape[2]))
        first_user = {"batch_offset": attributes.integer(0, "i32")}
        self._builder.add("ttnn.fill_cache", [cache, x], [], attributes=first_user, at=self._location(name))

    def causal_attention(self, name: str, query: Value, key: Value, value: Value) -> Value:
        return self._op(
            name,
            "scaled_dot_product_attention",
            query,
            key,
            value,
            result=query.type,
            is_causal=True,
            operandSegmentSizes=attributes.array((1, 1, 1, 0, 0)),
        )

    def _argument(self, name: str, type: TensorType, kind: str) -> Value:
        path = self._path(name)
        described = {"ttcore.argument_type": attributes.argument_type(kind), "ttir.name": f'"{path}"'}
        return self._builder.argument(type, at=path, attributes=described)

    def _op(self, name: str, op: str, *operands: Value, result: TensorType, **fields: str | float | None) -> Value:
        return self._builder.op(f"ttnn.{op}", *operands, result=result, at=self._location(name), **fields)

    def _path(self, name: str) -> str:
        return ".".join([*self._scopes, name])

    def _location(self, name: str) -> Location:
        """The op's full name, and the line of the model that is running."""
        in_model = [frame for frame in traceback.extract_stack() if Path(frame.filename).name == MODEL_FILE]
        return named_location(self._path(name), SourceLine(MODEL_FILE, in_model[-1].lineno))


def _type(shape: Sequence[int], memory: Memory = Memory.DRAM) -> TensorType:
    if memory is Memory.L1_SHARDED:
        all_cores = CoreRange(0, 0, GRID_SIDE - 1, GRID_SIDE - 1)
        return sharded_type(shape, DType.BF16, MemoryLayout.BLOCK_SHARDED, cores=all_cores)
    return tensor_type(shape, DType.BF16, buffer=Buffer.L1 if memory is Memory.L1 else Buffer.DRAM)


def _block_for_each_core(rows: int, columns: int) -> str:
    """The program config with which each core computes its own shard of a matmul's result."""
    blocks = attributes.MatmulBlocks(
        in0_block_w=2, per_core_m=rows // (GRID_SIDE * TILE), per_core_n=columns // (GRID_SIDE * TILE)
    )
    return attributes.matmul_2d_config((GRID_SIDE, GRID_SIDE), blocks)


def _replaced(sizes: Sequence[int], axis: int, size: int) -> list[int]:
    return [*sizes[:axis], size, *sizes[axis + 1 :]]
