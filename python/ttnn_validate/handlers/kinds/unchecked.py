"""Something was not checked. That says nothing against the graph, and nothing for it."""

from __future__ import annotations

from ...model.failure import Kind
from ..base import Diagnosis, Handler
from ..case import Case


class Unchecked(Handler):
    """Says whether an earlier error or a limit of this tool is the reason."""

    kind = Kind.UNCHECKED

    def explain(self, case: Case) -> Diagnosis:
        if case.failure.follows is not None:
            return Diagnosis("it was not checked", "it can be checked once the earlier error is mended")
        return Diagnosis("it was not checked", "the limit is this tool's; the op may well be right")
