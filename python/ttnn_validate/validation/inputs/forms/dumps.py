"""A dump of the IR at every pass, as `--mlir-print-ir-after-all` writes it. The last TTNN stage decides."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

from ....ir.spacing import without_comments
from ....ir.syntax import SYMBOL
from ....model.wording import counted
from .outline import SectionKind, holds_module, items_of, op_end, separate, split_modules
from .parts import TTNN_OP, Found, Gap, Passage, blanked, joined

DUMP_HEADER = re.compile(r"// -----// IR Dump (?P<moment>Before|After)? ?(?P<name>[^\s(]*)(?P<rest>[^\n]*)\n?")
_EARLIER_OP = re.compile(r'(?:= "?|")(?:ttir|stablehlo|vhlo)\.\w+(?:"\(|[ (])')
_HLO_OP = re.compile(r'= "?(?:stablehlo|vhlo)\.')
_FUNCTION = re.compile(rf"^[ \t]*func\.func (?P<private>private )?(?:public )?(?P<name>{SYMBOL})(?P<rest>[^\n]*)", re.M)
_SHAPE = re.compile(r"%[\w$.-]+: tensor<((?:\d+x)*)")
_CLEAN_UPS = ("Canonicalizer", "CSE", "SymbolDCE", "Inliner", "RemoveDeadValues")


@dataclass(frozen=True)
class _Stage:
    """The IR under one header."""

    title: str
    """Such as `after Canonicalizer`."""
    failed: bool
    ir: Passage

    @cached_property
    def is_ttnn(self) -> bool:
        return bool(TTNN_OP.search(self.ir.text))

    @cached_property
    def is_earlier(self) -> bool:
        return not self.is_ttnn and bool(_EARLIER_OP.search(self.ir.text))

    @cached_property
    def is_function(self) -> bool:
        """A pass that runs on functions prints each on its own."""
        kinds = (item.kind for item in items_of(without_comments(self.ir.text)))
        return (
            next((kind for kind in kinds if kind in (SectionKind.MODULE, SectionKind.FUNCTION)), None)
            is SectionKind.FUNCTION
        )

    @cached_property
    def functions(self) -> list[re.Match[str]]:
        return list(_FUNCTION.finditer(self.ir.text))

    @cached_property
    def entries(self) -> dict[str, list[str]]:
        """The shapes of the arguments of each public function."""
        return {found["name"]: _SHAPE.findall(found["rest"]) for found in self.functions if not found["private"]}


def read_dump(passage: Passage, found: Found) -> Passage:
    """Takes the deciding stage of each compile. Returns the lines that are not IR."""
    headers = list(DUMP_HEADER.finditer(passage.text))
    before, *bodies = passage.cut([header.end() for header in headers])
    stages: list[_Stage] = []
    rest: list[Passage] = []
    for header, body in zip([None, *headers], [before, *bodies], strict=True):
        ir, others = separate(body)
        rest.append(others)
        if not holds_module(ir.text):
            continue
        title = f"{header['moment'] or 'at'} {header['name']}" if header else "above the first header"
        title = title[0].lower() + title[1:]
        first, *printed = split_modules(Passage(DUMP_HEADER.sub("", ir.text), ir.line))
        stages.append(_Stage(title, bool(header and "Failed" in header["rest"]), first))
        # The tool's own output may follow the last dump.
        stages += [_Stage(f"at line {module.line}", False, module) for module in printed]
    for compile in _compiles(stages):
        if found.earlier_stage:
            _take_ttir(compile, found)
        else:
            _take_ttnn(compile, found)
    return joined(rest)


def _compiles(stages: list[_Stage]) -> list[list[_Stage]]:
    compiles: list[list[_Stage]] = []
    for stage in stages:
        if not compiles or _begins_another(stage, compiles[-1]):
            compiles.append([])
        compiles[-1].append(stage)
    return compiles


def _begins_another(stage: _Stage, compile: list[_Stage]) -> bool:
    """Whether the stage is of another compile than the stages before it."""
    if compile[-1].failed and not stage.is_function:
        return True
    lowered = [earlier for earlier in compile if earlier.is_ttnn]
    if lowered and stage.is_earlier:
        return not _is_side_work(stage, lowered)
    first = compile[0]
    if stage.title == first.title and not any(name in stage.title for name in _CLEAN_UPS):
        if not stage.is_function:
            return not (lowered and _is_side_work(stage, lowered))
        if any(earlier.title == first.title and earlier.entries.keys() & stage.entries for earlier in compile):
            return True
    if not stage.entries or not (stage.is_ttnn or stage.is_earlier):
        return False
    whole = next((earlier for earlier in reversed(lowered) if earlier.entries and not earlier.is_function), None)
    if whole is None or stage.is_function:
        return False
    shared = whole.entries.keys() & stage.entries.keys()
    # Packing arguments into a tuple, on the way to C++, leaves no shapes to compare.
    pairs = ((whole.entries[name], stage.entries[name]) for name in shared)
    return not shared or any(old and new and old != new for old, new in pairs)


def _is_side_work(stage: _Stage, lowered: list[_Stage]) -> bool:
    """Whether it holds only what the TTNN module calls, such as functions for the CPU, which are lowered later."""
    if stage.is_ttnn:
        return False
    if "forward_cpu" in stage.ir.text or not stage.entries:
        return True
    return all(any(f"private {name}" in earlier.ir.text for earlier in lowered) for name in stage.entries)


def _take_ttir(compile: list[_Stage], found: Found) -> None:
    """The first TTIR is the closest to what the model computes."""
    ttir = (stage for stage in compile if stage.is_earlier and not _HLO_OP.search(stage.ir.text))
    found.modules.append(next(ttir, compile[0]).ir)


def _take_ttnn(compile: list[_Stage], found: Found) -> None:
    failure = next((stage for stage in compile if stage.failed), None)
    # A pass that fails may leave its work half done.
    lowered = [stage for stage in compile if stage.is_ttnn and not stage.failed]
    if not lowered and failure and failure.is_ttnn and not _EARLIER_OP.search(failure.ir.text):
        lowered = [failure]
    if failure:
        name = failure.title.partition(" ")[2]
        found.gaps.append(Gap(failure.ir.line - 1, f"the pass {name} failed, so this compile has no final TTNN"))
    if not lowered:
        last = next((stage for stage in reversed(compile) if stage.is_earlier), compile[-1])
        if not failure:
            found.unfinished.append(last.ir)
            cause = f"this compile never reached TTNN: its last stage is the one {last.title}"
            found.gaps.append(Gap(max(last.ir.line - 1, 1), cause))
        return
    found.modules += _latest(lowered)
    note = f"the stage {lowered[-1].title}, at line {lowered[-1].ir.line}, is the last in TTNN and was checked"
    if len(compile) > 1:
        note += f"; its compile has {counted(len(compile), 'stage')} in this dump"
    found.notes.append(note)
    if lowered[-1].title.startswith("before"):
        found.notes.append(f"the dump does not show what {lowered[-1].title.partition(' ')[2]} made of that stage")


def _latest(lowered: list[_Stage]) -> list[Passage]:
    """The last whole module, with each function as the last pass after it left it."""
    whole: _Stage | None = None
    later: dict[tuple[str, ...], Passage] = {}
    for stage in lowered:
        if stage.is_function:
            later[tuple(found["name"] for found in stage.functions)] = stage.ir
        else:
            whole = stage
            later.clear()
    functions = sorted(later.values(), key=lambda function: function.line)
    if not functions:
        return [whole.ir] if whole else []
    replaced = {name for names in later for name in names}
    # Aliases cannot stand inside a module, and would clash with each other.
    if any(item.name.startswith(("#", "!")) for ir in functions for item in items_of(without_comments(ir.text))):
        has_others = whole is not None and any(found["name"] not in replaced for found in whole.functions)
        return [whole.ir, *functions] if whole and has_others else functions
    return [_with_functions(whole, functions, replaced) if whole else joined(functions)]


def _with_functions(whole: _Stage, functions: list[Passage], replaced: set[str]) -> Passage:
    """The module's text, left open until the later functions have had their lines."""
    text = without_comments(whole.ir.text)
    spans = [(found.start(), op_end(text, found.start())) for found in whole.functions]
    on_device = [span for span in spans if TTNN_OP.search(text, *span)]
    if not on_device:
        return joined(functions)
    cut = on_device[-1][1]
    pieces = []
    position = 0
    for found, (start, end) in zip(whole.functions, spans, strict=True):
        if found["name"] in replaced:
            pieces += [text[position:start], blanked(text[start:end])]
            position = end
    lines = "".join([*pieces, text[position:]]).split("\n")
    kept = text.count("\n", 0, cut)
    opened = joined([Passage("\n".join([*lines[:kept], ""]), whole.ir.line), *functions])
    return Passage("\n".join([opened.text, *lines[kept:]]), opened.line)
