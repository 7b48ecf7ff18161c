#!/usr/bin/env python3
"""Counts the computing ops that ran as real kernels, over all graphs of a JSON report that was made with --kernels."""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    results = json.loads(parser.parse_args().report.read_text())["results"]
    counts = Counter()
    for result in results:
        use = (result.get("accuracy") or {}).get("kernels")
        if not use:
            continue
        for chip, count in use["computing"]["kernels"].items():
            counts["on the board's simulator" if chip == use["chip"] else "on the other chip's simulator"] += count
        for reason, count in use["computing"]["emulated"].items():
            counts[f"emulated: {reason}"] += count
    for source, count in counts.most_common():
        sys.stdout.write(f"{count:6} of {counts.total()} ({count / counts.total():4.0%})  {source}\n")


if __name__ == "__main__":
    main()
