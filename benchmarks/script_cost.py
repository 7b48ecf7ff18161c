"""What `--python` costs: a graph's --emit-script output, which reads no values, with it and on the bare mock.

python benchmarks/script_cost.py GRAPH ... [--repeats N]
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

from speed import TOOL, measure, medians


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("graphs", nargs="+", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "script.py")
        for graph in args.graphs:
            measure(TOOL, graph, "--emit-script", script)
            cases = {
                "bare": lambda: measure(sys.executable, script).seconds,
                "checked": lambda: measure(TOOL, "--python", script).seconds,
            }
            bare, checked = medians(cases, args.repeats).values()
            sys.stdout.write(f"{graph.name}: bare {bare:.2f} s; checked {checked:.2f} s, {checked / bare:.2f} times\n")


if __name__ == "__main__":
    main()
