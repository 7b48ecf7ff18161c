"""The stages of a dump, and which of them belong to one compile. A dump may hold several, and does not mark them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

from ....ir.spacing import without_comments
from ....ir.syntax import SYMBOL
from .outline import SectionKind, items_of
from .parts import TTNN_OP, Passage

_EARLIER_OP = re.compile(r'(?:= "?|")(?:ttir|stablehlo|vhlo)\.\w+(?:"\(|[ (])')
_HLO_OP = re.compile(r'= "?(?:stablehlo|vhlo)\.')
_FUNCTION = re.compile(rf"^[ \t]*func\.func (?P<private>private )?(?:public )?(?P<name>{SYMBOL})(?P<rest>[^\n]*)", re.M)
_SHAPE = re.compile(r"%[\w$.-]+: tensor<((?:\d+x)*)")
_CLEAN_UPS = ("Canonicalizer", "CSE", "SymbolDCE", "Inliner", "RemoveDeadValues")
"""Passes that one compile runs many times."""


@dataclass(frozen=True)
class Stage:
    """The IR under one header of a dump."""

    title: str
    """Such as `after Canonicalizer`."""
    ir: Passage
    failed: bool = False

    @property
    def pass_name(self) -> str:
        return self.title.partition(" ")[2]

    @cached_property
    def is_ttnn(self) -> bool:
        return bool(TTNN_OP.search(self.ir.text))

    @cached_property
    def has_earlier_ops(self) -> bool:
        """Whether it has ops of TTIR, StableHLO or VHLO."""
        return bool(_EARLIER_OP.search(self.ir.text))

    @property
    def is_earlier(self) -> bool:
        """Whether it is from before the lowering to TTNN."""
        return not self.is_ttnn and self.has_earlier_ops

    @property
    def is_ttir(self) -> bool:
        return self.is_earlier and not _HLO_OP.search(self.ir.text)

    @cached_property
    def is_function(self) -> bool:
        """Whether it shows a function without its module, as a pass that runs on functions prints it."""
        for item in items_of(without_comments(self.ir.text)):
            if item.is_op:
                return item.kind is SectionKind.FUNCTION
        return False

    @cached_property
    def functions(self) -> list[re.Match[str]]:
        """The first line of each function, with its `name`."""
        return list(_FUNCTION.finditer(self.ir.text))

    @cached_property
    def entries(self) -> dict[str, list[str]]:
        """The shapes of the arguments of each public function."""
        return {found["name"]: _SHAPE.findall(found["rest"]) for found in self.functions if not found["private"]}


def group_by_compile(stages: list[Stage]) -> list[list[Stage]]:
    compiles: list[list[Stage]] = []
    for stage in stages:
        if not compiles or _begins_another(stage, compiles[-1]):
            compiles.append([])
        compiles[-1].append(stage)
    return compiles


def _begins_another(stage: Stage, compile: list[Stage]) -> bool:
    """Whether the stage is of another compile than the stages before it."""
    if compile[-1].failed and not stage.is_function:
        return True
    lowered = [earlier for earlier in compile if earlier.is_ttnn]
    if lowered and stage.is_earlier:
        return not _is_side_work(stage, lowered)

    first_title = compile[0].title
    repeats_first_pass = stage.title == first_title and not any(name in first_title for name in _CLEAN_UPS)
    if stage.is_function:
        # That pass is printed once for each function, so only the same function again shows a new start.
        first_pass = (earlier for earlier in compile if earlier.title == first_title)
        return repeats_first_pass and any(earlier.entries.keys() & stage.entries for earlier in first_pass)
    if repeats_first_pass:
        return not lowered or not _is_side_work(stage, lowered)
    return _has_other_entries(stage, lowered)


def _has_other_entries(stage: Stage, lowered: list[Stage]) -> bool:
    """Whether the stage's public functions differ, in name or shapes, from those of the last whole TTNN module."""
    if not stage.entries or not (stage.is_ttnn or stage.is_earlier):
        return False
    whole = next((earlier for earlier in reversed(lowered) if earlier.entries and not earlier.is_function), None)
    if whole is None:
        return False
    shared = whole.entries.keys() & stage.entries.keys()
    if not shared:
        return True
    for name in shared:
        old_shapes = whole.entries[name]
        new_shapes = stage.entries[name]
        # Packing arguments into a tuple, on the way to C++, leaves no shapes to compare.
        if old_shapes and new_shapes and old_shapes != new_shapes:
            return True
    return False


def _is_side_work(stage: Stage, lowered: list[Stage]) -> bool:
    """Whether it holds only what the TTNN module calls, such as functions for the CPU, which are lowered later."""
    if stage.is_ttnn:
        return False
    if "forward_cpu" in stage.ir.text:
        return True
    return all(_is_private_in(lowered, name) for name in stage.entries)


def _is_private_in(stages: list[Stage], function: str) -> bool:
    return any(f"private {function}" in stage.ir.text for stage in stages)
