"""Sorts what a command line asks for into our passes, and what only tt-mlir's own `ttmlir-opt` can do."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from ..model.errors import UsageError
from .graph_capture import ValidateGraphCapture, read_bool
from .syntax import Element, parse_pipeline, read_option, split_options

LOWERINGS = ("ttir-to-ttnn-backend-pipeline", "ttir-to-ttnn-runtime-pipeline")
OPTION_PREFIX = "graph-capture-validation-"
_CONTAINERS = ("builtin.module", "ttcore.device_module", "any")


@dataclass
class Pipeline:
    passes: list[ValidateGraphCapture] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    """For the compiler: everything but our passes and their options."""
    foreign: list[str] = field(default_factory=list)
    """The passes and flags among those that need the compiler even when the module is TTNN already."""
    lowering: Element | None = None
    """The pipeline from TTIR to TTNN, with the compiler's own options."""

    def add_flag(self, flag: str) -> None:
        name, _, value = flag.lstrip("-").partition("=")
        if name == ValidateGraphCapture.name or name in LOWERINGS:
            for kept in self._sorted([Element(name, value)], ordered=False):
                self.arguments.append(f"--{name}={kept.options}" if kept.options else f"--{name}")
        else:
            self.foreign.append(flag)
            self.arguments.append(flag)

    def add_pipeline(self, text: str) -> None:
        if kept := self._sorted(parse_pipeline(text), ordered=True):
            self.arguments.append(f"--pass-pipeline={','.join(map(str, kept))}")

    def _sorted(self, elements: Iterable[Element], ordered: bool, anchor: str = "any") -> list[Element]:
        """Takes our passes out, and returns the rest."""
        kept = []
        for element in elements:
            if element.children is not None:
                inner = element.name if anchor in _CONTAINERS else anchor
                children = tuple(self._sorted(element.children, ordered, inner))
                kept += [replace(element, children=children)] if children else []
            elif element.name == ValidateGraphCapture.name:
                if anchor not in _CONTAINERS:
                    raise UsageError(f"{element.name} runs on a whole builtin.module, not on {anchor}")
                self.passes.append(ValidateGraphCapture.of_options(map(read_option, split_options(element.options))))
            elif ordered and self.passes:
                raise UsageError(
                    f"validation must come last, and '{element.name}' follows it; pipe to a second command"
                )
            elif element.name in LOWERINGS:
                self.lowering = replace(element, options=self._take_options(element.options))
                kept.append(self.lowering)
            else:
                self.foreign.append(element.name)
                kept.append(element)
        return kept

    def _take_options(self, text: str) -> str:
        """Takes `graph-capture-validation-enabled` and the pass's options under that prefix, and returns the rest."""
        options = split_options(text)
        ours = dict(read_option(o.removeprefix(OPTION_PREFIX)) for o in options if o.startswith(OPTION_PREFIX))
        switch = ours.pop("enabled", "false")
        pass_ = ValidateGraphCapture.of_options(ours.items())
        try:
            self.passes += [pass_] if read_bool(switch) else []
        except ValueError:
            raise UsageError(f"{OPTION_PREFIX}enabled is true or false, not '{switch}'") from None
        return " ".join(option for option in options if not option.startswith(OPTION_PREFIX))
