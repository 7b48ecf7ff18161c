"""Ops that move values between chips, on parts that can be followed by eye."""

import numpy as np
import pytest

from support.mesh import on_chips
from ttnn_validate.host.exact import NotComputable

PARTS = np.arange(8).reshape(2, 2, 2)
"""The chips of a 2x2 mesh hold [0, 1], [2, 3], [4, 5] and [6, 7]."""
GROUPS = "replica_groups = dense<[[2, 0], [1, 3]]> : tensor<2x2xi64>"
MAPPER = "mapper_config = #ttnn.mesh_mapper_config<placements = [{}], mesh_shape_override = [{}]>"
COMPOSER = "composer_config = #ttnn.mesh_composer_config<dims = [{}], mesh_shape_override = [{}]>"


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        (f"ttir.collective_broadcast(x) {{{GROUPS}}} : 2xi32", [[4, 5], [2, 3], [4, 5], [2, 3]]),
        (
            f"ttir.all_to_all(x) {{split_dim = 0, concat_dim = 0, split_count = 2, {GROUPS}}} : 2xi32",
            [[5, 1], [2, 6], [4, 0], [3, 7]],
        ),
        (f"ttnn.aggregate_tensor(x) {{{COMPOSER.format(0, 4)}}} : 8xi32", [range(8)] * 4),
        (f"ttnn.aggregate_tensor(x) {{{COMPOSER.format('0, 0', '2, 1')}}} : 4xi32", [[0, 1, 4, 5]] * 4),
    ],
)
def test_example(op, expected):
    (result,) = on_chips((2, 2), {"x": PARTS}, f"y = {op}")
    np.testing.assert_array_equal(result.reshape(4, -1), expected)


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("ttnn.mesh_partition(x) {dim = 1} : 4x1xi32", [[0, 4, 8, 12], [1, 5, 9, 13], [2, 6, 10, 14], [3, 7, 11, 15]]),
        (f"ttnn.distribute_tensor(x) {{{MAPPER.format('<shard, 0>', 4)}}} : 1x4xi32", np.arange(16).reshape(4, 4)),
        (
            f"ttnn.distribute_tensor(x) {{{MAPPER.format('<shard, 0>, <shard, 1>', '2, 2')}}} : 2x2xi32",
            [[0, 1, 4, 5], [2, 3, 6, 7], [8, 9, 12, 13], [10, 11, 14, 15]],
        ),
    ],
)
def test_a_split_follows_the_shape_that_it_gives_the_mesh(op, expected):
    (result,) = on_chips((1, 4), {"x": np.arange(16).reshape(1, 1, 4, 4)}, f"y = {op}")
    np.testing.assert_array_equal(result.reshape(4, -1), expected)


def test_a_split_over_more_chips_than_there_are_is_not_guessed():
    with pytest.raises(NotComputable, match="needs 8 chips"):
        on_chips((2, 2), {"x": PARTS}, f"y = ttnn.distribute_tensor(x) {{{MAPPER.format('<shard, 0>', 8)}}} : 1xi32")


@pytest.mark.parametrize("ends", ["sender_coord = {}, receiver_coord = {}", "send_coord = {}, receive_coord = {}"])
def test_point_to_point_writes_one_chip_of_its_output_in_place(ends):
    send = f"y = ttnn.point_to_point(x, out) {{{ends.format([1, 0], [0, 1])}}} : 2xi32"
    result, out = on_chips((2, 2), {"x": PARTS, "out": -PARTS}, send, returns=["y", "out"])
    assert result.reshape(4, 2).tolist() == out.reshape(4, 2).tolist() == [[0, -1], [4, 5], [-4, -5], [-6, -7]]


def test_point_to_point_without_an_output_fills_only_the_receiver():
    send = "y = ttnn.point_to_point(x) {sender_coord = [1, 0], receiver_coord = [0, 1]} : 2xf32"
    (result,) = on_chips((2, 2), {"x": PARTS + 10.0}, send)
    assert (result >= 10).all(-1).tolist() == [[False, True], [False, False]]
    assert result[0, 1].tolist() == [14, 15]
