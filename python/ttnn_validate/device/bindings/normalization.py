"""Softmax and the norms."""

from __future__ import annotations

from dataclasses import replace
from types import MappingProxyType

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
    return call("softmax", *op.operands, op["dimension"], numeric_stable=op.get("numericStable", False), **_options(op))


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


def group_norm(op: OpView) -> Call:
    input, mask, weight, bias = op.padded_operands(4)
    grid = op.convert("core_grid", lambda coord: call("CoreGrid", **dict(zip("xy", coord.args, strict=True))))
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
    # Older releases leave the semaphore to the runtime.
    shard = op.type_of(op.operands[0]).shard
    made = call("create_global_semaphore", DEVICE, tensors.core_range_set(shard.cores), 0) if shard else None
    return call(
        "fused_rms_minimal",
        input,
        program_config=_program_config(op) or call("LayerNormDefaultProgramConfig"),
        mesh_device=DEVICE,
        global_semaphore=semaphore or made,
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
    options = {"residual_input_tensor": residual, "use_2d_core_grid": op.get("use_2d_core_grid", False)}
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
        "batch_norm_inference": Binding(lambda op: batch_norm(op, training=False)),
        "batch_norm_training": Binding(lambda op: batch_norm(op, training=True)),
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
