"""Check a PyTorch model aten op by aten op. Needs the `pytorch` extra."""

try:
    import torch  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "this needs torch: install ttnn-validate with its [pytorch] extra", name="torch"
    ) from error

from .backend import Backend
from .choose import choose_formats
from .front import check
from .options import ModelOptions
from .sizing import Largest, largest
from .summary import CheckError, describe

__all__ = ["Backend", "CheckError", "Largest", "ModelOptions", "check", "choose_formats", "describe", "largest"]
