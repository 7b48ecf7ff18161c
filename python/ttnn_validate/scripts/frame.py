"""What every standalone script begins with: where to run, and how to open the device."""

from __future__ import annotations

from collections.abc import Sequence

from ..device.environment import MOCK_DESCRIPTOR_VARIABLE, QUIET, DeviceKind
from ..device.null_compiler import COMPILER_PATH, null_compiler_source
from ..device.opening import opening_calls
from ..device.simulator import INSTALL_COMMAND, SIMULATOR_VARIABLE
from ..device.target import DeviceSetup
from ..device.wheel import LINKED_FOLDERS
from .python_source import SourcePrinter, indented
from .simulator_frame import CHIP_FLAG, SIMULATOR_IMPORTS, keyword_lines, simulator_source

FRAME_IMPORTS = tuple(
    f"import {module}" for module in ("atexit", "glob", "importlib.util", "os", "pathlib", "shutil", "tempfile")
)

_LITERAL_WIDTH = 80
_ARGUMENT_INDENT = " " * 8

_MOCK = '''
def use_mock_device():
    """Let TT-NN check every op without a chip. Kernels are neither compiled nor run, so values are zeros."""
    root = pathlib.Path(tempfile.mkdtemp(prefix="ttnn-mock-"))
    atexit.register(shutil.rmtree, root, ignore_errors=True)
    compiler = root / "{compiler_path}"
    compiler.parent.mkdir(parents=True)
    compiler.write_text(
{compiler}
    )
    compiler.chmod(0o755)
    (root / "cluster.yaml").write_text(
{descriptor}
    )
    wheel = pathlib.Path(importlib.util.find_spec("ttnn").origin).parent
    for folder in {folders}:
        (root / folder).symlink_to(wheel / folder)
    os.environ.pop("{simulator_variable}", None)
    os.environ["{descriptor_variable}"] = str(root / "cluster.yaml")
    for name in ("TT_METAL_RUNTIME_ROOT", "TT_METAL_CACHE", "TT_METAL_LOGS_PATH", "TMPDIR", "HOME"):
        os.environ[name] = str(root)
    os.environ.update(
{quiet}
    )
'''

_MOCK_UNLESS_TOLD = f"""
if not (glob.glob("/dev/tenstorrent/*") or {{"{SIMULATOR_VARIABLE}", "{MOCK_DESCRIPTOR_VARIABLE}"}} & set(os.environ)):
    use_mock_device()
"""

_MOCK_LAST = f"""
if arguments.mock or not use_card_or_simulator(arguments.chip, required=False):
    use_mock_device()
    logging.warning("this is a mock device: every value that it gives is zero")
    if not arguments.mock:
        logging.warning("For real values without a card, run `{INSTALL_COMMAND}`.")
"""

_NEVER_THE_MOCK = """
use_card_or_simulator(arguments.chip, required=True)
"""

_OWN_ARGUMENTS = f"""
parser = argparse.ArgumentParser(description=__doc__)
parser.{CHIP_FLAG}
arguments = parser.parse_args()
logging.basicConfig(level="INFO", format="%(levelname)s %(message)s")
"""


def opening_lines(needs: str) -> list[str]:
    """A script's first lines."""
    # Python obeys "coding:" in a comment on the first two lines, so no text of the user's stands there.
    return ["#!/usr/bin/env python3", f'"""Written by ttnn-validate. Needs only {needs}."""', ""]


def device_prelude(setup: DeviceSetup) -> str:
    """Source that needs `FRAME_IMPORTS`, imports `ttnn`, and defines `open_device()`.

    A script of a mock run sets that mock up by itself, unless there is a card or the environment names a device.
    One of a simulator's run takes a card or a simulator, and has the flag `--chip`.
    """
    if setup.kind is DeviceKind.MOCK:
        return _prelude(setup, [_mock_setup(setup), _MOCK_UNLESS_TOLD])
    if setup.kind is DeviceKind.SIMULATOR:
        imports = "".join(f"{line}  # noqa: E402\n" for line in SIMULATOR_IMPORTS)
        return _prelude(setup, [imports + simulator_source(setup), _OWN_ARGUMENTS + _NEVER_THE_MOCK])
    return _prelude(setup, [])


def computing_prelude(setup: DeviceSetup) -> str:
    """Like `device_prelude`, for a script that needs values: it takes a card, else a simulator, else its mock if any.

    It also needs `SIMULATOR_IMPORTS`, and `arguments` from a parser that has the `device_flags`.
    """
    if setup.kind is DeviceKind.MOCK:
        return _prelude(setup, [simulator_source(setup), _mock_setup(setup), _MOCK_LAST])
    return _prelude(setup, [simulator_source(setup), _NEVER_THE_MOCK])


def device_flags(setup: DeviceSetup) -> list[str]:
    """Statements that add to `parser`."""
    if setup.kind is not DeviceKind.MOCK:
        return [f"parser.{CHIP_FLAG}"]
    return [
        "devices = parser.add_mutually_exclusive_group()",
        f"devices.{CHIP_FLAG}",
        'devices.add_argument("--mock", action="store_true", help="use a mock device, whose values are all zero")',
    ]


def _prelude(setup: DeviceSetup, choice: Sequence[str]) -> str:
    source = SourcePrinter()
    *preparations, opening = (source(call) for call in opening_calls(setup))
    statements = [*source.take_definitions(), *preparations, f"return {opening}"]
    body = "\n".join(indented(statements))
    quiet = 'os.environ.setdefault("OMPI_MCA_btl", "self")  # Or the bundled MPI listens on every interface.\n'
    return "\n".join([quiet, *choice, f"import ttnn  # noqa: E402\n\n\ndef open_device():\n{body}\n"])


def _mock_setup(setup: DeviceSetup) -> str:
    return _MOCK.format(
        compiler_path=COMPILER_PATH,
        compiler=_literal(null_compiler_source()),
        descriptor=_literal(setup.descriptor or ""),
        folders=LINKED_FOLDERS,
        descriptor_variable=MOCK_DESCRIPTOR_VARIABLE,
        simulator_variable=SIMULATOR_VARIABLE,
        quiet=keyword_lines(QUIET),
    )


def _literal(text: str) -> str:
    """A long string as literals on several lines."""
    pieces = [text[start : start + _LITERAL_WIDTH] for start in range(0, len(text), _LITERAL_WIDTH)]
    return "\n".join(f"{_ARGUMENT_INDENT}{piece!a}" for piece in pieces or [""])
