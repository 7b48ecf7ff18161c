"""The fixed parts of a standalone accuracy script."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict

from ...device.target import DeviceSetup
from ...golden.metrics import compare, describe
from ...model.accuracy import Tolerance
from ...model.text import printable
from ..frame import FRAME_IMPORTS, computing_prelude, device_flags
from ..python_source import indented
from ..simulator_frame import SIMULATOR_IMPORTS
from .library import Library

_IMPORTS = ("import argparse", "import logging", "import safetensors.numpy", "import sys")

_HARNESS = '''
def shaped(values, shape, dtype="float32"):
    """A reference op's result, as its type declares it."""
    values = np.asarray(values).astype(dtype, copy=False)
    return values.reshape(shape) if values.size == np.prod(shape) else np.broadcast_to(values, shape)


def to_numpy(tensor):
    tensor = ttnn.from_device(tensor) if tensor.storage_type() == ttnn.StorageType.DEVICE else tensor
    return np.array((ttnn.to_dtype(tensor, ttnn.float32) if tensor.dtype == ttnn.bfloat16 else tensor).to_numpy())


class Checker:
    def __init__(self, arguments):
        self.tolerance = Tolerance(arguments.pcc, arguments.rel_rms, {atol!r}, {rtol!r})
        self.keep_going = arguments.keep_going
        self.count = self.failures = 0

    def __call__(self, place, tensor, golden, may_tie=False):
        actual = to_numpy(tensor)
        self.count += 1
        if actual.size != golden.size:
            self.fail(place, f"its shape is {{list(actual.shape)}}, not {{list(golden.shape)}}")
            return
        actual = actual.reshape(golden.shape)
        score = compare(actual != 0 if golden.dtype == bool else actual, golden, self.tolerance)
        logging.debug("%s: greatest error %.3g, shape %s", place, score.max_error, list(golden.shape))
        if score.passed:
            logging.info("%s: %s", place, describe(score))
        elif may_tie:
            logging.warning("%s: %s; these are indices, and may differ at ties", place, score.remark)
        else:
            self.fail(place, f"{{describe(score)}} ({{score.remark}})")

    def fail(self, place, reason):
        logging.error("%s: %s", place, reason)
        self.failures += 1
        has_failed[0] = 1
        if not self.keep_going:
            sys.exit(1)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=pathlib.Path, default=pathlib.Path(__file__).with_name({data!a}))
    parser.add_argument("--pcc", type=float, default={pcc!r})
    parser.add_argument("--rel-rms", type=float, default={rel_rms!r})
    parser.add_argument("--keep-going", action="store_true", help="do not stop at the first value that fails")
    parser.add_argument("--log-level", type=str.upper, choices=("DEBUG", "INFO", "WARNING", "ERROR"), default="INFO")
    parser.add_argument("--save-reference", metavar="FILE", help="write the reference's outputs as safetensors")
{device_flags}
    arguments = parser.parse_args()
    try:
        return arguments, safetensors.numpy.load_file(arguments.data)
    except (OSError, safetensors.SafetensorError) as error:
        cause = error if arguments.data.exists() else "it is missing; keep it beside this script, or give --data FILE"
        parser.exit(2, f"cannot read the data file {{arguments.data}}: {{cause}}\\n")
'''

_ARGUMENTS = """
arguments, data = parse_arguments()
logging.basicConfig(level=arguments.log_level, format="%(levelname)s %(message)s")
np.seterr(all="ignore")
"""

_ENDING = """

check, outputs, device = Checker(arguments), {{}}, open_device()
try:
    for function in [{functions}]:
        outputs.update(function(device, data, check))
finally:
    ttnn.close_mesh_device(device)
if arguments.save_reference:
    contiguous = {{name: np.array(values, order="C") for name, values in outputs.items()}}
    safetensors.numpy.save_file(contiguous, arguments.save_reference)
logging.info("%d of %d values pass", check.count - check.failures, check.count)
sys.exit(1 if check.failures else 0)
"""


def add_metrics(library: Library) -> None:
    """Copies in what the script's checker calls."""
    for metric in (compare, describe):
        library.name(metric)


def imports(library: Library) -> set[str]:
    return {*FRAME_IMPORTS, *SIMULATOR_IMPORTS, *_IMPORTS, *library.imports}


def check_statement(place: str, actual: str, golden: str, *, may_tie: bool) -> str:
    """Compares a TT-NN tensor with an array. Both are given as source."""
    arguments = [ascii(printable(place)), actual, golden]
    if may_tie:
        arguments.append("may_tie=True")
    return f"check({', '.join(arguments)})"


def after_functions(
    functions: Sequence[str], *, library: Library, data_file: str, tolerance: Tolerance, setup: DeviceSetup
) -> str:
    """All that follows the script's own functions: what they call, and the code that runs them."""
    parts = [
        _HARNESS.format(data=data_file, device_flags="\n".join(indented(device_flags(setup))), **asdict(tolerance)),
        "",
        "\n\n\n".join(library.definitions),
        "",
        _ARGUMENTS,
        computing_prelude(setup),
    ]
    ending = _ENDING.format(functions=", ".join(functions))
    return "\n".join(parts) + ending
