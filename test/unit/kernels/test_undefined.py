import numpy as np

from support.numbers import dataflow, module
from ttnn_validate.kernels.undefined import with_undefined_zeroed


def test_only_the_rows_beyond_the_batch_are_zeroed():
    heads = "y = ttnn.nlp_concat_heads_decode(x) {num_heads = 4} : 1x1x32x256xbf16"
    joined, negated = dataflow(module({"x": "1x2x32x64xbf16"}, heads, "z = ttnn.neg(y) : 1x1x32x256xbf16")).nodes[1:]
    junk = np.ones((1, 1, 32, 256), np.float32)
    assert with_undefined_zeroed(joined.op, junk)[0, 0, :, 0].tolist() == [1, 1] + [0] * 30
    assert with_undefined_zeroed(negated.op, junk).all()
