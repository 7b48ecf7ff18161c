"""The folder and the environment variables of one TT-NN process, so that it is quiet and leaves nothing behind."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import re
import tempfile
from pathlib import Path
from types import MappingProxyType

from ..model.errors import DeviceError
from ..model.types import Spelled
from .null_compiler import install_null_compiler

OLDEST_TTNN = (0, 77)

QUIET = MappingProxyType(
    {
        # The bundled Open MPI would listen on every interface.
        "OMPI_MCA_btl": "self",
        "TT_METAL_INSPECTOR": "0",
        "TT_METAL_INSPECTOR_RPC": "0",
        "TT_METAL_SHM_TRACKING_DISABLED": "1",
        "TT_METAL_DISABLE_BACKTRACE": "1",
        "TT_LOGGER_LEVEL": "off",
        "LOGURU_LEVEL": "ERROR",
        "OPENBLAS_NUM_THREADS": "1",
    }
)
_TT_PREFIXES = ("TT_", "TTNN_", "ARCH_NAME")
MOCK_DESCRIPTOR_VARIABLE = "TT_METAL_MOCK_CLUSTER_DESC_PATH"
LINKED_FOLDERS = ("ttnn", "tt_metal", "runtime/hw")
"""The folders of the wheel that a mock's runtime root links to."""
_SIMULATOR = "TT_METAL_SIMULATOR"


class DeviceKind(Spelled):
    """What a graph runs on. The mock allocates and checks as a device does, and computes nothing."""

    MOCK = "mock"
    SILICON = "silicon"
    SIMULATOR = "simulator"


def ttnn_version() -> str:
    """The installed wheel's version. Raises `DeviceError` if there is none, or it is too old."""
    import importlib.metadata

    try:
        version = importlib.metadata.version("ttnn")
    except importlib.metadata.PackageNotFoundError:
        raise DeviceError("the ttnn wheel is not installed; it needs Linux and CPython 3.12 or 3.10") from None
    major_and_minor = tuple(int(number) for number in re.findall(r"\d+", version)[:2])
    if major_and_minor < OLDEST_TTNN:
        oldest = ".".join(map(str, OLDEST_TTNN))
        raise DeviceError(f"ttnn {version} skips its buffer checks on a mock device; install {oldest} or later")
    return version


def make_scratch() -> Path:
    """Makes a private folder for one TT-NN process."""
    for parent in (_default_temporary_folder(), "/tmp", "/var/tmp", "/dev/shm"):
        if _can_hold_scratch(parent):
            return Path(tempfile.mkdtemp(prefix="ttnn-validate-", dir=parent))
    raise DeviceError(
        "no temporary folder can be written to and allows programs to run; point TMPDIR at one whose path has no spaces"
    )


def _can_hold_scratch(parent: str) -> bool:
    """TT-NN runs the compiler from the scratch folder, and puts its path into commands without quotes."""
    if not re.fullmatch(r"[\w/.+-]+", parent, re.ASCII) or not os.access(parent, os.W_OK):
        return False
    return not os.statvfs(parent).f_flag & os.ST_NOEXEC


def remove_scratch(scratch: Path) -> None:
    """Removes as much of the folder as it can, with one file descriptor.

    `shutil.rmtree` needs one for each level, which a failed start may not have left.
    """
    for parent, folders, files in os.walk(scratch, topdown=False):
        for name in folders + files:
            path = Path(parent, name)
            with contextlib.suppress(OSError):
                if path.is_dir() and not path.is_symlink():
                    path.rmdir()
                else:
                    path.unlink()
    with contextlib.suppress(OSError):
        scratch.rmdir()


def _default_temporary_folder() -> str:
    try:
        return tempfile.gettempdir()
    except FileNotFoundError:
        return ""


def prepare(kind: DeviceKind, scratch: Path) -> dict[str, str]:
    """Set `scratch` up, and return the environment for a process that opens a device of this kind.

    A mock's cluster descriptor is written by that process, before it opens the device.
    """
    ttnn_version()
    private = {
        "TMPDIR": str(scratch),
        "TT_METAL_LOGS_PATH": str(scratch),
        # Importing ttnn segfaults without it.
        "HOME": os.environ.get("HOME", str(scratch)),
    }
    if kind is DeviceKind.MOCK:
        # The user's own TT-Metal settings must not change a verdict, nor null kernels reach their cache.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(_TT_PREFIXES)}
        return {**inherited, **QUIET, **private, **_prepare_mock(scratch)}

    inherited = dict(os.environ)
    inherited.pop(MOCK_DESCRIPTOR_VARIABLE, None)
    if kind is DeviceKind.SIMULATOR:
        if not os.path.exists(inherited.get(_SIMULATOR, "")):
            raise DeviceError(f"there is no simulator: point {_SIMULATOR} at ttsim's libttsim.so")
        inherited.setdefault("TT_METAL_SLOW_DISPATCH_MODE", "1")
    else:
        _require_silicon()
        inherited.pop(_SIMULATOR, None)
    return {**inherited, **QUIET, **private}


def _require_silicon() -> None:
    if not any(Path("/dev/tenstorrent").glob("[0-9]*")):
        raise DeviceError(
            "there is no Tenstorrent device under /dev/tenstorrent; "
            "to check the graph on a mock device, use graph capture (ttrt run --use-graph-capture)"
        )


def _prepare_mock(scratch: Path) -> dict[str, str]:
    """Makes a runtime root that has the null compiler, and returns the variables that point TT-NN at it."""
    spec = importlib.util.find_spec("ttnn")
    if not spec or not spec.origin:
        raise DeviceError("the ttnn wheel is installed, but cannot be imported")
    wheel = Path(spec.origin).parent
    root = scratch / "root"
    install_null_compiler(root)
    for folder in LINKED_FOLDERS:
        (root / folder).symlink_to(wheel / folder)
    return {
        MOCK_DESCRIPTOR_VARIABLE: str(scratch / "cluster.yaml"),
        "TT_METAL_RUNTIME_ROOT": str(root),
        "TT_METAL_CACHE": str(scratch / "kernels"),
        "HOME": str(scratch),
    }
