"""A large L1 tensor, planted in real optimised models."""

import re

import pytest

from support.builder import dram, l1, per_core
from support.places import CORPUS, needs_corpus


def planted(text, kib, share):
    """The tensor is made `share` of the way through the last function, and read at its end."""
    lines, shape = text.split("\n"), per_core(kib)
    start = max(n for n, line in enumerate(lines) if "func.func" in line and "const_eval" not in line)
    end = next(n for n in range(start, len(lines)) if re.match(r"\s*return", lines[n]))
    lines.insert(end, f'%late = "ttnn.neg"(%hog) : ({l1(*shape).text}) -> {dram(*shape).text} loc("late")')
    made = '%own = "ttnn.get_device"() : () -> !ttnn.device\n%hog = "ttnn.zeros"(%own) '
    made += f'<{{shape = #ttnn.shape<{shape[0]}x{shape[1]}>}}> : (!ttnn.device) -> {l1(*shape).text} loc("hog")'
    lines.insert(start + 1 + int((end - start) * share), made)
    return "\n".join(lines)


@needs_corpus
@pytest.mark.parametrize(
    "model", ["bert_encoder_block_O2", "llama_3_2_1b_decode_block_O2", "segformer_vision_layer_O2"]
)
@pytest.mark.parametrize(("kib", "share"), [(1200, 0), (900, 0.3)])
def test_the_culprit_is_named_the_repair_validates_and_the_reproducer_is_small(check, model, kib, share):
    report = check(planted((CORPUS / f"models/{model}.mlir").read_text(), kib, share), fix=True, repro=True)
    assert {finding.culprit.loc for finding in report.findings if not finding.follows} == {"hog"}
    assert check(report.repair.text).verdict == "pass"
    reproducer = report.reproducers[0]
    assert reproducer.op_count <= 10
    assert check(reproducer.text, fix_budget=0).findings[0].kind == report.findings[0].kind
