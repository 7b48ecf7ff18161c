"""Reads the modules that tt-xla logs at each stage of a compile."""

from __future__ import annotations

import re

from ....model.errors import ParseError
from .parts import Found, Gap, Passage, blanked, line_before

LOG_END = "END OF MLIR MODULE"
_LOG_START = re.compile(r"MLIR Module (?P<stage>\w+):[^\n\"]*$", re.MULTILINE)
_EARLIER_STAGES = ("vhlo", "shlo", "stablehlo", "ttir")


def is_stage_log(text: str) -> bool:
    return bool(_markers(text))


def read_stage_log(passage: Passage, found: Found) -> Passage:
    """Takes the TTNN module of each compile. Returns the log without its modules."""
    markers = _markers(passage.text)
    next_lines = [min(marker.end() + 1, len(passage.text)) for marker in markers]
    before, *entries = passage.cut(next_lines)
    rest = [before.text]
    # The stages of the compile that is under way, by name, until it reaches TTNN.
    lowering: dict[str, Passage] = {}
    has_ttnn = False
    for marker, entry in zip(markers, entries, strict=True):
        stage = marker["stage"]
        if stage == "ttnn" and not found.earlier_stage and LOG_END not in entry.text:
            raise ParseError(f"the log is cut off: no '{LOG_END}' follows this module", entry.line - 1)
        end = _module_end(entry.text)
        module = Passage(entry.text[:end], entry.line)
        rest += [blanked(module.text), entry.text[end:]]

        if stage.startswith(_EARLIER_STAGES):
            begins_another_compile = stage in lowering or stage == "vhlo"
            if lowering and begins_another_compile:
                _end_without_ttnn(lowering, found)
            lowering[stage] = module
            has_ttnn = False
        elif stage == "ttnn" or (stage.startswith("ttnn") and not has_ttnn):
            if found.earlier_stage:
                module = lowering.get("ttir", module)
            found.modules.append(module)
            lowering.clear()
            has_ttnn = True
        else:
            found.notes.append(f"the log's modules of the stage {stage} were skipped")
    if lowering:
        _end_without_ttnn(lowering, found)
    return Passage("".join(rest), passage.line)


def _module_end(entry: str) -> int:
    """The start of the line that closes a logged module. If there is none, the end of the last whole line."""
    module, _, _ = entry.partition(LOG_END)
    return module.rfind("\n") + 1


def _end_without_ttnn(lowering: dict[str, Passage], found: Found) -> None:
    """Records a compile that never reached TTNN. `lowering` holds its stages, and is emptied for the next."""
    stage, module = lowering.popitem()
    lowering.clear()
    if found.earlier_stage:
        found.modules.append(module)
        return
    found.unfinished.append(module)
    found.gaps.append(Gap(module.line - 1, f"this compile never reached TTNN: its last stage in the log is {stage}"))


def _markers(text: str) -> list[re.Match[str]]:
    return [marker for marker in _LOG_START.finditer(text) if not _is_commented(text, marker.start())]


def _is_commented(text: str, position: int) -> bool:
    return line_before(text, position).lstrip().startswith("//")
