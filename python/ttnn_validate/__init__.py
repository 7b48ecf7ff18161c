"""Find out whether a compiled TTNN graph will run, and give the right numbers, without a chip."""

from .model.errors import UsageError
from .model.report import Finding, Report
from .runtime import DebugEnv
from .validation.options import Options
from .validation.validator import Validator, validate

__all__ = ["DebugEnv", "Finding", "Options", "Report", "UsageError", "Validator", "validate"]
