"""What every standalone script begins with: where to run, and how to open the device."""

from __future__ import annotations

import textwrap

from ..device.environment import LINKED_FOLDERS, MOCK_DESCRIPTOR_VARIABLE, QUIET, DeviceKind
from ..device.null_compiler import COMPILER_PATH, null_compiler_source
from ..device.opening import opening_calls
from ..device.target import DeviceSetup
from .python_source import SourcePrinter

FRAME_IMPORTS = ("atexit", "glob", "importlib.util", "os", "pathlib", "shutil", "tempfile")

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


def device_prelude(setup: DeviceSetup) -> str:
    """Source that needs `FRAME_IMPORTS`, imports `ttnn`, and defines `open_device()`.

    A script of a mock run sets that mock up by itself on a machine with no card and no simulator.
    """
    source = SourcePrinter()
    *preparations, opening = (source(call) for call in opening_calls(setup))
    body = "\n".join(f"    {line}" for line in (*source.take_definitions(), *preparations, f"return {opening}"))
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
        quiet=textwrap.indent("\n".join(f'{name}="{value}",' for name, value in QUIET.items()), " " * 8),
    )


def _literal(text: str, width: int = 80) -> str:
    return "\n".join(f"        {text[start : start + width]!a}" for start in range(0, len(text) or 1, width))
