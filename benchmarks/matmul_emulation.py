#!/usr/bin/env python3
"""Times the compiled kernel against the plain NumPy that defines it, on a 512x1024x512 matmul.

On a busy machine the ratio of processor time is the steadier. That of elapsed time also shows what the threads add.
"""

import argparse
import os
import sys
import time

# BLAS does not gain from threads on products this thin, and its idle ones spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np

from ttnn_validate.dialect.vocabulary import FIDELITIES
from ttnn_validate.host.chip.formats import round_even
from ttnn_validate.host.chip.kernel import fast_product
from ttnn_validate.host.chip.product import Summation, plain_product


def best_times(product, arguments, repeats):
    """Elapsed and processor seconds, and the result."""
    times = []
    for _ in range(repeats):
        start = np.array([time.perf_counter(), time.process_time()])
        result = product(*arguments)
        times.append([time.perf_counter(), time.process_time()] - start)
    return np.min(times, axis=0), result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5, help="the best of this many runs counts")
    repeats, random = parser.parse_args().repeats, np.random.default_rng(0)
    a, b = (round_even(random.standard_normal(shape, np.float32)) for shape in ((512, 1024), (1024, 512)))
    sys.stdout.write(f"{len(os.sched_getaffinity(0))} cores\n")
    sys.stdout.write("fidelity    plain  compiled  elapsed  processor  equal elements\n")
    for passes, fidelity in enumerate(FIDELITIES, 1):
        arguments = a, b, Summation(passes, block=64)
        plain, expected = best_times(plain_product, arguments, repeats)
        fast, result = best_times(fast_product, arguments, repeats)
        times, ratios = f"{plain[0]:6.2f} s {fast[0]:7.3f} s", "{:7.1f}x {:9.1f}x".format(*plain / fast)
        sys.stdout.write(f"{fidelity:8} {times} {ratios}  {np.mean(result == expected):.4%}\n")


if __name__ == "__main__":
    main()
