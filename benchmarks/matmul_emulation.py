#!/usr/bin/env python3
"""Times the compiled kernel against the plain NumPy that defines it, on a 512x1024x512 matmul."""

import argparse
import os
import sys
import time

import numpy as np

from ttnn_validate.host.chip.compute import FIDELITIES
from ttnn_validate.host.chip.formats import round_even
from ttnn_validate.host.chip.kernel import fast_product
from ttnn_validate.host.chip.product import Summation, plain_product

GOAL = 10


def best_time(product, arguments, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = product(*arguments)
        times.append(time.perf_counter() - start)
    return min(times), result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="the best of this many runs counts")
    repeats, random = parser.parse_args().repeats, np.random.default_rng(0)
    a, b = (round_even(random.standard_normal(shape, np.float32)) for shape in ((512, 1024), (1024, 512)))
    sys.stdout.write(f"{len(os.sched_getaffinity(0))} cores\nfidelity    plain  compiled  ratio  equal elements\n")
    ratios = []
    for passes, fidelity in enumerate(FIDELITIES, 1):
        arguments = a, b, Summation(passes, block=64)
        plain, expected = best_time(plain_product, arguments, repeats)
        fast, result = best_time(fast_product, arguments, repeats)
        ratios.append(plain / fast)
        figures = f"{plain:6.2f} s {fast:7.3f} s {ratios[-1]:5.0f}x  {np.mean(result == expected):.4%}"
        sys.stdout.write(f"{fidelity:8} {figures}\n")
    return 0 if min(ratios) >= GOAL else 1


if __name__ == "__main__":
    sys.exit(main())
