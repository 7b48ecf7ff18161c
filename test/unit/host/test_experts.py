"""The mixture-of-experts ops, against a loop over each token's choices on one chip."""

import numpy as np
import pytest

from support.mesh import on_chips
from support.numbers import normal
from ttnn_validate.host.exact import NotComputable

# Two chips have three tokens each, and two of the four experts. Every token chooses two experts.
TOKENS = normal(2, 3, 8)
CHOICES = np.array([[[0, 2], [3, 1], [1, 0]], [[2, 3], [1, 2], [3, 0]]])
HOMES = np.array([1, 0, 1, 0])
RESIDENTS = np.array([[1, 3], [0, 2]])
ONE_HOT = (HOMES[:, None] == np.arange(2)).astype(int).reshape(1, 1, 1, 1, 4, 2)
MESHES = pytest.mark.parametrize(("mesh", "axis"), [((1, 2), 1), ((2, 1), 0)])


def test_dispatch_sends_each_token_only_to_the_chips_of_its_experts():
    arguments = {"x": TOKENS.reshape(1, 2, 3, 1, 1, 8), "at": CHOICES.reshape(1, 2, 3, 1, 1, 2), "map": ONE_HOT}
    op = "y, all = ttnn.all_to_all_dispatch(x, at, map) {cluster_axis = 1, num_devices = 2} : 1x6x1x8xf32, 1x6x1x2xi32"
    tokens, choices = on_chips((1, 2), arguments, op)
    for chip, arrives in enumerate([[0, 1, 1, 1, 1, 1], [1, 0, 1, 1, 1, 1]]):
        np.testing.assert_array_equal(tokens[0, chip, 0, :, 0], TOKENS.reshape(6, 8) * np.array(arrives)[:, None])
        np.testing.assert_array_equal(choices[0, chip, 0, :, 0], CHOICES.reshape(6, 2))


@MESHES
@pytest.mark.parametrize("dialect", ["ttir", "ttnn"])
def test_combine_brings_each_experts_output_back_to_its_token(dialect, mesh, axis):
    """Each expert multiplies by its own number plus one."""
    arguments = {
        "x": TOKENS.reshape(*mesh, 3, 1, 1, 8),
        "at": CHOICES.reshape(*mesh, 3, 1, 1, 2),
        "map": ONE_HOT,
        "experts": (RESIDENTS + 1.0).reshape(*mesh, 2, 1, 1, 1),
    }
    (combined,) = on_chips(
        mesh,
        arguments,
        f"sent, all = {dialect}.all_to_all_dispatch(x, at, map) {{cluster_axis = {axis}}} : 1x6x1x8xf32, 1x6x1x2xi32",
        f"made = {dialect}.multiply(sent, experts) : 2x6x1x8xf32",
        f"y = {dialect}.all_to_all_combine(made, all, map) {{cluster_axis = {axis}}} : 2x3x1x8xf32",
    )
    for chip, token, rank in np.ndindex(2, 3, 2):
        expected = TOKENS[chip, token] * (CHOICES[chip, token, rank] + 1)
        np.testing.assert_allclose(combined.reshape(2, 2, 3, 8)[chip, rank, token], expected, rtol=1e-6)


REMAP = "kept, used = ttnn.moe_expert_token_remap(scores, map, at) {reduction_size = 4} : 1x6x1x2xf32, 1x1x2x2xi32"


def test_remap_keeps_the_scores_of_the_chosen_experts_on_each_chip():
    scores = np.arange(1.0, 25).reshape(1, 1, 1, 6, 1, 4)
    choices = np.array([[0, 2], [3, 0], [2, 0], [0, 3], [1, 2], [2, 1]]).reshape(1, 1, 1, 6, 1, 2)
    kept, used = on_chips((1, 2), {"scores": scores, "map": ONE_HOT, "at": choices}, REMAP)
    assert kept[0, 0].reshape(6, 2).tolist() == [[0, 0], [0, 8], [0, 0], [0, 16], [18, 0], [22, 0]]
    assert kept[0, 1].reshape(6, 2).tolist() == [[1, 3], [5, 0], [9, 11], [13, 0], [0, 19], [0, 23]]
    assert used.reshape(2, 2, 2).tolist() == [[[0, 1], [1, 0]], [[1, 1], [0, 1]]]


def test_a_mapping_that_overfills_a_chip_is_not_guessed_at():
    arguments = {"scores": np.ones((1, 1, 1, 6, 1, 4)), "map": ONE_HOT | 1, "at": CHOICES.reshape(1, 1, 1, 6, 1, 2)}
    with pytest.raises(NotComputable, match="puts 4 experts on a chip that has 2"):
        on_chips((1, 2), arguments, REMAP)


WEIGHTS = {"w0": normal(2, 4, 8, 5) * 3, "w1": normal(2, 4, 8, 5, seed=1) * 3, "w2": normal(2, 4, 5, 8)}
BIASES = {"b0": normal(2, 4, 5), "b1": normal(2, 4, 5, seed=1), "b2": normal(2, 4, 8)}


def expert_output(x, expert, activation, has_bias):
    """Of the second layer."""
    w0, w1, w2 = (weight[1, expert] for weight in WEIGHTS.values())
    b0, b1, b2 = (bias[1, expert] * has_bias for bias in BIASES.values())
    gate, up = x @ w0 + b0, x @ w1 + b1
    if activation == "silu":
        return (gate / (1 + np.exp(-gate)) * up) @ w2 + b2
    gate = gate.clip(max=7)
    return (gate / (1 + np.exp(-1.702 * gate)) * (up.clip(-7, 7) + 1)) @ w2 + b2


@MESHES
@pytest.mark.parametrize(("activation", "has_bias"), [("silu", False), ("swiglu", True)])
@pytest.mark.parametrize("dialect", ["ttir", "ttnn"])
def test_the_fused_layer_gives_each_token_its_experts_outputs(dialect, activation, has_bias, mesh, axis):
    arguments = {
        "x": TOKENS.reshape(*mesh, 1, 1, 3, 8),
        "at": CHOICES.reshape(*mesh, 1, 1, 3, 2),
        "scores": normal(*mesh, 1, 1, 3, 2),
        "map": np.tile(HOMES, (1, 1, 2, 1)),
    }
    for name, whole in (WEIGHTS | BIASES).items():
        arguments[name] = whole[:, RESIDENTS].swapaxes(0, 1).reshape(*mesh, 2, 2, *whole.shape[2:])
    b0, b1, b2 = (f", {name}" * has_bias for name in BIASES)
    along = f"cluster_axis = {axis}"
    layer = f'{along}, layer_id = 1, activation_function = "{activation}"'
    types = "1x6x8xf32, 1x6x2xi32, 1x6x2xf32"
    ops = [f"sent, all, gates = {dialect}.all_to_all_dispatch_metadata(x, at, scores, map) {{{along}}} : {types}"]
    if dialect == "ttir":
        ops.append(f"y = ttir.moe_compute(sent, all, gates, map, w0, w1, w2{b0}{b1}{b2}) {{{layer}}} : 2x3x8xf32")
    else:
        layer += f", has_bias = {str(has_bias).lower()}"
        ops.append(f"up = ttnn.prepare_moe_compute_w0_w1_weights(w0, w1{b0}{b1}) : 12x2x2x1x224x128xf32")
        ops.append(f"down = ttnn.prepare_moe_compute_w2_weights(w2{b2}) : 12x2x2x1x448x128xf32")
        ops.append(f"y = ttnn.moe_compute(sent, all, gates, map, up, down) {{{layer}}} : 2x3x8xf32")
    outputs, gates = on_chips(mesh, arguments, *ops, returns=["y", "gates"])
    np.testing.assert_array_equal(gates[-1, -1].ravel(), arguments["scores"].ravel())
    for chip, token, rank in np.ndindex(2, 3, 2):
        expected = expert_output(TOKENS[chip, token], CHOICES[chip, token, rank], activation, has_bias)
        np.testing.assert_allclose(outputs.reshape(2, 2, 3, 8)[chip, rank, token], expected, rtol=1e-4, atol=1e-3)
