"""The bugs of tt-mlir that the manual lists are found in their examples."""

from pathlib import Path

import numpy as np
import pytest

from support.numbers import normal
from ttnn_validate import validate

EXAMPLES = Path(__file__).parents[3] / "examples" / "compiler-bugs"
BLAMED = {
    "decode_mask": "ttnn.scaled_dot_product_attention_decode",
    "pool_padding": "ttnn.max_pool2d",
    "remainder": "ttnn.remainder",
    "router": "ttnn.slice_static",
    "sort_tail": "ttnn.topk",
}


def test_every_example_is_tested():
    assert {path.name.removesuffix("_ttir.mlir") for path in EXAMPLES.glob("*_ttir.mlir")} == BLAMED.keys()


@pytest.mark.parametrize("name", BLAMED)
def test_the_bug_is_found(name):
    report = validate(EXAMPLES / f"{name}.mlir", reference=EXAMPLES / f"{name}_ttir.mlir")
    assert report.verdict == "fail"
    assert [(blame.place.op, blame.cause) for blame in report.accuracy.blames] == [(BLAMED[name], "lowering")]


ALLOWED = np.arange(32 * 32).reshape(1, 32, 1, 32) % 3 == 0


@pytest.mark.parametrize(
    ("name", "inputs"),
    [
        ("decode_mask", {"arg3": np.where(ALLOWED, 0, -np.inf)}),
        ("pool_padding", {"arg0": np.abs(normal(1, 4, 4, 32))}),
        ("remainder", {"arg0": np.abs(normal(32, 32))}),
    ],
)
def test_the_inputs_that_the_manual_names_hide_it(name, inputs):
    report = validate(EXAMPLES / f"{name}.mlir", reference=EXAMPLES / f"{name}_ttir.mlir", inputs=inputs)
    assert report.verdict == "pass"
