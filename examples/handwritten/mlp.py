"""A two-layer perceptron in TT-NN. Check it with `ttnn-validate --python mlp.py`, and break it with `-- --l1`."""

import argparse

import numpy as np
import ttnn


def to_device(array, device):
    return ttnn.Tensor(tensor=array, data_type=ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device)


def to_numpy(tensor):
    return ttnn.to_dtype(ttnn.from_device(tensor), ttnn.float32).to_numpy()


def forward(x, up, down, memory_config):
    hidden = ttnn.matmul(x, up, memory_config=memory_config)
    active = ttnn.relu(hidden, memory_config=memory_config)
    return active @ down


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--l1", action="store_true", help="keep the activations of a large batch in L1")
in_l1 = parser.parse_args().l1

random = np.random.default_rng(0)
shapes = ((32768 if in_l1 else 64, 128), (128, 1024), (1024, 128))
x, up, down = (random.standard_normal(shape, dtype=np.float32) for shape in shapes)

device = ttnn.open_device(device_id=0)
tensors = [to_device(array, device) for array in (x, up, down)]
result = to_numpy(forward(*tensors, ttnn.L1_MEMORY_CONFIG if in_l1 else ttnn.DRAM_MEMORY_CONFIG))
ttnn.close_device(device)

expected = np.maximum(x @ up, 0) @ down
assert np.corrcoef(result.ravel(), expected.ravel())[0, 1] > 0.999
