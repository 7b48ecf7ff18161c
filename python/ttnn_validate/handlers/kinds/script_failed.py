"""A script ends with an error of its own."""

from __future__ import annotations

from ...model.failure import Kind
from ..base import Diagnosis, Handler
from ..case import Case


class ScriptFailed(Handler):
    """Says that the error is not TT-NN's, and where the numbers came from that it may be about."""

    kind = Kind.SCRIPT_FAILED

    def explain(self, case: Case) -> Diagnosis:
        return Diagnosis("it fails by itself", "no refusal of TT-NN's ended it; the values that it read are no card's")
