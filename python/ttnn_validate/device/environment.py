"""The folder and the environment variables of one TT-NN process, so that it is quiet and leaves nothing behind."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from pathlib import Path
from types import MappingProxyType

from ..model.errors import DeviceError
from ..model.types import Spelled
from . import simulator
from .null_compiler import install_null_compiler
from .wheel import link_wheel_into, suits_ttnn, ttnn_version, wheel_folder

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
NEVER_ON_A_SIMULATOR = (
    "TT_METAL_NULL_KERNELS",
    "TT_METAL_KERNELS_EARLY_RETURN",
    "TT_METAL_SIMULATOR_SERVE_OVER_SOCKETS",
)
"""With these its kernels would compute nothing, or it would listen on a socket."""
_FOLDER_IN_MEMORY = "/dev/shm"
_AMPLE_BYTES = 4 << 30


class DeviceKind(Spelled):
    """What a graph runs on. The mock allocates and checks as a device does, and computes nothing."""

    MOCK = "mock"
    SILICON = "silicon"
    SIMULATOR = "simulator"


def make_scratch(*, prefers_memory: bool = False) -> Path:
    """Makes a private folder for one TT-NN process. `TMPDIR` decides where, if it is set."""
    parents = [_default_temporary_folder(), "/tmp", "/var/tmp", _FOLDER_IN_MEMORY]
    if prefers_memory and not os.environ.get("TMPDIR") and _free_bytes(_FOLDER_IN_MEMORY) >= _AMPLE_BYTES:
        parents.insert(0, _FOLDER_IN_MEMORY)
    for parent in parents:
        if _can_hold_scratch(parent):
            return Path(tempfile.mkdtemp(prefix="ttnn-validate-", dir=parent))
    raise DeviceError(
        "no temporary folder can be written to and allows programs to run; point TMPDIR at one whose path has no spaces"
    )


def _free_bytes(folder: str) -> int:
    try:
        return shutil.disk_usage(folder).free
    except OSError:
        return 0


def _can_hold_scratch(parent: str) -> bool:
    """TT-NN runs the compiler from the scratch folder."""
    if not suits_ttnn(parent) or not os.access(parent, os.W_OK):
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

    That process writes a mock's cluster descriptor, or chooses a simulator's chip, before it opens the device.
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
        for name in NEVER_ON_A_SIMULATOR:
            inherited.pop(name, None)
        found = simulator.find_simulator()
        defaults = _prepare_simulator(found, scratch)
        return {**defaults, **inherited, **QUIET, **private, **_runtime_root(found.sfpi, scratch)}
    _require_silicon()
    inherited.pop(simulator.SIMULATOR_VARIABLE, None)
    return {**inherited, **QUIET, **private}


def library_variable(arch: str) -> str:
    """Tells a worker where the simulator of this chip is."""
    return f"TTNN_VALIDATE_TTSIM_{arch.upper()}"


def users_settings() -> dict[str, str]:
    """The variables by which the user configures TT-Metal."""
    return {name: value for name, value in os.environ.items() if name.startswith(_TT_PREFIXES)}


def _prepare_simulator(found: simulator.Simulator, scratch: Path) -> dict[str, str]:
    """Puts each library where it has its descriptor beside it, and returns the variables that name them."""
    variables = dict(simulator.SETTINGS)
    for arch, library in found.libraries.items():
        if not simulator.descriptor_beside(library).exists():
            folder = scratch / arch
            folder.mkdir()
            shutil.copy(wheel_folder() / simulator.WHEELS_SOC_DESCRIPTORS[arch], folder / simulator.SOC_DESCRIPTOR)
            library = Path(shutil.copy(library, folder))
        variables[library_variable(arch)] = str(library)
    return variables


def _runtime_root(sfpi: Path, scratch: Path) -> dict[str, str]:
    """The variables that say where the simulator's kernels come from, and where they are kept."""
    from .kernel_cache import toolchain_folders

    root, built = toolchain_folders(sfpi, scratch)
    if own := simulator.named_sfpi():
        # A tree with its own compiler has its own kernels too.
        root = own.parents[1]
    return {"TT_METAL_RUNTIME_ROOT": str(root), "TT_METAL_CACHE": os.environ.get("TT_METAL_CACHE") or str(built)}


def _require_silicon() -> None:
    if not any(Path("/dev/tenstorrent").glob("[0-9]*")):
        raise DeviceError(
            "there is no Tenstorrent device under /dev/tenstorrent; "
            "to check the graph on a mock device, use graph capture (ttrt run --use-graph-capture)"
        )


def _prepare_mock(scratch: Path) -> dict[str, str]:
    """Makes a runtime root that has the null compiler, and returns the variables that point TT-NN at it."""
    root = scratch / "root"
    install_null_compiler(root)
    link_wheel_into(root)
    return {
        MOCK_DESCRIPTOR_VARIABLE: str(scratch / "cluster.yaml"),
        "TT_METAL_RUNTIME_ROOT": str(root),
        "TT_METAL_CACHE": str(scratch / "kernels"),
        "HOME": str(scratch),
    }
