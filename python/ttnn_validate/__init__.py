"""Find out whether a compiled TTNN graph will run, and give the right numbers, without a chip."""

from .model.lazy import lazy_exports

# Importing it from `typing` would take longer than all the rest of this.
TYPE_CHECKING = False

if TYPE_CHECKING:
    from .model.errors import UsageError
    from .model.report import Finding, Report
    from .runtime import DebugEnv
    from .validation.options import Options
    from .validation.validator import Validator, validate

__all__ = ["DebugEnv", "Finding", "Options", "Report", "UsageError", "Validator", "validate"]

# So that the command is ready for Ctrl-C before it imports anything.
__getattr__ = lazy_exports(
    __name__,
    DebugEnv=".runtime",
    Finding=".model.report",
    Options=".validation.options",
    Report=".model.report",
    UsageError=".model.errors",
    Validator=".validation.validator",
    validate=".validation.validator",
)
