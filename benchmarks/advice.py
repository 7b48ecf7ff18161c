#!/usr/bin/env python3
"""Times failing graphs, and the part of that which goes to compiler options and size limits. One warm worker."""

import argparse
import sys
import time
from pathlib import Path
from unittest.mock import patch

from ttnn_validate import Validator
from ttnn_validate.validation.evaluation import Evaluator
from ttnn_validate.validation.repair.repairer import Repairer

WARM_UP = Path(__file__).parents[1] / "examples" / "mlp.mlir"


def measure(validator, graph):
    """Seconds and runs of the whole validation, and then of the advice alone."""
    findings = Repairer.findings
    advice = []

    def timed_findings(repairer):
        start, runs_before = time.perf_counter(), evaluate.call_count
        found = findings(repairer)
        advice[:] = time.perf_counter() - start, evaluate.call_count - runs_before
        return found

    with (
        patch.object(Evaluator, "evaluate", autospec=True, side_effect=Evaluator.evaluate) as evaluate,
        patch.object(Repairer, "findings", timed_findings),
    ):
        start = time.perf_counter()
        validator.validate(graph, cache=False)
        return time.perf_counter() - start, evaluate.call_count, *advice


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="+", type=Path)
    args = parser.parse_args()
    sys.stdout.write(f"{'graph':<48}{'in all':>8}{'runs':>6}{'advice':>9}{'runs':>6}\n")
    with Validator() as validator:
        validator.validate(WARM_UP, cache=False)
        for graph in args.graphs:
            seconds, runs, advice_seconds, advice_runs = measure(validator, graph)
            sys.stdout.write(f"{graph.stem:<48}{seconds:6.1f} s{runs:6}{advice_seconds:7.1f} s{advice_runs:6}\n")


if __name__ == "__main__":
    main()
