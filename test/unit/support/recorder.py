"""Records what the installed ttnn wheel says when it refuses something.

Run `python -m support.recorder` in `test/unit` with the oldest supported wheel, and again with the newest. Each run
writes one file into `device/recorded`.
"""

import json
import subprocess
import sys
from importlib.metadata import version

from support.builder import Builder, dram, i32s, l1, per_core
from support.faults import FAULTS, one_op
from support.places import ROOT
from ttnn_validate import Validator
from ttnn_validate.device.environment import DeviceKind, make_scratch, prepare, remove_scratch

RECORDED = ROOT / "test/unit/device/recorded"

# For these the runtime speaks, and TT-NN does not.
_FOUND_BY_THE_RUNTIME = ("crash", "host_operand", "result_mismatch", "use_after_free")
_LONG_ROW = 1 << 20

# The runtime stops such calls before TT-NN sees them, or no graph leads to them.
_DIRECT_CALLS = """
import json, os, sys
import ttnn
from ttnn_validate.device.environment import DeviceKind
from ttnn_validate.device.live.session import Session
from ttnn_validate.device.target import DeviceOptions, choose_target
from ttnn_validate.model.program import Program

device = Session(choose_target(Program(()), DeviceKind.MOCK, DeviceOptions()).setup).device
tile = dict(shape=[32, 32], dtype=ttnn.bfloat16, layout=ttnn.TILE_LAYOUT)
sound = ttnn.zeros(**tile, device=device)
freed = ttnn.zeros(**tile, device=device)
ttnn.deallocate(freed)
calls = {
    "freed_operand": lambda: ttnn.add(sound, freed),
    "host_operand": lambda: ttnn.add(sound, ttnn.zeros(**tile)),
    "no_such_axis": lambda: ttnn.Shape([32, 32])[5],
    "host_memory": lambda: ttnn.zeros([1 << 30, 1 << 30], dtype=ttnn.bfloat16),
}
raised = {}
for name, call in calls.items():
    try:
        call()
    except Exception as error:
        raised[name] = str(error)
with open(sys.argv[1], "w") as file:
    json.dump(raised, file)
os._exit(0)
"""


def _unsliceable_convolution():
    g = Builder()
    slicing = "#ttnn.conv2d_slice_config<dram_height, 0>"
    return g.returning(g.conv2d(g.device(), (31, 2048), (512, 512), kernel=31, conv2d_slice_config=slicing))


def _pad_of_a_long_row():
    source = dram(1, 1, 2, _LONG_ROW, tiled=False)
    result = dram(1, 1, 2, _LONG_ROW + 64, tiled=False)
    padding = i32s(0, 0, 0, 0, 0, 0, 32, 32)
    return one_op("pad", [source], result, padding=padding, use_multicore="true", value="0.0 : f32")


def _slice_of_a_long_row():
    source = dram(4, _LONG_ROW, tiled=False)
    result = dram(2, _LONG_ROW - 3, tiled=False)
    bounds = {"begins": "[0 : i32, 3 : i32]", "ends": f"[2 : i32, {_LONG_ROW} : i32]", "step": "[1 : i32, 1 : i32]"}
    return one_op("slice_static", [source], result, **bounds)


def _in_a_crowded_l1(name, operand, taken_kib, **settings):
    g = Builder()
    held = g.argument(l1(*per_core(taken_kib)))
    return g.returning(g.op(name, g.argument(operand), **settings), held)


def graphs():
    """By name, graphs whose first finding is in TT-NN's words."""
    found = {fault.name: fault.text for fault in FAULTS if fault.kind not in _FOUND_BY_THE_RUNTIME}
    found["unsliceable"] = _unsliceable_convolution()
    found["long_pad"] = _pad_of_a_long_row()
    found["long_slice"] = _slice_of_a_long_row()
    found["crowded_layer_norm"] = _in_a_crowded_l1(
        "layer_norm", dram(64, 8192), taken_kib=1280, epsilon="1.0e-05 : f32", operandSegmentSizes=i32s(1, 0, 0)
    )
    found["crowded_tilize"] = _in_a_crowded_l1(
        "to_layout", dram(50, 8190, tiled=False), taken_kib=1296, to=dram(50, 8190)
    )
    return found


def record_messages(check):
    """For each graph, the message of its first finding. `check` validates one graph."""
    return {name: check(text, fix_budget=0, cache=False).findings[0].message for name, text in graphs().items()}


def record_exceptions():
    """For each direct call, its exception as TT-NN raised it. A backtrace is cut short, since it names local files."""
    scratch = make_scratch()
    try:
        output = scratch / "raised.json"
        command = [sys.executable, "-c", _DIRECT_CALLS, output]
        environment = prepare(DeviceKind.MOCK, scratch)
        del environment["TT_METAL_DISABLE_BACKTRACE"]
        subprocess.run(command, env=environment, cwd=scratch, check=True, capture_output=True)
        raised = json.loads(output.read_text())
    finally:
        remove_scratch(scratch)
    return {name: _without_frames(text) for name, text in raised.items()}


def _without_frames(text):
    words, heading, _ = text.partition("\nbacktrace:\n")
    return f"{words}{heading} --- ..." if heading else text


def main():
    with Validator() as validator:
        recording = {"messages": record_messages(validator.validate), "exceptions": record_exceptions()}
    (RECORDED / f"ttnn-{version('ttnn')}.json").write_text(json.dumps(recording, indent=2) + "\n")


if __name__ == "__main__":
    main()
