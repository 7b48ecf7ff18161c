"""Reads a dump of the IR at every pass, as `--mlir-print-ir-after-all` writes it. The last TTNN stage is checked."""

from __future__ import annotations

import re

from ....ir.spacing import without_comments
from ....model.wording import counted
from .outline import holds_module, items_of, op_end, separate, split_modules
from .parts import TTNN_OP, Found, Gap, Passage, blanked, joined
from .stages import Stage, group_by_compile

DUMP_HEADER = re.compile(r"// -----// IR Dump (?P<when>Before|After)? ?(?P<name>[^\s(]*)(?P<rest>[^\n]*)\n?")


def read_dump(passage: Passage, found: Found) -> Passage:
    """Takes the deciding stage of each compile. Returns the lines that are not IR."""
    headers = list(DUMP_HEADER.finditer(passage.text))
    bodies = passage.cut([header.end() for header in headers])
    stages: list[Stage] = []
    rest: list[Passage] = []
    for header, body in zip([None, *headers], bodies, strict=True):
        ir, other_lines = separate(body)
        rest.append(other_lines)
        if holds_module(ir.text):
            stages += _stages_under(header, ir)

    for compile in group_by_compile(stages):
        if found.earlier_stage:
            _take_ttir(compile, found)
        else:
            _take_ttnn(compile, found)
    return joined(rest)


def _stages_under(header: re.Match[str] | None, ir: Passage) -> list[Stage]:
    """The stage that a header announces, and any modules after it: the tool's own output may follow the last dump."""
    first, *printed = split_modules(Passage(DUMP_HEADER.sub("", ir.text), ir.line))
    if header is None:
        announced = Stage("above the first header", first)
    else:
        when = header["when"].lower() if header["when"] else "at"
        announced = Stage(f"{when} {header['name']}", first, failed="Failed" in header["rest"])
    return [announced, *(Stage(f"at line {module.line}", module) for module in printed)]


def _take_ttir(compile: list[Stage], found: Found) -> None:
    """Takes the first TTIR, which is the closest to what the model computes."""
    stage = next((stage for stage in compile if stage.is_ttir), compile[0])
    found.modules.append(stage.ir)


def _take_ttnn(compile: list[Stage], found: Found) -> None:
    # A pass that fails may leave its work half done.
    lowered = [stage for stage in compile if stage.is_ttnn and not stage.failed]
    failure = next((stage for stage in compile if stage.failed), None)
    if failure:
        cause = f"the pass {failure.pass_name} failed, so this compile has no final TTNN"
        found.gaps.append(Gap(failure.ir.line - 1, cause))
        if not lowered and failure.is_ttnn and not failure.has_earlier_ops:
            lowered = [failure]

    if lowered:
        found.modules += _latest(lowered)
        found.notes += _notes_on(lowered[-1], stage_count=len(compile))
    elif failure is None:
        last = next((stage for stage in reversed(compile) if stage.is_earlier), compile[-1])
        found.unfinished.append(last.ir)
        cause = f"this compile never reached TTNN: its last stage is the one {last.title}"
        found.gaps.append(Gap(max(last.ir.line - 1, 1), cause))


def _notes_on(checked: Stage, stage_count: int) -> list[str]:
    note = f"the stage {checked.title}, at line {checked.ir.line}, is the last in TTNN and was checked"
    if stage_count > 1:
        note += f"; its compile has {counted(stage_count, 'stage')} in this dump"
    if checked.title.startswith("before"):
        return [note, f"the dump does not show what {checked.pass_name} made of that stage"]
    return [note]


def _latest(lowered: list[Stage]) -> list[Passage]:
    """The last whole module, with each function as the last pass after it left it."""
    whole: Stage | None = None
    later: dict[tuple[str, ...], Passage] = {}
    for stage in lowered:
        if stage.is_function:
            names = tuple(function["name"] for function in stage.functions)
            later[names] = stage.ir
        else:
            whole = stage
            later.clear()
    functions = sorted(later.values(), key=lambda function: function.line)
    if not functions:
        return [whole.ir] if whole else []

    replaced = {name for names in later for name in names}
    if any(_defines_aliases(function) for function in functions):
        # Aliases cannot stand inside a module, and would clash with each other. So each is checked on its own.
        if whole and any(function["name"] not in replaced for function in whole.functions):
            return [whole.ir, *functions]
        return functions
    if whole is None:
        return [joined(functions)]
    return [_with_functions(whole, functions, replaced)]


def _defines_aliases(ir: Passage) -> bool:
    return any(item.is_alias for item in items_of(without_comments(ir.text)))


def _with_functions(whole: Stage, functions: list[Passage], replaced: set[str]) -> Passage:
    """The module, with these later functions in place of its own of the `replaced` names.

    Each line must keep its number. So the old functions are blanked, and the end of the module moves down past the new.
    """
    text = without_comments(whole.ir.text)
    pieces = []
    position = 0
    end_of_ttnn = None
    for function in whole.functions:
        start = function.start()
        end = op_end(text, start)
        if TTNN_OP.search(text, start, end):
            end_of_ttnn = end
        if function["name"] in replaced:
            pieces += [text[position:start], blanked(text[start:end])]
            position = end
    if end_of_ttnn is None:
        return joined(functions)

    lines = "".join([*pieces, text[position:]]).split("\n")
    head_length = text.count("\n", 0, end_of_ttnn)
    head = Passage("".join(f"{line}\n" for line in lines[:head_length]), whole.ir.line)
    still_open = joined([head, *functions])
    return Passage("\n".join([still_open.text, *lines[head_length:]]), still_open.line)
