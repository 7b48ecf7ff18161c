#!/usr/bin/env python3
"""Checks each compiled graph of a folder against the TTIR of the same name in another, on made-up inputs.

It lists the graphs that differ, each of which is a bug of the compiler or a false alarm, and counts the rest.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

from ttnn_validate import Validator


def outcome_of(report):
    if any(finding.kind == "golden_mismatch" and finding.severity == "error" for finding in report.findings):
        return "differs"
    return "matches" if report.verdict == "pass" else f"is {report.verdict} for another reason"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("compiled", type=Path, help="a folder of TTNN IR")
    parser.add_argument("references", type=Path, help="a folder of TTIR")
    args = parser.parse_args()
    counts = Counter()
    with Validator() as validator:
        for graph in sorted(args.compiled.glob("*.mlir")):
            outcome = outcome_of(validator.validate(graph, reference=args.references / graph.name, fix_budget=0))
            counts[outcome] += 1
            if outcome != "matches":
                sys.stdout.write(f"{graph.name} {outcome}\n")
    for outcome, count in counts.most_common():
        sys.stdout.write(f"{outcome}: {count} of {counts.total()}\n")


if __name__ == "__main__":
    main()
