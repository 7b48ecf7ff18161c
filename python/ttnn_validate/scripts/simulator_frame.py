"""The part of a standalone script that finds a simulator, with nothing but the standard library.

It finds what `device.simulator` finds, and shares the folders of `device.kernel_cache`. A test holds them together.
"""

from __future__ import annotations

from collections.abc import Mapping

from ..device import simulator
from ..device.boards import Grid, usual_grid
from ..device.builds import LIBRARIES
from ..device.environment import MOCK_DESCRIPTOR_VARIABLE, NEVER_ON_A_SIMULATOR, QUIET
from ..device.target import DeviceSetup
from ..device.wheel import LINKED_FOLDERS
from ..model.chips import CHIP_NAMES, WORMHOLE

_MODULES = "argparse contextlib ctypes fcntl hashlib logging mmap re signal sys warnings"
SIMULATOR_IMPORTS = tuple(f"import {module}" for module in _MODULES.split())

_SIMULATOR = '''
SIMULATED_CHIPS = {{  # The library, its descriptor in the wheel, and the last core of the grid.
{chips}
}}
WHEEL = pathlib.Path(importlib.util.find_spec("ttnn").origin).parent.resolve()
has_failed, ended_in_order = mmap.mmap(-1, 1), mmap.mmap(-1, 1)  # The simulator's process sets these.


def users_folder(variable, default):
    root = os.environ.get(variable, "")
    return pathlib.Path(root if os.path.isabs(root) else os.path.expanduser(default), "ttnn-validate")


def find_simulator(chip):
    """The chip, its library and the kernel compiler, or None. What the environment names comes first."""
    installed = users_folder("XDG_DATA_HOME", "~/.local/share") / "simulator"
    libraries = {{name: installed / parts[0] for name, parts in SIMULATED_CHIPS.items()}}
    if os.environ.get("{variable}"):
        named = pathlib.Path(os.environ["{variable}"]).absolute()
        libraries[chip_of(named)] = named
        chip = chip or chip_of(named)
    chip = chip or "{chip}"
    compilers = [*named_sfpis(), installed / "sfpi", WHEEL / "{sfpi_in_a_root}", pathlib.Path("{system_sfpi}")]
    sfpi = next((folder for folder in compilers if os.access(folder / "{compiler}", os.X_OK)), None)
    return (chip, libraries[chip], sfpi) if sfpi and os.path.exists(libraries[chip]) else None


def named_sfpis():
    roots = [os.environ.get(name) for name in {root_variables}]
    return [pathlib.Path(root, "{sfpi_in_a_root}").absolute() for root in roots if root]


def descriptor_beside(library):
    return (library if library.is_dir() else library.parent) / "{descriptor}"


def chip_of(library):
    descriptor = descriptor_beside(library)
    described = descriptor.read_text(errors="replace").lower() if descriptor.exists() else ""
    by_descriptor = [chip for chip in SIMULATED_CHIPS if re.search(rf"(?m)^arch_name:\\s*{{chip}}", described)]
    by_name = [chip for chip, parts in SIMULATED_CHIPS.items() if parts[0] == library.name]
    return [*by_descriptor, *by_name, "{chip}"][0]


def toolchain_folder(sfpi, scratch):
    """Holds a runtime root and the kernels that were compiled in it, from run to run if that can be done."""
    libraries = [file for pattern in {libraries} for file in WHEEL.glob(pattern)]
    files = (*sorted([WHEEL / "__init__.py", *libraries]), sfpi / "{compiler}")
    stamps = "".join(f"{{file}} {{file.stat().st_size}} {{file.stat().st_mtime_ns}}" for file in files)
    cache = users_folder("XDG_CACHE_HOME", "~/.cache") / "kernels"
    # TT-NN puts this path into commands without quotes.
    if re.fullmatch(r"/[\\w/.+-]+", str(cache), re.ASCII):
        with contextlib.suppress(OSError):
            cache.mkdir(parents=True, exist_ok=True, mode=0o700)
            fcntl.flock(os.open(cache / "in-use", os.O_RDWR | os.O_CREAT, 0o666), fcntl.LOCK_SH)
            return with_runtime_root(cache / hashlib.sha256(os.fsencode(stamps)).hexdigest()[:16], sfpi)
    return with_runtime_root(scratch / "toolchain", sfpi)


def with_runtime_root(folder, sfpi):
    (folder / "built").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        root = pathlib.Path(staging, "root")
        (root / "runtime").mkdir(parents=True)
        (root / "{sfpi_in_a_root}").symlink_to(sfpi)
        for linked in {folders}:
            (root / linked).symlink_to(WHEEL / linked)
        with contextlib.suppress(OSError):  # It is there already.
            root.rename(folder / "root")
    return folder


def use_simulator(chip, library, sfpi):
    logging.info("running on the simulator of %s, %s", chip.title(), library)
    scratch = pathlib.Path(tempfile.mkdtemp(prefix="ttnn-simulator-"))
    continue_in_child(chip, scratch)
    _, descriptor, last_core = SIMULATED_CHIPS[chip]
    if not descriptor_beside(library).exists():
        shutil.copy(WHEEL / descriptor, scratch / "{descriptor}")
        library = shutil.copy(library, scratch)
    toolchain = toolchain_folder(sfpi.resolve(), scratch)
    root = sfpi.parents[1] if sfpi in named_sfpis() else toolchain / "root"
    os.environ.update({variable}=str(library), TT_METAL_RUNTIME_ROOT=str(root), TMPDIR=str(scratch))
    defaults = dict(
{settings}
        TT_METAL_CORE_GRID_OVERRIDE_TODEPRECATE=last_core,
        TT_METAL_CACHE=str(toolchain / "built"),
        TT_METAL_LOGS_PATH=str(scratch),
        HOME=str(scratch),
    )
    os.environ.update({{**defaults, **os.environ}})
    for name in {unwanted}:
        os.environ.pop(name, None)  # With it, kernels would compute nothing, or a socket would be opened.


def continue_in_child(chip, scratch):
    """ttsim ends its process with the status of a failure, 1. This process stays behind to tell the two apart."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of NumPy's idle threads.
        child = os.fork()
    if not child:
        ctypes.CDLL(None).prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG: it ends with its parent.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        atexit.register(ended_in_order.write_byte, 1)
        return
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: os.kill(child, received))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    shutil.rmtree(scratch, ignore_errors=True)
    if status < 0:
        logging.error("the run was ended by a signal: %s", signal.strsignal(-status))
        status = 128 - status
    elif status == 1 and not ended_in_order[0]:
        other = next(name for name in SIMULATED_CHIPS if name != chip)
        logging.error("the simulator of %s refuses to go on. That is its limit, and no mismatch.", chip.title())
        logging.error("Try the other chip's simulator with --chip %s, or a card.", other)
        status = 1 if has_failed[0] else 3
    sys.exit(status)


def use_card_or_simulator(chip, required):
    """Whether this machine has either. With a chip, only its simulator will do."""
    os.environ.pop("{mock_variable}", None)
    if not chip and glob.glob("/dev/tenstorrent/[0-9]*"):
        os.environ.pop("{variable}", None)
        logging.info("running on the card")
        return True
    named = os.environ.get("{variable}")
    if named and not os.path.exists(named):
        logging.error("{variable} names %s, which does not exist", named)
        sys.exit(2)
    found = find_simulator(chip)
    if found:
        use_simulator(*found)
    elif required or chip or named:
        logging.error("this needs a card, or the simulator of %s with sfpi", (chip or "{chip}").title())
        logging.error("Run `{install}`, or point {variable} at yours.")
        sys.exit(2)
    return bool(found)
'''

CHIP_FLAG = (
    f'add_argument("--chip", type=str.lower, choices={tuple(map(str.lower, CHIP_NAMES.values()))}, '
    'help="use its simulator")'
)
"""The call that gives a script's parser the flag whose value `use_card_or_simulator` takes."""


def simulator_source(setup: DeviceSetup) -> str:
    """Needs `SIMULATOR_IMPORTS` too, and defines `use_card_or_simulator` and `has_failed`."""
    return _SIMULATOR.format(
        chips="\n".join(_chip_row(arch, setup.grid) for arch in CHIP_NAMES),
        chip=CHIP_NAMES.get(setup.arch, CHIP_NAMES[WORMHOLE]).lower(),
        variable=simulator.SIMULATOR_VARIABLE,
        mock_variable=MOCK_DESCRIPTOR_VARIABLE,
        root_variables=simulator.ROOT_VARIABLES,
        sfpi_in_a_root=simulator.SFPI_IN_A_ROOT,
        system_sfpi=simulator.SYSTEM_SFPI,
        compiler=simulator.COMPILER_IN_SFPI,
        descriptor=simulator.SOC_DESCRIPTOR,
        install=simulator.INSTALL_COMMAND,
        unwanted=NEVER_ON_A_SIMULATOR,
        libraries=LIBRARIES,
        folders=LINKED_FOLDERS,
        settings=keyword_lines({**simulator.SETTINGS, **QUIET}),
    )


def keyword_lines(variables: Mapping[str, str]) -> str:
    """Environment variables as the arguments of a call in a function's body."""
    return "\n".join(f'        {name}="{value}",' for name, value in variables.items())


def _chip_row(arch: str, grid: Grid | None) -> str:
    rows, columns = simulator.simulated_grid(arch, grid or usual_grid(arch))
    parts = (simulator.LIBRARY_NAMES[arch], simulator.WHEELS_SOC_DESCRIPTORS[arch], f"{columns - 1},{rows - 1}")
    return f"    {CHIP_NAMES[arch].lower()!r}: {parts},"
