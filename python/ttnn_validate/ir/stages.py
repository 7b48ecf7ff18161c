"""Tells TTNN from the compiler's earlier stages, and says how to get from those to it."""

from collections.abc import Collection
from types import MappingProxyType

from ..model.errors import TranslationError

_FROM_VHLO = "stablehlo-opt --vhlo-legalize-to-stablehlo | "
_TO_TTIR = "ttmlir-opt --stablehlo-to-ttir-pipeline"
_TO_TTNN = "--ttir-to-ttnn-backend-pipeline"
_BEFORE_TTIR = MappingProxyType({"vhlo": ("VHLO", _FROM_VHLO + _TO_TTIR), "stablehlo": ("StableHLO", _TO_TTIR)})
_STAGES = MappingProxyType(
    {
        **{prefix: (dialect, f"{command} {_TO_TTNN}") for prefix, (dialect, command) in _BEFORE_TTIR.items()},
        "ttir": ("TTIR", f"ttmlir-opt {_TO_TTNN}"),
    }
)


class WrongStageError(TranslationError):
    """The module is from before lowering to TTNN."""

    def __init__(self, dialect: str, command: str) -> None:
        super().__init__(f"this is {dialect}, not TTNN; lower it first with tt-mlir: {command}")
        self.dialect = dialect


def require_ttnn(op_names: Collection[str], may_be_empty: bool = False) -> None:
    """Refuses a module of an earlier stage, and unless it `may_be_empty`, any other without TTNN ops."""
    dialects = {name.partition(".")[0] for name in op_names}
    if "ttnn" in dialects:
        return
    for prefix, (dialect, command) in _STAGES.items():
        if prefix in dialects:
            raise WrongStageError(dialect, command)
    if may_be_empty:
        return
    message = "the module has no TTNN ops"
    others = ", ".join(sorted(dialects - {"func", "builtin", "ttcore"}))
    if others:
        message += f"; its ops are from {others}"
    raise TranslationError(message)


def require_ttir(op_names: Collection[str]) -> None:
    """Refuses, as a reference, a module from before TTIR."""
    dialects = {name.partition(".")[0] for name in op_names}
    if "ttir" in dialects or "ttnn" in dialects:
        return
    for prefix, (dialect, command) in _BEFORE_TTIR.items():
        if prefix in dialects:
            raise TranslationError(f"this is {dialect}, and a reference is TTIR or TTNN; lower it first: {command}")
