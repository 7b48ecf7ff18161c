"""No host op passes over an attribute, unless it is listed here with the reason why the values do not depend on it."""

import ast
import inspect
from dataclasses import replace

import numpy as np
import pytest

from bindings import one_chip, two_chips
from support.numbers import dataflow, evaluate, module, normal, one_op
from ttnn_validate.host.exact import NotComputable
from ttnn_validate.host.interpreter import Interpreter
from ttnn_validate.host.ops.registry import SEMANTICS

REASONS = {
    "the result's type says it, and the run compares that type with TT-NN's": """
        broadcast_dimensions end keep_dim num_devices num_experts_per_tok output_shard_dim repeat_dimensions
        repeat_dims scale_factor shard_shape size squeeze:dim unsqueeze:dim
    """,
    "the operands' shapes say it": """
        channels hidden_size in_channels intermediate_size num_experts out_channels conv1d:kernel_size
        conv2d:kernel_size conv3d:kernel_size conv_transpose2d:kernel_size
    """,
    "it says where or how the op runs": """
        applied_shard_scheme blocking config_tensors_in_dram cq_id drain_core in_place_halo mux_core_range_set nnz
        num_links output_height_shard_dim overlap_qk_coregrid reallocate_halo_output sub_device_id topology
        use_2d_core_grid use_multicore
    """,
    "no part of tt-mlir's runtime reads it": "annotation channel_last conservative_folding region_id",
    "the convolution is told of it": "prepare:mirror_kernel",
    "it only fills the padding of tiles": "pad_value",
    "the host's result is one of those that it allows": "sorted stable",
    "it orders the weights for a convolution, which undoes that by its own attributes": """
        prepare:alignment prepare:batch_size prepare:c_in_block prepare:dilation prepare:groups prepare:has_bias
        prepare:input_dtype prepare:input_height prepare:input_memory_config prepare:input_tensor_layout
        prepare:input_width prepare:kernel_size prepare:output_padding prepare:padding prepare:stride
        prepare:weights_format
    """,
}
"""An attribute of any op, or after a colon, of the ops whose names start as it says before the colon."""
UNREAD_OPERANDS = {"buffer", "buffers", "destination", "mask", "reciprocals", "scores", "scratch"}


def has_a_reason(op, attribute):
    for entry in " ".join(REASONS.values()).split():
        start, _, name = entry.rpartition(":")
        if name == attribute and op.partition(".")[2].startswith(start):
            return True
    return False


def test_each_ignored_attribute_has_a_reason():
    ignored = [(op, attribute) for op, semantics in SEMANTICS.items() for attribute in semantics.ignores]
    assert [pair for pair in ignored if not has_a_reason(*pair)] == []


def test_each_function_reads_all_that_it_takes():
    unread = []
    for function in {semantics.function for semantics in SEMANTICS.values()}:
        if inspect.isfunction(function):
            names = {node.id for node in ast.walk(ast.parse(inspect.getsource(function))) if isinstance(node, ast.Name)}
            for parameter in inspect.signature(function).parameters.values():
                is_operand = parameter.kind not in (parameter.KEYWORD_ONLY, parameter.VAR_KEYWORD)
                if parameter.name not in names and not (is_operand and parameter.name in UNREAD_OPERANDS):
                    unread.append((function.__name__, parameter.name))
    assert unread == []


def test_no_op_takes_an_unknown_attribute():
    """A function that takes any keyword must hand it to one that does not."""
    cases = [case for case in (*one_chip.CASES, *two_chips.COLLECTIVES) if case.name in SEMANTICS]
    for case in {case.name: case for case in cases}.values():
        attributes = ", ".join(filter(None, [case.attributes, "novel = 1"]))
        graph = dataflow(replace(case, attributes=attributes).function("main", "1x1"))
        (node,) = [node for node in graph.nodes if "novel" in node.op.attributes]
        types = [graph.types.get(value) for value in node.inputs]
        operands = [np.broadcast_to(np.float32(0), type.shape) if type else None for type in types]
        with pytest.raises(NotComputable, match="'novel'"):
            Interpreter(graph).evaluate(node, operands)


@pytest.mark.parametrize(
    ("config", "field"),
    [
        ("conv2d_config = #ttnn.conv2d_config<novel = false>", "novel"),
        ("compute_config = #ttnn.device_compute_kernel_config<novel = 1>", "novel"),
        ("program_config = #ttnn.layernorm_sharded_multicore_program_config<block_h = 1, inplace = true>", "inplace"),
    ],
)
def test_a_field_of_a_config_that_may_change_values_is_not_passed_over(config, field):
    with pytest.raises(NotComputable, match=f"the field '{field}'"):
        one_op(f"ttnn.rms_norm(a) {{{config}}} : 2xf32", [1.0, 2.0])


def transposed_convolution(preparation):
    geometry = "batch_size = 1, input_height = 1, input_width = 1, stride = [1, 1], padding = [0, 0], groups = 1"
    return module(
        {"x": "1x1x1x1xf32", "w": "1x1x2x3xf32"},
        f"prepared = ttnn.prepare_conv_transpose2d_weights(w) {{{preparation}}} : 1x1x32x32xf32",
        "moved = ttnn.to_memory_config(prepared) : 1x1x32x32xf32",
        f"y = ttnn.conv_transpose2d(x, moved) {{{geometry}}} : 6xf32",
    )


@pytest.mark.parametrize(("attribute", "order"), [("", 1), ("mirror_kernel = true", 1), ("mirror_kernel = false", -1)])
def test_a_filter_that_is_not_mirrored_comes_out_reversed(attribute, order):
    weight = normal(1, 1, 2, 3)
    (image,) = evaluate(transposed_convolution(attribute), np.ones((1, 1, 1, 1)), weight)
    np.testing.assert_array_equal(image, weight.ravel()[::order])


def test_weights_that_were_prepared_for_another_convolution_are_not_taken_as_right():
    with pytest.raises(NotComputable, match="prepared for another 'groups'"):
        evaluate(transposed_convolution("groups = 2"), np.ones((1, 1, 1, 1)), normal(1, 1, 2, 3))


@pytest.mark.parametrize(("dialect", "positions"), [("ttnn", [2, 2]), ("ttir", [2, 0])])
def test_only_ttir_updates_a_cache_at_a_position_for_each_user(dialect, positions):
    types = {"cache": "2x1x3x1xf32", "x": "1x1x2x1xf32", "at": "2xi32"}
    text = module(types, f"{dialect}.update_cache(cache, x, at) {{batch_offset = 0}}", returns=["cache"])
    (cache,) = evaluate(text, np.zeros((2, 1, 3, 1)), np.float32([5, 6]).reshape(1, 1, 2, 1), [2, 0])
    np.testing.assert_array_equal(cache.reshape(2, 3), np.eye(3)[positions] * [[5], [6]])
