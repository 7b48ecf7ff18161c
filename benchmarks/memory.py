#!/usr/bin/env python3
"""Times graphs with and without measuring their memory, on one warm worker and without the cache."""

import argparse
import sys
import time
from pathlib import Path

from ttnn_validate import Validator


def best_time(validator, graph, memory, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        report = validator.validate(graph, memory=memory, cache=False, fix_budget=0)
        times.append(time.perf_counter() - start)
    return min(times), report


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="+", type=Path)
    parser.add_argument("--repeats", type=int, default=3, help="the best of this many runs counts")
    args = parser.parse_args()
    sys.stdout.write(f"{'graph':<28}{'ops':>7}{'plain':>9}{'--memory':>10}{'ratio':>7}\n")
    with Validator() as validator:
        for graph in args.graphs:
            plain, report = best_time(validator, graph, False, args.repeats)
            measured, _ = best_time(validator, graph, True, args.repeats)
            figures = f"{report.op_count:7,}{plain:7.1f} s{measured:8.1f} s{measured / plain:6.1f}x"
            sys.stdout.write(f"{graph.stem:<28}{figures}\n")


if __name__ == "__main__":
    main()
