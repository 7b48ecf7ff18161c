"""One handler for each kind of failure: it recognises the failure, explains it, and proposes edits.

To add your own, subclass `Handler` and pass it in `Options.handlers`, or as `--handler MODULE:NAME`.
"""

from ..model.failure import Kind
from ..model.program import Op, Value
from ..model.types import TensorType
from .base import Diagnosis, Handler, Proposal
from .case import Case
from .rewriter import Inapplicable, Rewriter

__all__ = ["Case", "Diagnosis", "Handler", "Inapplicable", "Kind", "Op", "Proposal", "Rewriter", "TensorType", "Value"]
