"""Has the real TT-NN write `.tensorbin` files, on a mock N300."""

import json
import subprocess
import sys

from ttnn_validate.device.environment import DeviceKind, make_scratch, prepare, remove_scratch

_SCRIPT = """
import json, os, sys
import ttnn
from ttnn_validate.device.environment import DeviceKind
from ttnn_validate.device.live.session import Session
from ttnn_validate.device.target import DeviceOptions, choose_target
from ttnn_validate.ir.builder import ProgramBuilder

program = ProgramBuilder().finish()
Session(choose_target(program, DeviceKind.MOCK, DeviceOptions(board="n300")).setup)
for path, (values, shape, dtype, tiled, spread) in json.load(sys.stdin).items():
    layout = ttnn.TILE_LAYOUT if tiled else ttnn.ROW_MAJOR_LAYOUT
    tensor = ttnn.Tensor(values, shape, getattr(ttnn, dtype), layout)
    if spread:
        halves = [tensor, tensor if spread == "replicated" else ttnn.Tensor(values[::-1], shape, tensor.dtype, layout)]
        tensor = ttnn.from_host_shards(halves, ttnn.MeshShape(1, 2))
    ttnn.dump_tensor(path, tensor, mode=ttnn.DumpTensorMode.LOCAL)
os._exit(0)
"""


def dump(array, dtype="float32", tiled=False, spread=None):
    """`spread` is `replicated` or `sharded`, for a tensor on two chips."""
    return array.ravel().tolist(), array.shape, dtype, tiled, spread


def write_dumps(dumps):
    """`dumps` has what `dump` gives, by the path to write."""
    scratch = make_scratch()
    try:
        request = json.dumps({str(path): each for path, each in dumps.items()})
        environment = prepare(DeviceKind.MOCK, scratch)
        command = [sys.executable, "-c", _SCRIPT]
        done = subprocess.run(command, input=request, env=environment, cwd=scratch, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    finally:
        remove_scratch(scratch)
