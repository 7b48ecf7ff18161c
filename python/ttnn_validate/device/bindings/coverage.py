"""Which ops of the dialect can be checked, and why the rest cannot."""

from __future__ import annotations

from dataclasses import dataclass
from types import MappingProxyType

from ...dialect.traits import traits_of
from ...model.schedule import DEALLOCATE
from ...model.scheduler import STRUCTURAL_OPS
from .registry import BINDINGS

_INTERNAL = "the compiler lowers it to other ops, and tt-mlir's runtime cannot run it either"
_TRAINING = "it belongs to tt-train, which the ttnn wheel does not contain"
NOT_RUNNABLE = MappingProxyType(
    {
        "ttnn.adamw": _TRAINING,
        "ttnn.alloc": _INTERNAL,
        "ttnn.d2m_subgraph": _INTERNAL,
        "ttnn.distributed_layer_norm": _INTERNAL,
        "ttnn.sdpa_bw": _TRAINING,
        "ttnn.sdpa_fw": _TRAINING,
        "ttnn.to_tensor_spec": _INTERNAL,
        "ttnn.tt_lang_op": _INTERNAL,
    }
)
"""The ops that have no binding, and why."""
_TRACED = "the traced function runs inline, so the trace buffer's size is not checked"


@dataclass(frozen=True, slots=True)
class Coverage:
    """Whether one op can be checked."""

    op: str
    covered: bool
    reason: str = ""
    """Why it is not covered; for an op that is, what its check leaves out, if anything."""


def coverage() -> list[Coverage]:
    """Every op of today's TTNN dialect, by name."""
    known = [Coverage(DEALLOCATE, covered=True)]
    known += [Coverage(name, covered=True, reason=binding.caveat) for name, binding in BINDINGS.items()]
    known += [Coverage(name, covered=True, reason=_TRACED) for name in STRUCTURAL_OPS]
    known += [Coverage(name, covered=False, reason=reason) for name, reason in NOT_RUNNABLE.items()]
    current = [entry for entry in known if entry.op.startswith("ttnn.") and not traits_of(entry.op).retired]
    return sorted(current, key=lambda entry: entry.op)
