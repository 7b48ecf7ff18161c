"""Comparisons by Pearson's correlation coefficient."""

from __future__ import annotations

import statistics
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from ..golden.metrics import compare
from ..model.accuracy import Tolerance


def comp_pcc(golden: Any, calculated: Any, pcc: float = 0.99) -> tuple[bool, float]:
    """Whether the PCC reaches `pcc`, and the PCC. Raises ValueError if the numbers of elements differ.

    A constant golden has no correlation. It scores 1 if the values agree as far as `pcc` asks, and otherwise 0.
    """
    golden, calculated = _numbers(golden), _numbers(calculated)
    if golden.size != calculated.size:
        raise ValueError(f"the golden has {golden.size} elements, and the result has {calculated.size}")
    # With an error of relative RMS e, a signal has a PCC of about 1 - e^2 / 2. No constant may be off by more than 1%.
    finite = golden[np.isfinite(golden)]
    is_constant = not finite.size or finite.min() == finite.max()
    rel_rms = min((2 * max(1 - pcc, 0)) ** 0.5, 0.01) if is_constant else sys.float_info.max
    score = compare(calculated, golden, Tolerance(pcc=pcc, rel_rms=rel_rms))
    return score.pcc >= pcc, score.pcc


def check_with_pcc(expected_pytorch_result: Any, actual_pytorch_result: Any, pcc: float = 0.999) -> tuple[bool, str]:
    """Whether the shapes are equal and the PCC reaches `pcc`, and the PCC as text, or else the two shapes."""
    if difference := _shapes_differ(expected_pytorch_result, actual_pytorch_result):
        return False, difference
    passed, score = comp_pcc(expected_pytorch_result, actual_pytorch_result, pcc)
    return passed, str(score)


def assert_with_pcc(expected_pytorch_result: Any, actual_pytorch_result: Any, pcc: float = 0.999) -> tuple[bool, float]:
    """As `comp_pcc`, but raises AssertionError unless the shapes are equal and the PCC reaches `pcc`."""
    __tracebackhide__ = True
    if difference := _shapes_differ(expected_pytorch_result, actual_pytorch_result):
        raise AssertionError(difference)
    passed, score = comp_pcc(expected_pytorch_result, actual_pytorch_result, pcc)
    if not passed:
        raise AssertionError(f"the PCC is {score}, below {pcc}")
    return passed, score


def calculate_accuracy(original_outputs: Any, compiled_outputs: Any) -> float:
    """The PCC of two tensors; for lists, tuples and mappings, the mean over their items.

    Raises AssertionError if lengths or keys differ, and ValueError for what cannot be compared.
    """
    pair = original, compiled = original_outputs, compiled_outputs
    if all(isinstance(outputs, torch.Tensor) for outputs in pair):
        return comp_pcc(original, compiled)[1]
    if all(isinstance(outputs, Mapping) for outputs in pair):
        if original.keys() != compiled.keys():
            raise AssertionError(f"the keys are {list(compiled)}, and should be {list(original)}")
        items = [(original[key], compiled[key]) for key in original]
    elif all(isinstance(outputs, list | tuple) for outputs in pair):
        if len(original) != len(compiled):
            raise AssertionError(f"there are {len(compiled)} outputs, and should be {len(original)}")
        items = list(zip(original, compiled, strict=True))
    else:
        raise ValueError(f"a {type(compiled).__name__} cannot be compared with a {type(original).__name__}")
    # An input without a gradient, say.
    scores = [calculate_accuracy(*item) for item in items if any(part is not None for part in item)]
    if not scores:
        raise ValueError("there is no tensor to compare")
    return statistics.fmean(scores)


def _shapes_differ(expected: Any, actual: Any) -> str:
    shapes = [list(np.shape(tensor)) for tensor in (actual, expected)]
    return "" if shapes[0] == shapes[1] else f"the shape is {shapes[0]}, and should be {shapes[1]}"


def _numbers(values: Any) -> Any:
    """As floats, since `compare` wants integers equal."""
    tensor = (
        values.detach().cpu() if isinstance(values, torch.Tensor) else torch.from_numpy(np.array(values, np.float64))
    )
    return (torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor).double().reshape(-1).numpy()
