"""All cases, and why some ops with host semantics have none."""

from ttnn_validate.device.bindings.registry import BINDINGS
from ttnn_validate.dialect.traits import renamed_ops, traits_of
from ttnn_validate.dialect.vocabulary import Family
from ttnn_validate.host.ops.registry import SEMANTICS

from . import attention, elementwise, movement, sums, windows

CASES = (*elementwise.CASES, *movement.CASES, *sums.CASES, *windows.CASES, *attention.CASES)

_NOT_COMPARABLE = "its result is in an order of TT-NN's own"
_RANDOM = "the chip draws other random numbers than the host"
_REASONS = {
    "ttnn.empty": "its values are whatever the memory held",
    "ttnn.prepare_moe_compute_w0_w1_weights": _NOT_COMPARABLE,
    "ttnn.prepare_moe_compute_w2_weights": _NOT_COMPARABLE,
    "ttnn.rand": _RANDOM,
    "ttnn.sampling": _RANDOM,
}


def ops_without_a_case():
    """Each TTNN op that has host semantics and no case, with the reason, or with None if there is no good one."""
    covered = {f"ttnn.{case.op}" for case in CASES}
    return {name: _reason(name) for name in sorted(SEMANTICS) if name.startswith("ttnn.") and name not in covered}


def _reason(name):
    traits = traits_of(name)
    if name not in BINDINGS:
        return "tt-mlir's runtime has no such op"
    if name in renamed_ops() or traits.retired:
        return "only older releases of tt-mlir have it"
    if traits.spans_chips:
        return "it works across chips, and a simulator is one chip"
    if traits.family is Family.WEIGHT_PREPARATION:
        return _NOT_COMPARABLE
    return _REASONS.get(name)
