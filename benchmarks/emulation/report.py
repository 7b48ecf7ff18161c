"""The benchmark's output."""

import json
import textwrap
from collections import Counter, defaultdict

from .verdict import AGREEING, DISAGREEING, Outcome

_WIDTH = 120


def chip_report(chip, verdicts, *, verbose):
    """The lines for one chip: the cases that need a look, and then the shares."""
    yield f"{chip}\n"
    for outcome in (*AGREEING, *DISAGREEING) if verbose else DISAGREEING:
        for verdict in verdicts:
            if verdict.outcome is outcome:
                yield f"  {verdict.case}: {outcome.value}; {verdict.detail}\n"
    for outcome in (Outcome.REFUSED, Outcome.REJECTED):
        causes = {verdict.case: verdict.detail for verdict in verdicts if verdict.outcome is outcome}
        yield from grouped(outcome.value, causes)
    counts = Counter(verdict.outcome for verdict in verdicts)
    for outcome in Outcome:
        yield f"  {counts[outcome]:4} {outcome.value}\n"
    agreeing = sum(counts[outcome] for outcome in AGREEING)
    ran = agreeing + sum(counts[outcome] for outcome in DISAGREEING)
    share = f" ({agreeing / ran:.1%})" if ran else ""
    yield f"  the model agrees on {agreeing} of the {ran} cases that ran{share}\n"


def grouped(heading, reasons):
    """Each reason once, with the names that have it."""
    names = defaultdict(list)
    for name, reason in reasons.items():
        names[reason].append(name)
    for reason, group in names.items():
        yield f"  {heading}: {reason}\n"
        yield textwrap.fill(", ".join(group), _WIDTH, initial_indent="    ", subsequent_indent="    ") + "\n"


def kernel_errors(verdicts_by_arch):
    """As JSON, with a line for each case that ran."""
    chips = []
    for arch, verdicts in verdicts_by_arch.items():
        lines = []
        for verdict in verdicts:
            if verdict.kernel_errors:
                errors = [float(f"{error:.3g}") for error in verdict.kernel_errors]
                lines.append(f"    {json.dumps(verdict.case)}: {json.dumps(errors)}")
        chips.append(f"  {json.dumps(arch)}: {{\n" + ",\n".join(lines) + "\n  }")
    return "{\n" + ",\n".join(chips) + "\n}\n"
