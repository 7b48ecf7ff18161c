"""What the scripts and the inner tests of `test/unit/handwritten` begin with."""

PRELUDE = """
import numpy as np
import ttnn

def up(array, device, dtype=ttnn.bfloat16, layout=ttnn.TILE_LAYOUT):
    return ttnn.to_device(ttnn.Tensor(np.ascontiguousarray(array), dtype, layout=layout), device)

def down(tensor):
    on_host = ttnn.from_device(tensor)
    return (ttnn.to_dtype(on_host, ttnn.float32) if on_host.dtype == ttnn.bfloat16 else on_host).to_numpy()

def small(*shape, seed=0):
    return np.random.default_rng(seed).integers(-4, 5, shape).astype(np.float32)
"""
