"""Test helpers under the names that pytorch2.0_ttnn's `tests/utils.py` gives them. Needs the `pytorch` extra."""

from .. import pytorch  # noqa: F401  It says how to get torch, if that is missing.
from .calls import (
    MetricStringListHandler,
    MetricStrRenderer,
    SignatureWarning,
    check_aten_call,
    render_metric_string_list_to_input_args_kwargs,
)
from .model_tester import ModelTester
from .pcc import assert_with_pcc, calculate_accuracy, check_with_pcc, comp_pcc, construct_pcc_assert_message

__all__ = [
    "MetricStrRenderer",
    "MetricStringListHandler",
    "ModelTester",
    "SignatureWarning",
    "assert_with_pcc",
    "calculate_accuracy",
    "check_aten_call",
    "check_with_pcc",
    "comp_pcc",
    "construct_pcc_assert_message",
    "render_metric_string_list_to_input_args_kwargs",
]
