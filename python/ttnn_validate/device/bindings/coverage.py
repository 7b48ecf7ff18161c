"""Which ops of the dialect can be checked, and why the rest cannot."""

from __future__ import annotations

from dataclasses import dataclass
from types import MappingProxyType

from ...model.schedule import DEALLOCATE
from ...model.scheduler import STRUCTURAL_OPS
from . import retired
from .registry import BINDINGS

_INTERNAL = "the compiler lowers it to other ops, and tt-mlir's runtime cannot run it either"
_TRAINING = "it belongs to tt-train, which the ttnn wheel does not contain"
NOT_RUNNABLE = MappingProxyType(
    {
        **{
            f"ttnn.{name}": _INTERNAL
            for name in ("alloc", "d2m_subgraph", "distributed_layer_norm", "to_tensor_spec", "tt_lang_op")
        },
        **{f"ttnn.{name}": _TRAINING for name in ("adamw", "sdpa_bw", "sdpa_fw")},
    }
)
_TRACED = "the traced function runs inline, so the trace buffer's size is not checked"


@dataclass(frozen=True, slots=True)
class Coverage:
    op: str
    covered: bool
    reason: str = ""
    """Why it is not covered; for an op that is, what its check leaves out, if anything."""


def coverage() -> list[Coverage]:
    """Every op of today's TTNN dialect, by name."""
    known = [
        Coverage(DEALLOCATE, True),
        *(Coverage(name, True, binding.caveat) for name, binding in BINDINGS.items()),
        *(Coverage(name, True, _TRACED) for name in STRUCTURAL_OPS),
        *(Coverage(name, False, reason) for name, reason in NOT_RUNNABLE.items()),
    ]
    former = {f"ttnn.{name}" for name in (*retired.BINDINGS, "trace")}
    current = (entry for entry in known if entry.op.startswith("ttnn.") and entry.op not in former)
    return sorted(current, key=lambda entry: entry.op)
