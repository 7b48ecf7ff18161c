"""Softmax and the norms."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from types import MappingProxyType

from ...model.attributes import Struct
from .. import tensors
from ..calls import DEVICE, Call, Expression, call
from ..tensors import Unbound
from . import configs
from .collectives import routing
from .view import Binding, OpView


def _options(op: OpView) -> dict[str, Expression]:
    return {"memory_config": op.memory_config, "compute_kernel_config": op.compute_config}


def _program_config(op: OpView) -> Expression:
    return op.convert("program_config", configs.layer_norm_program_config)


def softmax(op: OpView) -> Call:
    return call("softmax", *op.operands, op["dimension"], numeric_stable=op.get("numericStable"), **_options(op))


def norm(function: str) -> Binding:
    def make(op: OpView) -> Call:
        input, weight, bias = op.padded_operands(3)
        return call(function, input, weight=weight, bias=bias, **op.take("epsilon"), **_options(op))

    return Binding(make)


def batch_norm(op: OpView, training: bool) -> Call:
    input, mean, variance, weight, bias = op.padded_operands(5)
    statistics = {"running_mean": mean, "running_var": variance, "weight": weight, "bias": bias}
    options = {**op.take("momentum", eps="epsilon"), "compute_kernel_config": op.compute_config}
    return call("batch_norm", input, **statistics, training=training, **options)


def _core_grid(coord: Struct) -> Call:
    sizes = dict(zip(("x", "y"), coord.args, strict=True))
    return call("CoreGrid", **sizes)


def group_norm(op: OpView) -> Call:
    input, mask, weight, bias = op.padded_operands(4)
    grid = op.convert("core_grid", _core_grid)
    options = {**op.take("num_groups", "epsilon"), **_options(op), "core_grid": grid}
    made = call("group_norm", input, input_mask=mask, weight=weight, bias=bias, **options)
    # Python's default is in place; the runtime leaves the choice to TT-NN.
    return replace(made, kwargs={**made.kwargs, "inplace": None})


def dit_rms_norm_unary_fused(op: OpView) -> Call:
    input, weight, bias, residual = op.padded_operands(4)
    options = {"weight": weight, "bias": bias, "residual_input_tensor": residual, **op.take("epsilon", "activation")}
    return call("experimental.dit_rms_norm_unary_fused", input, **options, **_options(op))


def distributed_rms_norm(op: OpView) -> Call:
    input, weight, residual, stats, semaphore = op.padded_operands(5)
    if not stats:
        raise Unbound("it lacks the buffer for its statistics, which the compiler adds in a later pass")
    shard = op.type_of(op.operands[0]).shard
    global_semaphore: Expression = semaphore
    if semaphore is None and shard:
        # Older releases leave the semaphore to the runtime.
        global_semaphore = call("create_global_semaphore", DEVICE, tensors.core_range_set(shard.cores), 0)
    program_config = _program_config(op)
    if program_config is None:
        program_config = call("LayerNormDefaultProgramConfig")
    return call(
        "fused_rms_minimal",
        input,
        program_config=program_config,
        mesh_device=DEVICE,
        global_semaphore=global_semaphore,
        **routing(op),
        **op.take("epsilon"),
        compute_kernel_config=op.compute_config,
        residual_input_tensor=residual,
        weight=weight,
        stats=stats,
    )


def _around_all_gather(op: OpView) -> dict[str, Expression]:
    return {"dtype": op.dtype, "program_config": _program_config(op), **_options(op)}


def rms_norm_pre_all_gather(op: OpView) -> Call:
    input, residual = op.padded_operands(2)
    options = {"residual_input_tensor": residual, **op.take("use_2d_core_grid")}
    return call("rms_norm_pre_all_gather", input, **options, **_around_all_gather(op))


def layer_norm_pre_all_gather(op: OpView) -> Call:
    input, residual, reciprocals = op.padded_operands(3)
    options = {"residual_input_tensor": residual, "recip_tensor": reciprocals}
    return call("layer_norm_pre_all_gather", input, **options, **_around_all_gather(op))


def layer_norm_post_all_gather(op: OpView) -> Call:
    input, stats, weight, bias = op.padded_operands(4)
    options = {"weight": weight, "bias": bias, **op.take("epsilon")}
    return call("layer_norm_post_all_gather", input, stats, **options, **_around_all_gather(op))


BINDINGS = MappingProxyType(
    {
        "batch_norm_inference": Binding(partial(batch_norm, training=False)),
        "batch_norm_training": Binding(partial(batch_norm, training=True)),
        "distributed_rms_norm": Binding(distributed_rms_norm),
        "dit_rms_norm_unary_fused": Binding(dit_rms_norm_unary_fused),
        "group_norm": Binding(group_norm),
        "layer_norm": norm("layer_norm"),
        "layer_norm_post_all_gather": Binding(layer_norm_post_all_gather),
        "layer_norm_pre_all_gather": Binding(layer_norm_pre_all_gather),
        "rms_norm": norm("rms_norm"),
        "rms_norm_pre_all_gather": Binding(rms_norm_pre_all_gather),
        "softmax": Binding(softmax),
    }
)
