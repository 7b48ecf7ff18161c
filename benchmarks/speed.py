"""Whole-process times of ttnn-validate against its floor: the same graph's bare TT-NN calls, from --emit-script.

python benchmarks/speed.py [GRAPH ...] [--batch FOLDER] [--scaling GRAPH] [--repeats N]
"""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ttnn_validate.ir.printer import print_program
from ttnn_validate.validation.inputs.graph import load_graph

TOOL = (sys.executable, "-m", "ttnn_validate")
EXAMPLE = Path(__file__).parents[1] / "examples/mlp.mlir"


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


def measure(command: Sequence[object], watch_memory: bool = False) -> Cost:
    start, peak = time.perf_counter(), 0.0
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        while watch_memory and process.poll() is None:
            peak = max(peak, resident_megabytes(process.pid))
            time.sleep(0.05)
    if process.returncode not in (0, 1, 3):
        sys.exit(f"{command} ended with status {process.returncode}")
    return Cost(time.perf_counter() - start, peak)


def medians(commands: Sequence[Sequence[object]], repeats: int) -> list[float]:
    """The commands take turns, so that a change in the machine's load falls on all alike."""
    rounds = [[measure(command).seconds for command in commands] for _ in range(repeats)]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def against_floor(graph: Path, scratch: Path, repeats: int) -> str:
    script = scratch / "floor.py"
    measure([*TOOL, graph, "--emit-script", script])
    cold_run = [*TOOL, graph, "--no-cache"]
    floor, cold, cached = medians([[sys.executable, script], cold_run, [*TOOL, graph]], repeats)
    megabytes = measure(cold_run, watch_memory=True).megabytes
    return (
        f"{graph.name}: floor {floor:.2f} s; cold {cold:.2f} s, {cold / floor:.2f} times the floor, in "
        f"{megabytes:.0f} MB; cached {cached:.2f} s, {floor / cached:.1f} times faster"
    )


def scaling(graph: Path, scratch: Path) -> str:
    """The same functions ten times over, under other names."""
    program = load_graph(graph.read_bytes()).program
    (entry,) = (function for function in program.functions if function.public)
    others = [function for function in program.functions if function is not entry]
    costs = []
    for copies in (1, 10):
        entries = [replace(entry, name=f"copy{number}") for number in range(copies)]
        (scratch / "scaled.mlir").write_text(print_program(replace(program, functions=(*others, *entries))))
        costs.append(measure([*TOOL, scratch / "scaled.mlir", "--no-cache"], watch_memory=True))
    ratio = costs[1].seconds / costs[0].seconds
    return (
        f"{10 * len(entry.ops):,} ops take {ratio:.1f} times as long as a tenth of them, in {costs[1].megabytes:.0f} MB"
    )


def batch(folder: Path, scratch: Path) -> str:
    """Also shows that the cache changes no report."""
    reports = [scratch / f"{name}.json" for name in ("uncached", "filling", "cached")]
    cold, _, cached = (
        measure([*TOOL, folder, "--json", report, *flags]).seconds
        for report, flags in zip(reports, (["--no-cache"], [], []), strict=True)
    )
    if len({report.read_bytes() for report in reports}) > 1:
        sys.exit(f"the cache changed a report for {folder}")
    count = reports[0].read_text().count('\n      "verdict"')
    return f"{folder.name}: {cold / count:.3f} s a graph, and {cached / count:.3f} s from the cache, with equal reports"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("graphs", nargs="*", type=Path)
    parser.add_argument("--batch", type=Path, action="append", default=[], metavar="FOLDER")
    parser.add_argument("--scaling", type=Path, metavar="GRAPH")
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()

    def say(line: str) -> None:
        sys.stdout.write(f"{line}\n")
        sys.stdout.flush()

    with tempfile.TemporaryDirectory() as folder:
        scratch, os.environ["XDG_CACHE_HOME"] = Path(folder), folder
        usage, off = medians([[*TOOL, "--help"], [*TOOL, "opt", EXAMPLE]], args.repeats)
        say(f"--help: {usage:.2f} s; ttmlir-opt with the pass off: {off:.2f} s")
        for graph in args.graphs or [EXAMPLE] * (not args.batch and not args.scaling):
            say(against_floor(graph, scratch, args.repeats))
        if args.scaling:
            say(scaling(args.scaling, scratch))
        for batch_folder in args.batch:
            say(batch(batch_folder, scratch))


if __name__ == "__main__":
    main()
