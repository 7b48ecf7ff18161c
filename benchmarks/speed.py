"""Whole-process times of tools/ttnn-validate against its floor: the same graph's bare TT-NN calls, from --emit-script.

python benchmarks/speed.py [GRAPH ...] [--cases NAME ...] [--fix GRAPH] [--batch FOLDER] [--scaling GRAPH] [--repeats N]
"""

from __future__ import annotations

import argparse
import os
import random
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from graph_edits import recompiled

from ttnn_validate import Validator
from ttnn_validate.ir.printer import print_program
from ttnn_validate.validation.inputs.graph import load_graph
from ttnn_validate.validation.inputs.sources import Source

ROOT = Path(__file__).parents[1]
TOOL = ROOT / "tools/ttnn-validate"
EXAMPLE = ROOT / "examples/transformer.mlir"

YARDSTICKS = {
    "no-cache": "floor",
    "cold": "floor",
    "unchanged": "floor",
    "recompiled": "floor",
    "warm": "floor",
    "watch": "floor",
    "cold-memory": "cold",
    "cold-html": "cold",
    "recompiled-memory": "recompiled",
}
"""Each case, and the one that it is compared with."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    """The most that the process and its children held together."""


def resident_megabytes(pid: int) -> float:
    try:
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
        children = [
            int(child) for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()
        ]
    except OSError:
        return 0
    # A child that has not yet replaced itself with the kernel compiler only shares its parent's pages.
    return own + sum(size for size in map(resident_megabytes, children) if abs(size - own) > own / 20)


def measure(*command: object, watch_memory: bool = False) -> Cost:
    start, peak = time.perf_counter(), 0.0
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        while watch_memory and process.poll() is None:
            peak = max(peak, resident_megabytes(process.pid))
            time.sleep(0.05)
    if process.returncode not in (0, 1, 3):
        sys.exit(f"{command} ended with status {process.returncode}")
    return Cost(time.perf_counter() - start, peak)


def medians(cases: Mapping[str, Callable[[], float]], repeats: int) -> dict[str, float]:
    """The cases take turns, so that a change in the machine's load falls on all alike."""
    rounds = [{name: case() for name, case in cases.items()} for _ in range(repeats)]
    return {name: statistics.median(seconds[name] for seconds in rounds) for name in cases}


def use_cache(copy_of: Path | None = None) -> None:
    """Makes the cache empty, or what it once was."""
    cache = Path(os.environ["XDG_CACHE_HOME"])
    shutil.rmtree(cache, ignore_errors=True)
    if copy_of:
        shutil.copytree(copy_of, cache)


class Cases:
    """The ways to run one graph. Each gives seconds. A recompile changes another op each time."""

    def __init__(self, graph: Path, scratch: Path) -> None:
        self._graph = graph
        self._text = Source(str(graph)).read().decode()
        self._scratch = Path(tempfile.mkdtemp(dir=scratch))
        self._chance = random.Random(0)
        self._script = self._scratch / "floor.py"
        use_cache(self._cache_after())
        measure(TOOL, graph, "--emit-script", self._script)

    def floor(self) -> float:
        return measure(sys.executable, self._script).seconds

    def no_cache(self) -> float:
        return measure(TOOL, self._graph, "--no-cache").seconds

    def cold(self, *flags: object) -> float:
        use_cache()
        return measure(TOOL, self._graph, *flags).seconds

    def cold_memory(self) -> float:
        return self.cold("--memory")

    def cold_html(self) -> float:
        return self.cold("--html", self._scratch / "report.html")

    def unchanged(self) -> float:
        use_cache(self._cache_after())
        return measure(TOOL, self._graph).seconds

    def recompiled(self, *flags: str) -> float:
        use_cache(self._cache_after(*flags))
        return measure(TOOL, self._write(recompiled(self._text, self._chance)), *flags).seconds

    def recompiled_memory(self) -> float:
        return self.recompiled("--memory")

    def warm(self) -> float:
        use_cache(self._cache_after())
        with Validator() as validator:
            validator.validate(self._write(f"{self._text}\n"))
            changed = self._write(recompiled(self._text, self._chance))
            start = time.perf_counter()
            validator.validate(changed)
            return time.perf_counter() - start

    def watch(self) -> float:
        """From the writing of the file to the end of its report."""
        use_cache(self._cache_after())
        changed = recompiled(self._text, self._chance)
        command = [TOOL, "--watch", self._write(f"{self._text}\n")]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            process.stderr.readline()
            # A compile takes longer than the watcher needs to begin.
            time.sleep(0.5)
            start = time.perf_counter()
            self._write(changed)
            process.stderr.readline()
            seconds = time.perf_counter() - start
            process.send_signal(signal.SIGTERM)
        return seconds

    def _write(self, text: str) -> Path:
        path = self._scratch / "graph.mlir"
        path.write_text(text)
        return path

    def _cache_after(self, *flags: str) -> Path:
        """The cache as one run of the graph leaves it."""
        kept = self._scratch / f"cache{''.join(flags)}"
        if not kept.exists():
            self.cold(*flags)
            shutil.copytree(os.environ["XDG_CACHE_HOME"], kept)
        return kept


def against_floor(graph: Path, scratch: Path, names: Sequence[str], repeats: int) -> Iterator[str]:
    cases = Cases(graph, scratch)
    needed = dict.fromkeys(["floor", *(YARDSTICKS[name] for name in names), *names])
    seconds = medians({name: getattr(cases, name.replace("-", "_")) for name in needed}, repeats)
    yield f"{graph.name}: floor {seconds['floor']:.2f} s"
    for name in names:
        ratio = seconds[name] / seconds[YARDSTICKS[name]]
        compared = f"{ratio:.2f} times as long as" if ratio >= 1 else f"{1 / ratio:.1f} times faster than"
        yield f"  {name}: {seconds[name]:.2f} s, {compared} {YARDSTICKS[name]}"


def repair(graph: Path, scratch: Path, repeats: int) -> str:
    def cold(*flags: object) -> float:
        use_cache()
        return measure(TOOL, graph, *flags).seconds

    cases = {"plain": cold, "bare": lambda: cold("--fix-budget", 0), "fix": lambda: cold("--fix", scratch / "out.mlir")}
    plain, bare, fix = medians(cases, repeats).values()
    ratios = f"{fix / plain:.1f} plain runs of {plain:.2f} s, or {fix / bare:.1f} runs that try no fix"
    return f"{graph.name}: --fix takes {fix:.2f} s, which is {ratios}"


def scaling(graph: Path, scratch: Path) -> str:
    """The same functions ten times over, under other names."""
    program = load_graph(graph.read_bytes()).program
    (entry,) = (function for function in program.functions if function.public)
    others = [function for function in program.functions if function is not entry]
    costs = []
    for copies in (1, 10):
        entries = [replace(entry, name=f"copy{number}") for number in range(copies)]
        (scratch / "scaled.mlir").write_text(print_program(replace(program, functions=(*others, *entries))))
        use_cache()
        costs.append(measure(TOOL, scratch / "scaled.mlir", watch_memory=True))
    one, ten = costs
    return (
        f"{10 * len(entry.ops):,} ops take {ten.seconds / one.seconds:.1f} times as long as a tenth of them, "
        f"in {ten.megabytes:.0f} MB against {one.megabytes:.0f} MB"
    )


def batch(folder: Path, scratch: Path) -> str:
    report = scratch / "batch.json"
    use_cache()
    cold, unchanged = (measure(TOOL, folder, "--json", report).seconds for _ in range(2))
    count = report.read_text().count('\n      "verdict"')
    return f"{folder.name}: {cold / count:.3f} s for each of {count} graphs, and {unchanged / count:.3f} s if unchanged"


def figures(args: argparse.Namespace, scratch: Path) -> Iterator[str]:
    starts = {"help": lambda: measure(TOOL, "--help").seconds, "off": lambda: measure(TOOL, "opt", EXAMPLE).seconds}
    seconds = medians(starts, args.repeats)
    yield f"--help: {seconds['help']:.2f} s; ttmlir-opt with the pass off: {seconds['off']:.2f} s"
    asks_for_something = args.graphs or args.batch or args.scaling or args.fix
    for graph in args.graphs if asks_for_something else [EXAMPLE]:
        yield from against_floor(graph, scratch, args.cases, args.repeats)
    if args.fix:
        yield repair(args.fix, scratch, args.repeats)
    if args.scaling:
        yield scaling(args.scaling, scratch)
    for folder in args.batch:
        yield batch(folder, scratch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("graphs", nargs="*", type=Path)
    parser.add_argument("--cases", nargs="+", choices=YARDSTICKS, default=list(YARDSTICKS), metavar="NAME")
    parser.add_argument("--fix", type=Path, metavar="GRAPH")
    parser.add_argument("--batch", type=Path, action="append", default=[], metavar="FOLDER")
    parser.add_argument("--scaling", type=Path, metavar="GRAPH")
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = os.path.join(folder, "cache")
        for line in figures(args, Path(folder)):
            sys.stdout.write(f"{line}\n")
            sys.stdout.flush()


if __name__ == "__main__":
    main()
