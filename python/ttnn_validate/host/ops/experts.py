"""Mixtures of experts on a mesh. A tensor here is [mesh rows, mesh columns, ...], and chips are numbered by rows.

Tokens travel only along the cluster axis. A row that no token reaches is zeros here, and undefined on a device.
"""

from __future__ import annotations

from types import MappingProxyType
from typing import Any

import numpy as np

from ..exact import Array, Ints, NotComputable
from ..semantics import collective, in_both, moves
from .movement import as_indices
from .unary import sigmoid, silu

SWIGLU_LIMIT = 7.0
SWIGLU_SLOPE = 1.702


def chip_number(mesh: Ints, chip: Ints) -> int:
    return chip[0] * mesh[1] + chip[1]


def gathered_rows(x: Array, cluster_axis: int) -> Any:
    """On each chip, the rows of all the chips on its line, as [rows, width]."""
    rows = x.reshape(*x.shape[:2], -1, x.shape[-1])
    joined = np.concatenate(np.split(rows, x.shape[cluster_axis], cluster_axis), 2)
    return np.broadcast_to(joined, (*x.shape[:2], *joined.shape[2:]))


def resident_experts(one_hot: Array, chip: Ints) -> Any:
    """The experts that a mapping of [1, 1, experts, chips] puts on a chip, in the order in which it holds them."""
    return np.flatnonzero(one_hot[chip][0, 0, :, chip_number(one_hot.shape[:2], chip)] == 1)


def all_to_all_dispatch(x: Array, choices: Array, mapping: Array, *, shape: Ints, cluster_axis: int) -> Any:
    """Gives each chip the tokens that chose one of its experts, and the choices of all tokens."""
    mesh = x.shape[:2]
    tokens = np.array(gathered_rows(x, cluster_axis))
    all_choices = as_indices(gathered_rows(choices, cluster_axis), mapping.shape[-2])
    for chip in np.ndindex(*mesh):
        arrives = np.isin(all_choices[chip], resident_experts(mapping, chip)).any(-1)
        tokens[chip][~arrives] = 0
    return tokens.reshape(*mesh, *shape), all_choices.reshape(*mesh, *shape[:-1], -1)


def all_to_all_dispatch_metadata(
    x: Array, choices: Array, scores: Array, homes: Array, *buffers: Array | None, cluster_axis: int
) -> Any:
    """The same, with the scores too. `homes` is [chips, experts]: where each chip sends the tokens for each expert."""
    mesh = x.shape[:2]
    tokens = np.array(gathered_rows(x, cluster_axis))
    targets = np.empty(choices.shape, np.int64)
    for chip in np.ndindex(*mesh):
        targets[chip] = homes_known_to(homes, chip)[as_indices(choices[chip], homes.shape[-1])]
    all_targets = gathered_rows(targets, cluster_axis)
    for chip in np.ndindex(*mesh):
        arrives = (all_targets[chip] == chip_number(mesh, chip)).any(-1)
        tokens[chip][~arrives] = 0
    results = (tokens, gathered_rows(choices, cluster_axis), gathered_rows(scores, cluster_axis))
    return tuple(result[:, :, None] for result in results)


def homes_known_to(homes: Array, chip: Ints) -> Any:
    """The number of the chip that holds each expert, from this chip's own row of a mapping of [chips, experts]."""
    return homes[chip].reshape(-1, homes.shape[-1])[chip_number(homes.shape[:2], chip)]


def sent_home(outputs: Array, cluster_axis: int) -> Any:
    """Returns each token's outputs to its own chip. On a chip, `outputs` is [choices, all tokens, width]."""
    mesh = outputs.shape[:2]
    shares = np.split(outputs.sum(cluster_axis, keepdims=True), mesh[cluster_axis], 3)
    return np.concatenate(shares, cluster_axis)


def all_to_all_combine(x: Array, choices: Array, mapping: Array, *, shape: Ints, cluster_axis: int) -> Any:
    """Gives each token, for each of its choices, that expert's row of `x`, which is [experts, ..., width] on a chip."""
    mesh = x.shape[:2]
    rows = x.reshape(*x.shape[:3], -1, x.shape[-1])
    outputs = np.zeros((*mesh, choices.shape[-1], *rows.shape[3:]), x.dtype)
    for chip in np.ndindex(*mesh):
        chosen = as_indices(choices[chip], mapping.shape[-2]).reshape(-1, choices.shape[-1])
        for own, expert in enumerate(counted_experts(resident_experts(mapping, chip), rows.shape[2])):
            tokens, ranks = np.nonzero(chosen == expert)
            outputs[chip][ranks, tokens] = rows[chip][own, tokens]
    return sent_home(outputs, cluster_axis).reshape(*mesh, *shape)


def counted_experts(experts: Array, room: int) -> Any:
    if len(experts) != room:
        raise NotComputable(f"with these inputs its mapping puts {len(experts)} experts on a chip that has {room}")
    return experts


def moe_expert_token_remap(scores: Array, mapping: Array, choices: Array, *, shape: Ints, reduction_size: int) -> Any:
    """Each token's scores for those of this chip's experts that it chose, and which experts each run of tokens uses."""
    mesh = scores.shape[:2]
    kept = []
    used = []
    for chip in np.ndindex(*mesh):
        experts = counted_experts(resident_experts(mapping, chip), shape[-1])
        is_chosen = (choices[chip].reshape(-1, choices.shape[-1], 1) == experts).any(1)
        kept.append(np.where(is_chosen, scores[chip].reshape(-1, scores.shape[-1])[:, experts], 0))
        used.append(np.logical_or.reduceat(is_chosen, np.arange(0, len(is_chosen), reduction_size)))
    return np.reshape(kept, (*mesh, *shape)), np.reshape(used, (*mesh, 1, 1, -1, shape[-1]))


def with_bias_row(weight: Array, bias: Array | None = None) -> Any:
    """Packs weights of [layers, experts, in, out] for the host. As in TT-NN, a bias becomes one more input row."""
    if bias is None:
        return weight
    return np.concatenate([weight, bias.reshape(*weight.shape[:-2], 1, weight.shape[-1])], -2)


def gate_and_up(gate: Array, up: Array, gate_bias: Array | None = None, up_bias: Array | None = None) -> Any:
    return np.concatenate([with_bias_row(gate, gate_bias), with_bias_row(up, up_bias)], -1)


def projected(x: Array, packed: Array, has_bias: bool) -> Any:
    if packed.shape[:-1] != (x.shape[-1] + has_bias,):
        raise NotComputable("its weights were prepared outside the graph, or for other sizes")
    return x @ packed[:-1] + packed[-1] if has_bias else x @ packed


def gated(gate: Array, up: Array, activation: str) -> Any:
    if activation == "silu":
        return silu(gate) * up
    if activation != "swiglu":
        raise NotComputable(f"the activation {activation} has no host semantics")
    # As GPT-OSS has it.
    gate = np.minimum(gate, SWIGLU_LIMIT)
    return gate * sigmoid(SWIGLU_SLOPE * gate) * (np.clip(up, -SWIGLU_LIMIT, SWIGLU_LIMIT) + 1)


def moe_compute(
    x: Array,
    choices: Array,
    scores: Array,
    homes: Array,
    gate_up: Array,
    down: Array,
    buffer: Array | None = None,
    *,
    layer_id: int,
    has_bias: bool,
    cluster_axis: int,
    activation_function: str = "silu",
) -> Any:
    """Runs each chip's experts on the tokens that chose them, and sends the outputs home. It applies no scores."""
    mesh = x.shape[:2]
    if gate_up.ndim != 6 or down.ndim != 6:
        raise NotComputable("its weights were prepared for the chip outside the graph")
    rows = x.reshape(*mesh, -1, x.shape[-1])
    outputs = np.zeros((*mesh, choices.shape[-1], *rows.shape[2:]), np.float32)
    for chip in np.ndindex(*mesh):
        chosen = as_indices(choices[chip], homes.shape[-1]).reshape(-1, choices.shape[-1])
        experts = np.flatnonzero(homes_known_to(homes, chip) == chip_number(mesh, chip))
        for own, expert in enumerate(counted_experts(experts, down.shape[3])):
            tokens, ranks = np.nonzero(chosen == expert)
            gate, up = np.split(projected(rows[chip][tokens], gate_up[chip][layer_id, own], has_bias), 2, -1)
            hidden = gated(gate, up, activation_function)
            outputs[chip][ranks, tokens] = projected(hidden, down[chip][layer_id, own], has_bias)
    return sent_home(outputs, cluster_axis)


def ttir_moe_compute(*operands: Any, layer_id: int, cluster_axis: int, activation_function: str = "silu") -> Any:
    """It takes the three weights as they are, and then their biases, if there are any."""
    x, choices, scores, homes, gate, up, down, *biases = operands
    gate_bias, up_bias, down_bias = biases or (None, None, None)
    return moe_compute(
        x,
        choices,
        scores,
        homes,
        gate_and_up(gate, up, gate_bias, up_bias),
        with_bias_row(down, down_bias),
        layer_id=layer_id,
        has_bias=bool(biases),
        cluster_axis=cluster_axis,
        activation_function=activation_function,
    )


_SIZES = ("hidden_size", "intermediate_size")
_CORES = ("mux_core_range_set", "output_height_shard_dim")

SEMANTICS = MappingProxyType(
    {
        **in_both(
            {
                "all_to_all_combine": collective(
                    all_to_all_combine, "num_devices", "num_experts_per_tok", "output_shard_dim"
                ),
                "all_to_all_dispatch": collective(all_to_all_dispatch, "num_devices"),
                "all_to_all_dispatch_metadata": collective(all_to_all_dispatch_metadata, "drain_core", "num_devices"),
                "moe_expert_token_remap": collective(moe_expert_token_remap),
            }
        ),
        "ttir.moe_compute": collective(ttir_moe_compute, *_SIZES, *_CORES),
        "ttnn.moe_compute": collective(moe_compute, *_SIZES, *_CORES),
        "ttnn.prepare_moe_compute_w0_w1_weights": moves(gate_and_up, *_SIZES),
        "ttnn.prepare_moe_compute_w2_weights": moves(with_bias_row, *_SIZES),
    }
)
