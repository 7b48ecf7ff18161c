"""Layouts, traces and whole modules as older releases of tt-mlir write them."""

import pytest

from bindings.graphs import describe, run_module, type_text
from bindings.older import MESH_SHARD
from ttnn_validate.ir.reader import parse_program
from ttnn_validate.ir.types import parse_type
from ttnn_validate.model.call_graph import entry_functions
from ttnn_validate.model.scheduler import make_schedule

_SHIFTED = "virt_to_physical_map = (d0, d1) -> (0, d0 + 2, d1 + 3), physical_to_virt_map = (d0, d1, d2) -> (d1, d2)"
T = type_text("32x32")


@pytest.mark.parametrize(
    ("grid", "placement", "cores"),
    [
        ("<10x1>", "<height_sharded>", [(0, 0, 7, 0), (0, 1, 1, 1)]),
        ("<1x26, (d0, d1) -> (0, d1 floordiv 13, d1 mod 13)>", "<width_sharded>", [(0, 0, 12, 1)]),
        ("<2x4, (d0, d1) -> (0, d0, d1)>", "<block_sharded>", [(0, 0, 3, 1)]),
        ("<6x2>", "<width_sharded>, exactGrid = true", [(0, 0, 1, 5)]),
        (f"#ttcore.grid<1x2, {_SHIFTED}>", "<block_sharded>, exactGrid = false", [(3, 2, 4, 2)]),
    ],
)
def test_cores_of_a_layout_that_names_none(grid, placement, cores):
    memref = "memref<1x2x!ttcore.tile<32x32, bf16>, #ttnn.buffer_type<l1>>"
    type = parse_type(f"tensor<64x64xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), {grid}, {memref}, {placement}>>")
    assert (list(type.shard.cores), type.shard.shape) == (cores, (32, 64))


def test_trace_as_one_op():
    schedule = make_schedule(
        parse_program(f"""
        func.func private @traced(%a: {T}) -> {T} {{
          %0 = "ttnn.relu"(%a) : ({T}) -> {T}
          return %0 : {T}
        }}
        func.func @main(%a: {T}) -> {T} {{
          %0 = "ttnn.get_device"() : () -> !ttnn.device
          %1 = ttnn.trace(%0, 0, false, @traced, [%a]) : ({T}) -> {T}
          return %1 : {T}
        }}""")
    )
    assert schedule.traced
    assert [step.op.name for step in schedule.steps] == ["func.func", "ttnn.get_device", "ttnn.relu", "func.return"]
    assert schedule.steps[2].operands == schedule.entries[0].inputs


@pytest.mark.parametrize(
    ("returned", "maker"),
    [("%id, %first, %in, %out", "ttnn.relu"), ("%id, %in, %out", "ttnn.zeros")],
    ids=["2025", "2026"],
)
def test_trace_whose_capture_function_makes_the_slots(returned, maker):
    identifier = "tensor<ui32, #ttnn.trace_id>"
    types = ", ".join([identifier, *[T] * returned.count(",")])
    schedule = make_schedule(
        parse_program(f"""
        func.func private @traced(%a: {T}) -> {T} {{
          %0 = "ttnn.relu"(%a) : ({T}) -> {T}
          return %0 : {T}
        }}
        func.func private @capture(%a: {T}) -> ({types}) {{
          %device = "ttnn.get_device"() : () -> !ttnn.device
          %in = "ttnn.empty"(%device) : (!ttnn.device) -> {T}
          %out = "ttnn.zeros"(%device) : (!ttnn.device) -> {T}
          %first = call @traced(%in) : ({T}) -> {T}
          %id = "ttnn.begin_trace_capture"(%device) : (!ttnn.device) -> {identifier}
          return {returned} : {types}
        }}
        func.func @main(%a: {T}) -> {T} {{
          %0 = "ttnn.get_device"() : () -> !ttnn.device
          %1 = "ttnn.capture_or_execute_trace"(%0, %a) <{{capture_callee = @capture}}> : (!ttnn.device, {T}) -> {T}
          return %1 : {T}
        }}""")
    )
    (output,) = schedule.entries[0].outputs
    assert schedule.producer(output).op.name == maker


def test_kernel_functions_are_skipped():
    program = parse_program(f"""
        func.func private @kernel() attributes {{ttkernel.thread = #ttkernel.thread<noc>}} {{
          %0 = ttkernel.get_compile_time_arg_val(0) : () -> i32
          ttkernel.cb_push_back(%0) {{ nested }}
          return
        }}
        func.func @main(%a: {T}) {{
          %0 = "ttnn.relu"(%a) : ({T}) -> {T}
          return
        }}""")
    (main,) = entry_functions(program)
    assert (main.name, main.ops[0].line) == ("main", 8)


def test_a_tensor_over_a_mesh_takes_only_its_part_of_each_chip():
    # 16 GiB in all, which no one chip holds; 2 GiB on each.
    whole = type_text("65536x131072")
    part = type_text("65536x16384")
    split, join = (MESH_SHARD.format(direction, "identity") for direction in ("full_to_shard", "shard_to_full"))
    failures = run_module(f"""
        func.func @main(%a: {whole}) -> {whole} {{
          %0 = "ttnn.get_device"() <{{mesh_shape = #ttnn<mesh_shape 1x8>}}> : () -> !ttnn.device
          %1 = "ttnn.mesh_shard"(%a, %0) <{{{split}}}> : ({whole}, !ttnn.device) -> {part}
          "ttnn.deallocate"(%a) <{{force = false}}> : ({whole}) -> ()
          %2 = "ttnn.relu"(%1) : ({part}) -> {part}
          %3 = "ttnn.mesh_shard"(%2, %0) <{{{join}}}> : ({part}, !ttnn.device) -> {whole}
          return %3 : {whole}
        }}""")
    assert describe(failures["main"]) == []
