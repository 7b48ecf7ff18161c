"""Runs each op on the model of a chip and as real kernels on that chip's simulator, and says where they disagree.

The exit status is 1 if, on any chip, the model agrees on less than 95% of the cases that ran, or is inexact where a
kernel is exact.
"""

import argparse
import sys
from pathlib import Path

from ttnn_validate.device.simulator import find_simulator
from ttnn_validate.kernels.pool import KernelPool
from ttnn_validate.model.chips import CHIP_NAMES
from ttnn_validate.model.errors import DeviceError

from .catalog import CASES, ops_without_a_case
from .report import chip_report, grouped, kernel_errors
from .trial import Trial
from .verdict import AGREEING, Outcome, judge, not_run

_TARGET = 0.95
_CHIPS = {name.lower(): arch for arch, name in CHIP_NAMES.items()}


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.emulation", description=__doc__)
    dtypes = sorted({case.dtype.value for case in CASES})
    parser.add_argument("--chips", nargs="+", choices=_CHIPS, default=list(_CHIPS))
    parser.add_argument("--ops", nargs="+", metavar="OP", help="names without the dialect; by default all")
    parser.add_argument("--dtypes", nargs="+", choices=dtypes, default=dtypes)
    parser.add_argument("--cores", type=int, help="how many simulators run at once; by default one on each core")
    parser.add_argument("--verbose", action="store_true", help="list the cases that agree too")
    parser.add_argument("--save", type=Path, metavar="FILE", help="write the kernels' errors as JSON")
    arguments = parser.parse_args()
    if unknown := set(arguments.ops or ()) - {case.op for case in CASES}:
        parser.error(f"there is no case of {', '.join(sorted(unknown))}")
    if arguments.cores is not None and arguments.cores < 1:
        parser.error("--cores must be at least 1")
    return arguments


def run_chip(cases, arch, pool, simulator):
    if arch not in simulator.libraries:
        raise DeviceError(f"there is no simulator of {CHIP_NAMES[arch]}")
    trials = [Trial(case, arch) for case in cases]
    launches = [trial.start_kernel(pool, simulator) for trial in trials]
    verdicts = []
    for trial, launch in zip(trials, launches, strict=True):
        if sys.stderr.isatty():
            sys.stderr.write(f"{CHIP_NAMES[arch]}: {len(verdicts)} of {len(trials)}\r")
        result = launch.result()
        if result.arrays is not None:
            verdicts.append(judge(trial, result.arrays))
        else:
            cause = result.fault.message if result.fault else result.refusals
            verdicts.append(not_run(trial, cause.partition("\n")[0].removeprefix(f"{CHIP_NAMES[arch]}: ")))
    return verdicts


def meets_the_target(verdicts):
    outcomes = [verdict.outcome for verdict in verdicts if verdict.kernel_errors]
    agreeing = sum(outcome in AGREEING for outcome in outcomes)
    return bool(outcomes) and agreeing >= _TARGET * len(outcomes) and Outcome.INEXACT not in outcomes


def main():
    arguments = parse_arguments()
    cases = [case for case in CASES if case.dtype.value in arguments.dtypes]
    if arguments.ops:
        cases = [case for case in cases if case.op in arguments.ops]
    else:
        sys.stdout.write("Both chips\n")
        sys.stdout.writelines(grouped("no case", ops_without_a_case()))
    verdicts = {}
    try:
        simulator = find_simulator()
        with KernelPool(arguments.cores) as pool:
            for arch in map(_CHIPS.get, arguments.chips):
                verdicts[arch] = run_chip(cases, arch, pool, simulator)
                sys.stdout.writelines(chip_report(CHIP_NAMES[arch], verdicts[arch], verbose=arguments.verbose))
                sys.stdout.flush()
        if arguments.save:
            arguments.save.write_text(kernel_errors(verdicts))
    except (DeviceError, OSError) as error:
        sys.stderr.write(f"error: {error}\n")
        return 2
    return 0 if all(map(meets_the_target, verdicts.values())) else 1


if __name__ == "__main__":
    sys.exit(main())
