"""The modules that tt-xla logs at each stage of a compile."""

from __future__ import annotations

import re

from ....model.errors import ParseError
from .parts import Found, Gap, Passage, blanked

LOG_END = "END OF MLIR MODULE"
_LOG_START = re.compile(r"MLIR Module (\w+):[^\n\"]*$", re.MULTILINE)
_EARLIER_STAGES = ("vhlo", "shlo", "stablehlo", "ttir")


def is_stage_log(text: str) -> bool:
    return bool(_markers(text))


def read_stage_log(passage: Passage, found: Found) -> Passage:
    """Takes the TTNN module of each compile. Returns the log without its modules."""
    markers = _markers(passage.text)
    before, *entries = passage.cut([min(marker.end() + 1, len(passage.text)) for marker in markers])
    rest = [before.text]
    lowering: dict[str, Passage] = {}
    has_ttnn = False
    for marker, entry in zip(markers, entries, strict=True):
        stage = marker[1]
        end = entry.text.find(LOG_END)
        if end < 0 and stage == "ttnn" and not found.earlier_stage:
            raise ParseError(f"the log is cut off: no '{LOG_END}' follows this module", entry.line - 1)
        end = entry.text.rfind("\n", 0, end if end >= 0 else None) + 1
        module = Passage(entry.text[:end], entry.line)
        rest += [blanked(module.text), entry.text[end:]]
        if stage.startswith(_EARLIER_STAGES):
            if stage in lowering or (stage == "vhlo" and lowering):
                _end_without_ttnn(lowering, found)
            lowering[stage] = module
            has_ttnn = False
        elif stage == "ttnn" or (stage.startswith("ttnn") and not has_ttnn):
            found.modules.append(lowering.get("ttir", module) if found.earlier_stage else module)
            lowering.clear()
            has_ttnn = True
        else:
            found.notes.append(f"the log's modules of the stage {stage} were skipped")
    if lowering:
        _end_without_ttnn(lowering, found)
    return Passage("".join(rest), passage.line)


def _end_without_ttnn(lowering: dict[str, Passage], found: Found) -> None:
    """`lowering` holds the stages of one compile, and is emptied for the next."""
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
    return text[text.rfind("\n", 0, position) + 1 : position].lstrip().startswith("//")
