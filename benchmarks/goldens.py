"""The time and the memory of whole runs on large inputs: goldens of a Llama of 1B, and a module with a huge constant.

python benchmarks/goldens.py [llama | constant] [--layers N] [--weights bfp_bf8 | bf16] [--megabytes N] [--keep FOLDER]
"""

from __future__ import annotations

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from speed import TOOL

from ttnn_validate.dialect.attributes import argument_type, array, compute_config, ints
from ttnn_validate.ir.builder import ProgramBuilder
from ttnn_validate.ir.printer import print_program
from ttnn_validate.ir.syntax import quote
from ttnn_validate.ir.type_builder import interleaved_like, tensor_type
from ttnn_validate.model.program import Function, Program, Value
from ttnn_validate.model.types import Buffer, DType

# The sizes of Llama 3.2 1B.
HIDDEN = 2048
HEADS = 32
KEY_HEADS = 8
HEAD_SIZE = 64
MLP = 8192
VOCABULARY = 128256
LAYERS = 16
TOKENS = 32


class Llama:
    """A prefill as tt-mlir compiles it: weights are arguments on the host, and are all prepared before the first op."""

    def __init__(self, weights: DType) -> None:
        self._weights = weights
        self._main = ProgramBuilder()
        self._const_evals: list[Function] = []

    def program(self, layers: int) -> Program:
        main = self._main
        tokens = main.argument(tensor_type((1, TOKENS), DType.U32, tiled=False), at="input_ids")
        angles = main.argument(tensor_type((1, 1, TOKENS, HEAD_SIZE), DType.BF16), at="angles")
        table = self._table("embed_tokens")
        matrices = [self._layer_matrices(f"layers.{number}") for number in range(layers)]
        head = self._matrix({"lm_head": VOCABULARY}, HIDDEN)

        rotation = (main.op("ttnn.cos", angles), main.op("ttnn.sin", angles))
        x = main.op("ttnn.embedding", tokens, table, result=tensor_type((1, TOKENS, HIDDEN), DType.BF16))
        x = self._reshape(x, (TOKENS, HIDDEN))
        keys_and_values = []
        for number, (query_key_value, output, gate_up, down) in enumerate(matrices):
            at = f"layers.{number}"
            normed = self._norm(x, f"{at}.input_layernorm")
            fused = self._linear(normed, query_key_value, f"{at}.qkv_proj", is_fused=True)
            attended, key, value = self._attention(fused, rotation, at)
            keys_and_values += [key, value]
            x = main.op("ttnn.add", x, self._linear(attended, output, f"{at}.o_proj"), at=at)
            normed = self._norm(x, f"{at}.post_attention_layernorm")
            fused = self._linear(normed, gate_up, f"{at}.gate_up_proj", is_fused=True)
            gate = main.op("ttnn.silu", self._columns(fused, 0, MLP), at=at)
            gated = main.op("ttnn.multiply", gate, self._columns(fused, MLP, MLP), at=at)
            x = main.op("ttnn.add", x, self._linear(gated, down, f"{at}.down_proj"), at=at)
        logits = self._linear(self._norm(x, "norm"), head, "lm_head")
        program = main.finish(*keys_and_values, logits, free_temporaries=True)
        return replace(program, functions=(*self._const_evals, *program.functions))

    def _attention(self, fused: Value, rotation: tuple[Value, Value], at: str) -> tuple[Value, Value, Value]:
        """Its result, and the key and the value that a cache would keep."""
        query = self._rotated(self._heads(fused, first=0, count=HEADS), *rotation)
        key = self._rotated(self._heads(fused, first=HEADS, count=KEY_HEADS), *rotation)
        value = self._heads(fused, first=HEADS + KEY_HEADS, count=KEY_HEADS)
        attended = self._main.op(
            "ttnn.scaled_dot_product_attention",
            query,
            key,
            value,
            is_causal=True,
            operandSegmentSizes=array([1, 1, 1, 0, 0]),
            at=f"{at}.self_attn",
        )
        return self._reshape(_permuted(self._main, attended, (0, 2, 1, 3)), (TOKENS, HIDDEN)), key, value

    def _heads(self, fused: Value, first: int, count: int) -> Value:
        columns = self._columns(fused, first * HEAD_SIZE, count * HEAD_SIZE)
        return _permuted(self._main, self._reshape(columns, (1, TOKENS, count, HEAD_SIZE)), (0, 2, 1, 3))

    def _rotated(self, x: Value, cos: Value, sin: Value) -> Value:
        op = self._main.op
        half = HEAD_SIZE // 2
        negated = op("ttnn.neg", self._columns(x, half, half))
        turned = op("ttnn.concat", negated, self._columns(x, 0, half), dim=3, result=x.type)
        return op("ttnn.add", op("ttnn.multiply", x, cos), op("ttnn.multiply", turned, sin))

    def _norm(self, x: Value, name: str) -> Value:
        weight = self._main.argument(tensor_type((HIDDEN,), DType.BF16), attributes=_parameter(name))
        return self._main.op(
            "ttnn.rms_norm",
            x,
            weight,
            epsilon=1e-5,
            compute_config=compute_config(),
            operandSegmentSizes=array([1, 1, 0]),
            at=name,
        )

    def _linear(self, x: Value, weight: Value, at: str, is_fused: bool = False) -> Value:
        """Weights that were fused have been transposed already."""
        width = weight.tensor.shape[1 if is_fused else 0]
        return self._main.op(
            "ttnn.matmul",
            x,
            weight,
            result=tensor_type((TOKENS, width), DType.BF16),
            transpose_a=False,
            transpose_b=not is_fused,
            compute_config=compute_config(),
            at=at,
        )

    def _columns(self, x: Value, first: int, count: int) -> Value:
        *leading, _ = x.tensor.shape
        return self._main.op(
            "ttnn.slice_static",
            x,
            result=interleaved_like(x.tensor, (*leading, count)),
            begins=ints([0] * len(leading) + [first]),
            ends=ints([*leading, first + count]),
            step=ints([1] * len(x.tensor.shape)),
        )

    def _reshape(self, x: Value, shape: Sequence[int]) -> Value:
        return self._main.op("ttnn.reshape", x, shape=ints(shape), result=interleaved_like(x.tensor, shape))

    def _layer_matrices(self, at: str) -> tuple[Value, ...]:
        key_width = KEY_HEADS * HEAD_SIZE
        return (
            self._matrix({f"{at}.q_proj": HIDDEN, f"{at}.k_proj": key_width, f"{at}.v_proj": key_width}, HIDDEN),
            self._matrix({f"{at}.o_proj": HIDDEN}, HIDDEN),
            self._matrix({f"{at}.gate_proj": MLP, f"{at}.up_proj": MLP}, HIDDEN),
            self._matrix({f"{at}.down_proj": HIDDEN}, MLP),
        )

    def _table(self, name: str) -> Value:
        function = self._const_eval()
        argument, table = self._upload(function, name, (VOCABULARY, HIDDEN))
        return self._load_cached(function, [argument], table)

    def _matrix(self, widths: dict[str, int], depth: int) -> Value:
        """One weight as it is stored, or several transposed and side by side, in the format for weights."""
        function = self._const_eval()
        arguments = []
        parts = []
        for name, width in widths.items():
            argument, rows = self._upload(function, name, (width, depth))
            arguments.append(argument)
            parts.append(function.op("ttnn.to_layout", rows, result=interleaved_like(rows.tensor, tiled=True)))
        matrix = parts[0]
        if len(parts) > 1:
            transposed = [_permuted(function, part, (1, 0)) for part in parts]
            side_by_side = tensor_type((depth, sum(widths.values())), DType.BF16)
            matrix = function.op("ttnn.concat", *transposed, dim=1, result=side_by_side)
        if self._weights is not DType.BF16:
            on_host = interleaved_like(matrix.tensor, buffer=Buffer.HOST)
            matrix = function.op("ttnn.from_device", matrix, result=on_host)
            narrow = interleaved_like(on_host, dtype=self._weights, buffer=Buffer.HOST)
            matrix = function.op("ttnn.typecast", matrix, result=narrow)
            matrix = function.op("ttnn.to_device", matrix, function.device(), result=interleaved_like(narrow))
        return self._load_cached(function, arguments, matrix)

    def _const_eval(self) -> ProgramBuilder:
        name = f"main_const_eval_{len(self._const_evals)}"
        return ProgramBuilder(name, function_attributes={"tt.function_type": quote("const_eval")})

    def _upload(self, function: ProgramBuilder, name: str, shape: Sequence[int]) -> tuple[Value, Value]:
        """A new argument of the model, and its copy on the device inside `function`."""
        on_host = tensor_type(shape, DType.BF16, tiled=False, buffer=Buffer.HOST)
        argument = self._main.argument(on_host, attributes=_parameter(name))
        inner = function.argument(on_host)
        return argument, function.op("ttnn.to_device", inner, function.device(), result=interleaved_like(on_host))

    def _load_cached(self, builder: ProgramBuilder, arguments: Sequence[Value], result: Value) -> Value:
        (function,) = builder.finish(result, free_temporaries=True).functions
        self._const_evals.append(replace(function, public=False))
        return self._main.op("ttcore.load_cached", *arguments, callee=f"@{function.name}", result=result.type)


def _permuted(builder: ProgramBuilder, x: Value, axes: Sequence[int]) -> Value:
    result = interleaved_like(x.tensor, [x.tensor.shape[axis] for axis in axes])
    return builder.op("ttnn.permute", x, permutation=array(axes, "i64"), result=result)


def _parameter(name: str) -> dict[str, str]:
    return {"ttcore.argument_type": argument_type("parameter"), "ttir.name": quote(f"{name}.weight")}


def constant_module(digit_count: int, as_resource: bool) -> str:
    """`x + constant`, where the constant is written in about this many hexadecimal digits."""
    rows = max(1, digit_count // (4 * HIDDEN))
    floats = np.random.default_rng(0).standard_normal((rows, HIDDEN), np.float32)
    digits = (floats.view(np.uint32) >> 16).astype("<u2").tobytes().hex().upper()
    builder = ProgramBuilder()
    x = builder.argument(tensor_type((1, HIDDEN), DType.BF16))
    value = f"dense_resource<table> : tensor<{rows}x{HIDDEN}xbf16>"
    constant = builder.op("ttnn.constant", builder.device(), value=value, result=tensor_type(floats.shape, DType.BF16))
    text = print_program(builder.finish(builder.op("ttnn.add", constant, x)))
    if as_resource:
        return f'{text}{{-# dialect_resources: {{ builtin: {{ table: "0x02000000{digits}" }} }} #-}}\n'
    return text.replace("dense_resource<table>", f'dense<"0x{digits}">')


@dataclass(frozen=True)
class Cost:
    verdict: str
    wall_seconds: float
    cpu_seconds: float
    megabytes: float
    """The sum of each process's own peak. They need not peak at once, so no moment had more."""

    def __str__(self) -> str:
        times = f"{self.wall_seconds:.1f} s, {self.cpu_seconds:.1f} s of CPU"
        return f"{self.verdict} in {times}, {self.megabytes:,.0f} MB"


def peak_megabytes(pid: int, parent_resident: float = 0) -> float:
    """Of a process and all below it."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
        children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
    except OSError:
        return 0
    sizes = {name: int(size) * 1024 / 1e6 for name, size in re.findall(r"(VmHWM|VmRSS):\s*(\d+)", status)}
    resident = sizes.get("VmRSS", 0)
    if abs(resident - parent_resident) < parent_resident / 20:
        # A child that has not yet replaced itself with the kernel compiler only shares its parent's pages.
        return 0
    return sizes.get("VmHWM", 0) + sum(peak_megabytes(int(child), resident) for child in children.split())


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(graph: Path, *flags: str) -> Cost:
    report = graph.with_suffix(".json")
    start = time.perf_counter()
    cpu_start = cpu_seconds_of_children()
    peak = 0.0
    with subprocess.Popen([TOOL, graph, "--no-cache", "--json", report, *flags], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, peak_megabytes(process.pid))
            time.sleep(0.02)
    if process.returncode not in (0, 1, 3):
        sys.exit(f"the run of {graph} ended with status {process.returncode}")
    (result,) = json.loads(report.read_text())["results"]
    return Cost(result["verdict"], time.perf_counter() - start, cpu_seconds_of_children() - cpu_start, peak)


def llama_lines(folder: Path, layers: int, weights: DType) -> Iterator[str]:
    graph = folder / f"llama_{layers}_{weights}.mlir"
    graph.write_text(print_program(Llama(weights).program(layers)))
    yield f"goldens of a Llama of {layers} layers, with {weights} weights: {measure(graph, '--enable-golden')}"


def constant_lines(folder: Path, megabytes: int) -> Iterator[str]:
    for form in ("dense", "dense_resource"):
        tiny = folder / f"tiny_{form}.mlir"
        huge = folder / f"huge_{form}.mlir"
        tiny.write_text(constant_module(0, as_resource=form != "dense"))
        huge.write_text(constant_module(megabytes * 10**6, as_resource=form != "dense"))
        for name, flags in (("plain", []), ("with goldens", ["--enable-golden"])):
            cost = measure(huge, *flags)
            extra = cost.megabytes - measure(tiny, *flags).megabytes
            yield f"{megabytes} MB of {form}, {name}: {cost}; {extra / megabytes:.1f} times its size above a tiny one"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("only", nargs="?", choices=("llama", "constant"))
    parser.add_argument("--layers", type=int, default=LAYERS)
    parser.add_argument("--weights", type=DType, choices=(DType.BFP8, DType.BF16), default=DType.BFP8)
    parser.add_argument("--megabytes", type=int, default=84, help="of the constant's text")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the graphs and their reports here")
    args = parser.parse_args()

    def say(lines: Iterator[str]) -> None:
        for line in lines:
            sys.stdout.write(f"{line}\n")
            sys.stdout.flush()

    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        folder = args.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        if args.only != "llama":
            say(constant_lines(folder, args.megabytes))
        if args.only != "constant":
            say(llama_lines(folder, args.layers, args.weights))


if __name__ == "__main__":
    main()
