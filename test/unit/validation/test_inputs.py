import gzip
import re
from dataclasses import replace

import pytest
from iree.compiler import ir

from support.builder import dram
from support.faults import fault, one_op, passing
from support.ttmlir_binary import ttnn_binary
from ttnn_validate.model.limits import MAX_FILE_BYTES
from ttnn_validate.validation.inputs.graph import Graph

BAD = fault("blocks")
TTIR = """func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "ttir.relu"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
"""


def logged(text, stage="ttnn"):
    return (
        f"12:00 module_builder.cc:9 1| MLIR Module {stage}:\n{text}------ END OF MLIR MODULE ------\nlater {{ noise\n"
    )


def other_bindings(text):
    context = ir.Context()
    context.allow_unregistered_dialects = True
    return ir.Module.parse(text, context)


def essence(report):
    return report.verdict, [(f.kind, f.op, f.loc, f.message, f.explanation, f.fixes) for f in report.findings]


@pytest.mark.parametrize(
    "given",
    [
        pytest.param(BAD.replace("\n", "\r\n").encode(), id="crlf"),
        pytest.param(BAD.replace("\n", "\r").encode(), id="cr"),
        pytest.param(f"\x1b[2m{BAD}\x1b[0m", id="coloured"),
        pytest.param(BAD.replace(" ", "\u00a0"), id="no-break-spaces"),
        pytest.param(BAD.encode("utf-8-sig"), id="bom"),
        pytest.param(BAD.encode("utf-16"), id="utf16"),
        pytest.param(gzip.compress(BAD.encode()), id="gzip"),
        pytest.param(Graph.of_text(BAD).binary, id="ttnv"),
        pytest.param(ttnn_binary(BAD), id="ttnn"),
        pytest.param(gzip.compress(ttnn_binary(BAD)), id="gzipped-ttnn"),
        pytest.param(BAD.replace('loc("bad")', "loc(#here)") + '#here = loc("bad")\n', id="aliased"),
    ],
)
def test_other_encodings_give_the_very_same_findings(check, given):
    found, clean = (check(graph).findings for graph in (given, BAD))
    assert [replace(finding, ir="") for finding in found] == [replace(finding, ir="") for finding in clean]
    assert clean


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(logged(TTIR, "ttir") + logged(BAD), id="log"),
        pytest.param(f"// RUN: x\n// -----\n{passing()}\n// -----\n{BAD}// -----\n", id="chunks"),
        pytest.param(
            f"// -----// IR Dump Before A //----- //\n{TTIR}// -----// IR Dump After A //----- //\n{BAD}", id="dumps"
        ),
        pytest.param(
            other_bindings(BAD).operation.get_asm(enable_debug_info=True, print_generic_op_form=True), id="generic"
        ),
    ],
)
def test_lines_count_in_the_file_that_holds_the_module(check, text):
    report = check(text, fix=True)
    assert essence(report) == essence(check(BAD))
    assert '"ttnn.matmul"' in text.split("\n")[report.findings[0].line - 1]
    assert check(report.repair.text).verdict == "pass"


def test_a_module_of_other_bindings_is_taken(check):
    assert essence(check(other_bindings(BAD))) == essence(check(BAD))


def test_without_locations_the_line_still_names_the_op(check):
    (finding,) = check(re.sub(r' loc\("\w+"\)', "", BAD)).findings
    assert (finding.loc, finding.line) == ("unknown", check(BAD).findings[0].line)


def test_a_repair_keeps_line_ends_and_the_byte_order_mark(check):
    text = "\ufeff" + f"{passing()}// -----\n{BAD}".replace("\n", "\r\n")
    assert check(text.encode(), fix=True).repair.text == text.replace("in0_block_w = 4", "in0_block_w = 3")


@pytest.mark.parametrize("value", ["dense_resource<__elided__>", "dense<1.5>"])
def test_constants_need_no_elements(check, value):
    text = one_op("constant", [], dram(64, 64), value=f"{value} : tensor<64x64xbf16>")
    assert check(text).verdict == "pass"


RECURSIVE = passing(1).replace("    return", "    func.call @again() : () -> ()\n    return")[:-2]
RECURSIVE += "func.func @again() {\n func.call @again() : () -> ()\n return\n}\n}\n"


@pytest.mark.parametrize(
    ("given", "cause", "has_line"),
    [
        (b"", "it is empty", False),
        (b"// nothing\n", "only comments", False),
        (BAD[: BAD.index("ttnn.matmul") + 20].encode(), "expected", True),
        (b"module {}", "no TTNN ops", False),
        (TTIR.encode(), "this is TTIR, not TTNN; lower it first with tt-mlir: ttmlir-opt --ttir-to-ttnn", False),
        (TTIR.replace("ttir.relu", "stablehlo.abs").encode(), "this is StableHLO", False),
        (logged(TTIR, "ttir").encode(), "this is TTIR", False),
        (logged(BAD).encode()[:-60], "the log is cut off", True),
        (passing().replace("tensor<64x", "tensor<?x").encode(), "dynamic shapes", True),
        (RECURSIVE.encode(), "recursion cannot be run: @again -> @again", True),
        (b"module {\n \xff }", "not UTF-8", True),
        (b"\x00\xff" * 50, "neither MLIR text nor", False),
        (gzip.compress(BAD.encode())[:-30], "gzip data is damaged", False),
        (ttnn_binary(BAD)[:200], "truncated", False),
        (ttnn_binary("module {"), "in the MLIR that it embeds", False),
        (b"module {" * 5000, "nest deeper than", False),
        (b"#a = [#a]\nmodule {}", "refers to itself", False),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_bad_input_is_invalid_with_its_cause(check, given, cause, has_line):
    report = check(given)
    assert (report.verdict, report.findings) == ("invalid", ())
    assert cause in report.error.message
    assert (report.error.line is not None) == has_line


def test_a_file_past_the_limit_is_refused_unread(check, tmp_path):
    with open(tmp_path / "huge.mlir", "wb") as sparse:
        sparse.truncate(MAX_FILE_BYTES + 1)
    assert "larger than the limit of 1 GiB" in check(tmp_path / "huge.mlir").error.message


def test_calls_that_multiply_past_the_op_limit_are_refused(check):
    call = "func.call @f{}() : () -> ()\n"
    functions = "".join(f"func.func private @f{n}() {{\n{call.format(n + 1) * 2}return\n}}\n" for n in range(40))
    text = passing(1)[:-2] + functions + "func.func private @f40() {\nreturn\n}\n}\n"
    assert "more than 1,000,000 ops" in check(text).error.message
