"""An op does what TT-NN refuses while it captures a trace."""

from __future__ import annotations

from types import MappingProxyType

from ...dialect.traits import traits_of
from ...dialect.vocabulary import Family
from ...model.failure import Kind, Severity
from ..base import Diagnosis, Handler
from ..case import Case

_TITLE = "it cannot be part of a trace"
_MADE_ON_THE_HOST = "TT-NN makes this tensor on the host and uploads it; make it before the trace, and pass it in"
_ADVICE = MappingProxyType(
    {
        "ttnn.arange": _MADE_ON_THE_HOST,
        "ttnn.update_cache": "tt-mlir's runtime reads the position back; paged_update_cache leaves it on the device",
        "ttnn.slice_dynamic": "TT-NN reads the bounds back",
        "ttnn.prod": "TT-NN finishes a product over all dimensions on the host",
    }
)


class TraceUnsafe(Handler):
    """Gives advice, but no edit: moving an op out of a trace changes the signatures of the trace's functions."""

    kind = Kind.TRACE_UNSAFE

    def explain(self, case: Case) -> Diagnosis:
        if case.failure.severity is Severity.WARNING:
            explanation = "TT-NN loads no new program during a capture, so this works only if an earlier graph ran it"
            return Diagnosis(_TITLE, explanation, ("run it once before begin_trace_capture",))
        explanation = "a trace records device commands only, and TT-NN refuses reads and writes during its capture"
        return Diagnosis(_TITLE, explanation, (_advice(case), "the graph may run if it is compiled without traces"))


def _advice(case: Case) -> str:
    if case.op.name in _ADVICE:
        return _ADVICE[case.op.name]
    traits = traits_of(case.op.name)
    if traits.family is Family.FILL and traits.uploads_result:
        return _MADE_ON_THE_HOST
    on_host = [position for position, type in case.operands.items() if type.on_host]
    if on_host:
        return f"operand {on_host[0]} is on the host; move it to the device before the trace"
    return "move the op before or after the trace"
