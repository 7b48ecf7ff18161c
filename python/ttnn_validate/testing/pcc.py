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
from ..pytorch.lower_op import tensors_in

_WORST_CONSTANT = 0.01
"""The relative error that no constant may exceed, however low the PCC that is asked for."""


def comp_pcc(golden: Any, calculated: Any, pcc: float = 0.99) -> tuple[bool, float]:
    """Whether the PCC reaches `pcc`, and the PCC. Raises ValueError if the numbers of elements differ.

    A constant golden has no correlation. It scores 1 if the values agree as far as `pcc` asks, and otherwise 0.
    """
    golden = _flat_floats(golden)
    calculated = _flat_floats(calculated)
    if golden.size != calculated.size:
        raise ValueError(f"the golden has {golden.size} elements, and the result has {calculated.size}")
    if _is_constant(golden):
        # With an error of relative RMS e, a signal has a PCC of about 1 - e^2 / 2.
        equivalent_error = (2 * max(1 - pcc, 0)) ** 0.5
        rel_rms = min(equivalent_error, _WORST_CONSTANT)
    else:
        rel_rms = sys.float_info.max
    score = compare(calculated, golden, Tolerance(pcc=pcc, rel_rms=rel_rms))
    return score.pcc >= pcc, score.pcc


def check_with_pcc(expected_pytorch_result: Any, actual_pytorch_result: Any, pcc: float = 0.999) -> tuple[bool, str]:
    """Whether the shapes are equal and the PCC reaches `pcc`, and the PCC as text, or else the two shapes."""
    if difference := _shape_difference(expected_pytorch_result, actual_pytorch_result):
        return False, difference
    passed, score = comp_pcc(expected_pytorch_result, actual_pytorch_result, pcc)
    return passed, str(score)


def assert_with_pcc(expected_pytorch_result: Any, actual_pytorch_result: Any, pcc: float = 0.999) -> tuple[bool, float]:
    """As `comp_pcc`, but raises AssertionError unless the shapes are equal and the PCC reaches `pcc`."""
    __tracebackhide__ = True
    if difference := _shape_difference(expected_pytorch_result, actual_pytorch_result):
        raise AssertionError(difference)
    passed, score = comp_pcc(expected_pytorch_result, actual_pytorch_result, pcc)
    if not passed:
        raise AssertionError(f"the PCC is {score}, below {pcc}")
    return passed, score


def construct_pcc_assert_message(message: Any, expected_pytorch_result: Any, actual_pytorch_result: Any) -> str:
    """The message as text. As in pytorch2.0_ttnn, the tensors are left out of it."""
    return str(message)


def calculate_accuracy(original_outputs: Any, compiled_outputs: Any) -> float:
    """The PCC of two tensors; for lists, tuples and mappings, the mean over their items.

    Items that are not tensors, such as a cache, are skipped. Raises AssertionError if lengths or keys differ, and
    ValueError if a tensor has no counterpart, or there is none.
    """
    accuracy = _mean_pcc(original_outputs, compiled_outputs)
    if accuracy is None:
        raise ValueError("there is no tensor to compare")
    return accuracy


def _mean_pcc(original_outputs: Any, compiled_outputs: Any) -> float | None:
    if isinstance(original_outputs, torch.Tensor) and isinstance(compiled_outputs, torch.Tensor):
        _, score = comp_pcc(original_outputs, compiled_outputs)
        return score
    scores = [_mean_pcc(*pair) for pair in _paired_items(original_outputs, compiled_outputs)]
    of_tensors = [score for score in scores if score is not None]
    return statistics.fmean(of_tensors) if of_tensors else None


def _paired_items(original: Any, compiled: Any) -> list[tuple[Any, Any]]:
    if isinstance(original, Mapping) and isinstance(compiled, Mapping):
        if original.keys() != compiled.keys():
            raise AssertionError(f"the keys are {list(compiled)}, and should be {list(original)}")
        return [(original[key], compiled[key]) for key in original]
    if isinstance(original, list | tuple) and isinstance(compiled, list | tuple):
        if len(original) != len(compiled):
            raise AssertionError(f"there are {len(compiled)} outputs, and should be {len(original)}")
        return list(zip(original, compiled, strict=True))
    if tensors_in([original, compiled]):
        raise ValueError(f"a {type(compiled).__name__} cannot be compared with a {type(original).__name__}")
    return []


def _shape_difference(expected: Any, actual: Any) -> str | None:
    actual_shape = list(np.shape(actual))
    expected_shape = list(np.shape(expected))
    if actual_shape == expected_shape:
        return None
    return f"the shape is {actual_shape}, and should be {expected_shape}"


def _is_constant(values: Any) -> bool:
    finite = values[np.isfinite(values)]
    return not finite.size or bool(finite.min() == finite.max())


def _flat_floats(values: Any) -> Any:
    """The elements as a NumPy row of float64. Integers are converted too, since `compare` would want them equal."""
    if isinstance(values, torch.Tensor):
        tensor = values.detach().cpu()
    else:
        tensor = torch.from_numpy(np.array(values, np.float64))
    if tensor.is_complex():
        tensor = torch.view_as_real(tensor.resolve_conj())
    return tensor.double().reshape(-1).numpy()
