"""The keys of the file for tt-xla, which matches them against a model's parameters with `fnmatch`."""

from fnmatch import fnmatch

import pytest

from ttnn_validate.formats.names import override_key


@pytest.mark.parametrize(
    ("in_the_graph", "parameter", "another"),
    [
        ("fc1.weight", "fc1.weight", "fc10.weight"),
        ("layers.0.v_proj.parametrizations.weight.original", "layers.0.v_proj.weight", "layers.0.v_proj.bias"),
        ("l__self___block_mlp_down_proj_weight", "block.mlp.down_proj.weight", "block.mlp.up_proj.weight"),
        ("getattr_l__self___layer___1___fc_weight", "layer.1.fc.weight", "layer.11.fc.weight"),
        ("l__self___layers__modules__0___up_weight", "layers.0.up.weight", "layers.10.up.weight"),
        ("p[1]", "p[1]", "p1"),
        ("default", "default", "weight"),
    ],
)
def test_a_key_matches_its_parameter_alone(in_the_graph, parameter, another):
    key = override_key(in_the_graph)

    assert fnmatch(parameter, key)
    assert not fnmatch(another, key)
    assert key != "default"
