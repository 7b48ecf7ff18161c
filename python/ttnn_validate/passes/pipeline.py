"""Sorts what a command line asks for into our passes, and what only tt-mlir's own `ttmlir-opt` can do."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from ..model.errors import UsageError
from ..model.option import read_bool
from .graph_capture import ValidateGraphCapture
from .syntax import Element, parse_pipeline, read_option, split_options

LOWERINGS = ("ttir-to-ttnn-backend-pipeline", "ttir-to-ttnn-runtime-pipeline")
OPTION_PREFIX = "graph-capture-validation-"
_CONTAINERS = ("builtin.module", "ttcore.device_module", "any")


@dataclass
class Pipeline:
    """What one command line asks to be run, divided between us and the compiler."""

    passes: list[ValidateGraphCapture] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    """For the compiler: everything but our passes and their options."""
    foreign: list[str] = field(default_factory=list)
    """The passes and flags among those that need the compiler even when the module is TTNN already."""
    lowering: Element | None = None
    """The pipeline from TTIR to TTNN, with the compiler's own options."""

    def add_flag(self, flag: str) -> None:
        name, _, value = flag.lstrip("-").partition("=")
        if name != ValidateGraphCapture.name and name not in LOWERINGS:
            self.foreign.append(flag)
            self.arguments.append(flag)
            return
        for kept in self._take_our_passes([Element(name, value)], ordered=False):
            self.arguments.append(f"--{name}={kept.options}" if kept.options else f"--{name}")

    def add_pipeline(self, text: str) -> None:
        kept = self._take_our_passes(parse_pipeline(text), ordered=True)
        if kept:
            self.arguments.append(f"--pass-pipeline={','.join(map(str, kept))}")

    def _take_our_passes(self, elements: Iterable[Element], ordered: bool, anchor: str = "any") -> list[Element]:
        """Returns the other elements. `anchor` is the kind of op that they run on."""
        kept = []
        for element in elements:
            if element.children is not None:
                inner_anchor = element.name if anchor in _CONTAINERS else anchor
                children = self._take_our_passes(element.children, ordered, inner_anchor)
                if children:
                    kept.append(replace(element, children=tuple(children)))
            elif element.name == ValidateGraphCapture.name:
                self._add_pass(element, anchor)
            elif ordered and self.passes:
                raise UsageError(
                    f"validation must come last, and '{element.name}' follows it; pipe to a second command"
                )
            elif element.name in LOWERINGS:
                self.lowering = replace(element, options=self._take_our_options(element.options))
                kept.append(self.lowering)
            else:
                self.foreign.append(element.name)
                kept.append(element)
        return kept

    def _add_pass(self, element: Element, anchor: str) -> None:
        if anchor not in _CONTAINERS:
            raise UsageError(f"{element.name} runs on a whole builtin.module, not on {anchor}")
        given = [read_option(option) for option in split_options(element.options)]
        self.passes.append(ValidateGraphCapture.of_options(given))

    def _take_our_options(self, text: str) -> str:
        """Takes `graph-capture-validation-enabled` and the pass's options under that prefix, and returns the rest."""
        ours = {}
        others = []
        for option in split_options(text):
            if option.startswith(OPTION_PREFIX):
                name, value = read_option(option.removeprefix(OPTION_PREFIX))
                ours[name] = value
            else:
                others.append(option)
        switch = ours.pop("enabled", "false")
        pass_ = ValidateGraphCapture.of_options(ours.items())
        try:
            is_enabled = read_bool(switch)
        except ValueError:
            raise UsageError(f"{OPTION_PREFIX}enabled is true or false, not '{switch}'") from None
        if is_enabled:
            self.passes.append(pass_)
        return " ".join(others)
