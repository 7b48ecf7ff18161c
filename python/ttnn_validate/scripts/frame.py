"""What every standalone script begins with: where to run, and how to open the device."""

from __future__ import annotations

from ..device.environment import MOCK_DESCRIPTOR_VARIABLE, QUIET, DeviceKind
from ..device.null_compiler import COMPILER_PATH, null_compiler_source
from ..device.opening import opening_calls
from ..device.target import DeviceSetup
from ..device.wheel import LINKED_FOLDERS
from .python_source import SourcePrinter, indented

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
    os.environ["{descriptor_variable}"] = str(root / "cluster.yaml")
    for name in ("TT_METAL_RUNTIME_ROOT", "TT_METAL_CACHE", "TT_METAL_LOGS_PATH", "TMPDIR", "HOME"):
        os.environ[name] = str(root)
    os.environ.update(
{quiet}
    )


if not (glob.glob("/dev/tenstorrent/*") or {{"TT_METAL_SIMULATOR", "{descriptor_variable}"}} & set(os.environ)):
    use_mock_device()
'''


def opening_lines(needs: str) -> list[str]:
    """A script's first lines."""
    # Python obeys "coding:" in a comment on the first two lines, so no text of the user's stands there.
    return ["#!/usr/bin/env python3", f'"""Written by ttnn-validate. Needs only {needs}."""', ""]


def device_prelude(setup: DeviceSetup) -> str:
    """Source that needs `FRAME_IMPORTS`, imports `ttnn`, and defines `open_device()`.

    A script of a mock run sets that mock up by itself on a machine with no card and no simulator.
    """
    source = SourcePrinter()
    *preparations, opening = (source(call) for call in opening_calls(setup))
    statements = [*source.take_definitions(), *preparations, f"return {opening}"]
    body = "\n".join(indented(statements))
    quiet = 'os.environ.setdefault("OMPI_MCA_btl", "self")  # Or the bundled MPI listens on every interface.\n'
    mock = _mock_setup(setup) if setup.kind is DeviceKind.MOCK else ""
    return f"{quiet}\n{mock}\nimport ttnn  # noqa: E402\n\n\ndef open_device():\n{body}\n"


def _mock_setup(setup: DeviceSetup) -> str:
    return _MOCK.format(
        compiler_path=COMPILER_PATH,
        compiler=_literal(null_compiler_source()),
        descriptor=_literal(setup.descriptor or ""),
        folders=LINKED_FOLDERS,
        descriptor_variable=MOCK_DESCRIPTOR_VARIABLE,
        quiet="\n".join(f'{_ARGUMENT_INDENT}{name}="{value}",' for name, value in QUIET.items()),
    )


def _literal(text: str) -> str:
    """A long string as literals on several lines."""
    pieces = [text[start : start + _LITERAL_WIDTH] for start in range(0, len(text), _LITERAL_WIDTH)]
    return "\n".join(f"{_ARGUMENT_INDENT}{piece!a}" for piece in pieces or [""])
