"""Values that are zero in exact arithmetic because their terms cancel, as the gradient of a bias before a norm does.

All that such a value holds is rounding, so its error is measured against the size of its terms.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..dialect.traits import traits_of
from ..dialect.vocabulary import Family
from ..host.exact import Array, NotComputable
from ..host.interpreter import Interpreter
from ..host.node import Node
from ..host.semantics import OpRole
from ..model.accuracy import Score, Tolerance
from .versions import Operands, Terms

_FLOAT32_RESIDUE = 2.0**-22
"""What float32 leaves of terms that cancel. Anything larger is a small result, which must be right."""
_BFLOAT16_RESIDUE = 2.0**-8
"""What is left of a sum whose terms were worked out from rounded values, as a backward pass gets them."""
_BEYOND_CHANCE = 0.1
"""Terms with random signs cancel too. A sum counts as zero only at this share of what they would leave."""
_MARGIN = 4
"""Two residues of the same terms may differ by this factor."""
_SCALING_OPS = frozenset({"ttnn.multiply", "ttnn.divide", "ttnn.neg", "ttnn.where"})


def may_cancel(node: Node, operands: Operands, *, fails: bool) -> bool:
    """Whether to look for cancelled terms in the node's result. That costs a run of the op, so it needs a reason."""
    adds_terms = traits_of(node.op.name).adds_terms
    if not any(operand and operand.terms for operand in operands):
        return adds_terms and fails
    if node.op.name == "ttnn.divide" and operands[1] and operands[1].terms:
        return False
    return adds_terms or node.op.name in _SCALING_OPS or node.role in (OpRole.MOVE, OpRole.STORE)


def cancelled_terms(interpreter: Interpreter, node: Node, operands: Operands, exact: Array) -> Terms | None:
    """The terms of the node's one result, if that is zero in exact arithmetic."""
    if exact.dtype.kind != "f" or not exact.size or len(node.outputs) != 1:
        return None
    magnitudes: list[Array | None] = []
    for operand in operands:
        if operand is None:
            magnitudes.append(None)
        else:
            magnitudes.append(operand.terms.sizes if operand.terms else np.abs(operand.exact))
    if node.op.name.endswith(".subtract") and magnitudes[1] is not None:
        magnitudes[1] = -magnitudes[1]
    try:
        sizes = np.abs(interpreter.evaluate(node, magnitudes)[0])
    except NotComputable:
        return None

    size = _rms(sizes)
    residue = _residue(node, operands, exact)
    if 0 < size < math.inf and _rms(exact) <= residue * size:
        return Terms(sizes, rms=size, residue=residue)
    return None


def against_terms(score: Score, *, actual: Array, golden: Array, terms: Terms, tolerance: Tolerance) -> Score:
    """A failing score once more, by the size of the terms. It stands if the golden is not zero as well."""
    golden_is_zero = _rms(golden) <= _MARGIN * terms.residue * terms.rms
    if not golden_is_zero or not np.isfinite(actual).all():
        return score
    rel_rms = score.rms_error / terms.rms
    passed = rel_rms <= tolerance.rel_rms
    remark = "it is zero in exact arithmetic, so it is judged by the size of its terms"
    return replace(score, passed=passed, pcc=float(passed), rel_rms=rel_rms, remark=remark)


def _residue(node: Node, operands: Operands, exact: Array) -> float:
    """The largest share of its terms at which the node's result counts as zero."""
    residue = _FLOAT32_RESIDUE
    for operand in operands:
        if operand and operand.terms:
            left = _MARGIN * _rms(operand.exact) / operand.terms.rms
            residue = max(residue, min(left, _BFLOAT16_RESIDUE))
    traits = traits_of(node.op.name)
    is_reduction = traits.adds_terms and traits.family is not Family.BINARY and len(operands) == 1
    if is_reduction and operands[0]:
        count = max(operands[0].exact.size / exact.size, 1)
        residue = max(residue, min(_BFLOAT16_RESIDUE, _BEYOND_CHANCE / math.sqrt(count)))
    return residue


def _rms(array: Array) -> float:
    elements = np.asarray(array).ravel("K")
    return math.sqrt(np.einsum("i,i->", elements, elements, dtype=np.float64) / max(elements.size, 1))
