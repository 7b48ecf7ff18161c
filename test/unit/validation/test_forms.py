"""IR as people paste, log and dump it."""

import io
import re

import pytest
from iree.compiler import ir

from support.builder import Builder, dram
from support.faults import fault, passing
from support.places import EXAMPLES, run
from ttnn_validate.validation.inputs.document import read_document

BAD = fault("blocks")
GOOD = passing()
TTIR = """module {
  func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
    %0 = "ttir.relu"(%x) : (tensor<4xf32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
}
"""
EMITPY = 'module {\n  func.func @main() {\n    %0 = emitpy.call_opaque "ttnn.add"(%1) : (i1) -> i1\n  }\n}\n'
PASS = "--ttnn-validate-graph-capture"


def parsed(text):
    context = ir.Context()
    context.allow_unregistered_dialects = True
    return ir.Module.parse(text.replace("#dram>", "#ttnn.buffer_type<dram>>"), context)


def inlined(text):
    """As MLIR prints a function or an op on its own: with no aliases."""
    return parsed(text).operation.get_asm(enable_debug_info=True, use_local_scope=True) + "\n"


def function_of(text):
    return "\n".join(inlined(text).strip().split("\n")[1:-1]) + "\n"


def op_of(text, name):
    return next(line.strip() for line in text.split("\n") if f'"ttnn.{name}"' in line)


def dumped(name, text, moment="After"):
    return f"// -----// IR Dump {moment} {name} (flag) //----- //\n{text}\n"


def logged(stage, text):
    return f"2026-01-01 10:00:00.123 (1.2s) builder.cc:9 1| MLIR Module {stage}:\n{text}--- END OF MLIR MODULE ---\n"


def prefixed(prefix, text):
    return "".join(f"{prefix}{line}\n" for line in text.splitlines())


def with_location_aliases(text):
    return '#loc1 = loc("first")\n' + re.sub(r'loc\("(bad|relu1)"\)', "loc(#loc2)", text) + '#loc2 = loc("bad")\n'


BAD_OP = op_of(inlined(BAD), "matmul")
ALIASED_OP = op_of(BAD, "matmul")
ALIASES = BAD[: BAD.index("module")]
GOOD_OP = f'%9 = "ttnn.relu"(%4#1) : ({dram(32, 32).text}) -> {dram(32, 32).text}'
PREFIXES = [
    "2026-01-02T03:04:05.1234567Z ",
    "test\tRun pytest\t2026-01-02T03:04:05.1234567Z ",
    "[2026-01-02T03:04:05.123Z] ",
    "2026-01-02T03:04:05.123456Z 01O ",
    "2026-01-02T03:04:05.1+01:00 stderr F ",
    "2026-01-02 03:04:05,123 - INFO - ",
    "Jan  2 03:04:05 host python[12]: ",
    "03:04:05 ",
    "[   12.345] ",
    "#12 3.456 ",
    "worker-1  | ",
    "2026-01-02T03:04:05Z [rank0]: ",
    "[1,0]<stderr>:",
    "> ",
    "E   ",
]
FAILING = {
    "bare op": BAD_OP,
    "op in backticks": f"`{BAD_OP}`\n",
    "op without a result name": BAD_OP.partition(" = ")[2],
    "op over several lines": "\n" + BAD_OP.replace(" : (", "\n  : (").replace(") -> tensor", ")\n  -> tensor"),
    "op under its aliases": ALIASES + ALIASED_OP,
    "ops of a body": f"{GOOD_OP}\n// then\n{BAD_OP}\n",
    "operation ir": f"error: it failed validation\nOperation IR: {BAD_OP.partition(' = ')[2]}\nAborted\n",
    "unknown values": "Operation IR: " + re.sub(r"%arg\d", "<<UNKNOWN SSA VALUE>>", BAD_OP),
    "executed": "".join(
        f"  RuntimeTTNN | DEBUG | Executing operation: {op}\nnoise {{\n"
        for op in (GOOD_OP, "%1 = ttcore.load_cached(@f, []) : () -> i1", BAD_OP, GOOD_OP, BAD_OP)
    ),
    "fences": f"It's {{ broken:\n```sh\nttrt run x\n```\n```mlir\n{GOOD}```\nand\n~~~\n$ cat x\n{BAD}~~~\nThanks\n",
    "fence with a long signature": "```\n" + BAD.replace(", %arg1", ",\n %arg1", 1) + "```\n",
    "aliases in another fence": f"Given\n```\n{ALIASES}```\nthis fails:\n```\n{ALIASED_OP}\n```\n",
    "log in a fence": f"See\n```\n{logged('ttir', TTIR)}{logged('ttnn', BAD)}```\n",
    "log with executed ops": f"{logged('ttnn', BAD)}Executing operation: {BAD_OP}\n",
    "modules in a row": with_location_aliases(GOOD) + with_location_aliases(BAD) + with_location_aliases(GOOD),
    "modules without aliases": inlined(GOOD) + inlined(BAD),
    "functions in a row": function_of(GOOD) + function_of(BAD),
    "dump": dumped("A", TTIR) + dumped("B", BAD) + dumped("ToEmitPy", EMITPY) + "done {\n",
    "dump of two compiles": "".join(dumped("A", TTIR) + dumped("B", text) for text in (BAD, GOOD)),
    "one pass of two compiles": dumped("TTNNDeallocate", BAD) + dumped("TTNNDeallocate", GOOD),
    "dump that ends in functions": dumped("A", GOOD) + dumped("B", function_of(GOOD)) + dumped("C", function_of(BAD)),
    "dump with timestamps": prefixed(PREFIXES[0], "##[group]Run\n" + dumped("A", TTIR) + dumped("B", BAD, "Before")),
    **{f"prefix {prefix!r}": prefixed(prefix, BAD) for prefix in PREFIXES},
}


@pytest.mark.parametrize("name", FAILING)
def test_the_error_is_found_at_its_line_and_repaired(check, name):
    text = FAILING[name]
    report = check(text.encode(), fix=True)
    (finding,) = report.findings
    assert (report.verdict, finding.kind, finding.loc) == ("fail", "program_config", "bad")
    assert '"ttnn.matmul"' in text.split("\n")[finding.line - 1]
    assert "func.func" not in finding.ir
    assert report.notes
    assert "in0_block_w = 3" in report.repair.text
    assert check(report.repair.text).verdict == "pass"


def test_modules_in_a_row_are_repaired_in_place(check):
    text = FAILING["modules in a row"]
    assert check(text, fix=True).repair.text == text.replace("in0_block_w = 4", "in0_block_w = 3")


MENDED = BAD.replace("in0_block_w = 4", "in0_block_w = 3")
HOISTED = TTIR.replace("@main(%x: tensor<4xf32>) -> tensor<4xf32>", '@h(%x: f32) attributes {t = "forward_cpu"}')


@pytest.mark.parametrize(
    "text",
    [
        dumped("A", TTIR) + dumped("B", BAD) + dumped("C", MENDED),
        dumped("Canonicalizer", BAD) + dumped("Canonicalizer", MENDED),
        dumped("A", BAD) + dumped("B", function_of(MENDED)),
        dumped("A", BAD) + dumped("B", HOISTED) + dumped("C", MENDED) + dumped("D", HOISTED),
        dumped("A", BAD) + MENDED,
    ],
    ids=["later pass", "same clean-up", "later function", "cpu module", "final output"],
)
def test_the_last_ttnn_stage_of_a_dump_decides(check, text):
    report = check(text)
    assert report.verdict == "pass"
    assert "is the last in TTNN" in report.notes[0]


@pytest.mark.parametrize(
    ("text", "cause", "marker"),
    [
        (logged("ttnn", GOOD) + logged("ttir", TTIR), "never reached TTNN", "Module ttir"),
        (logged("shlo", TTIR) + logged("ttir", TTIR) * 2 + logged("ttnn", GOOD), "never reached TTNN", "Module ttir"),
        (logged("ttnn", GOOD) + logged("vhlo", TTIR)[:-40], "never reached TTNN", "Module vhlo"),
        (dumped("A", GOOD) + dumped("B", TTIR), "never reached TTNN", "After B"),
        (dumped("A", GOOD) + dumped("B Failed", GOOD), "the pass B failed", "B Failed"),
        (f"Operation IR: {GOOD_OP}\nOperation IR: {BAD_OP[:-90]}", "cut off", "matmul"),
        (f"Operation IR: {GOOD_OP}\nOperation IR: {ALIASED_OP}", "is used but not defined", "matmul"),
        (f"```\n{GOOD}```\nbut {BAD_OP} fails\n", "outside every module", "matmul"),
    ],
    ids=["last", "earlier", "cut off", "dump", "failed pass", "half an op", "no aliases", "prose"],
)
def test_what_cannot_be_checked_keeps_the_file_from_passing(check, text, cause, marker):
    report = check(text)
    (finding,) = report.findings
    assert (report.verdict, finding.kind) == ("incomplete", "unchecked")
    assert cause in finding.message
    assert marker in text.split("\n")[finding.line - 1]


def test_pasted_ops_run_in_order_as_one_function(check):
    tensor = dram(32, 32).text
    free = f'"ttnn.deallocate"(%4#1) <{{force = true}}> : ({tensor}) -> ()'
    (finding,) = check(f"{free}\n{GOOD_OP}\nreturn %9 : {tensor}\n").findings
    assert (finding.kind, finding.line) == ("use_after_free", 2)


def test_a_lone_op_is_given_its_device(check):
    graph = Builder()
    text = graph.returning(graph.conv2d(graph.device(), (32, 32), (32, 32)))
    assert check(op_of(inlined(text), "conv2d").encode()).verdict == "pass"


def test_missing_location_aliases_are_noted_and_repaired_around(check):
    report = check(BAD.replace('loc("bad")', "loc(fused[#loc7, #loc8])"), fix=True)
    assert (report.findings[0].line, report.repair.verdict) == (check(BAD).findings[0].line, "pass")
    assert "#loc7" in report.notes[0]


def bytecode():
    stream = io.BytesIO()
    parsed(BAD).operation.write_bytecode(stream)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (ALIASED_OP, "the alias #ttnn_layout is used but not defined"),
        (BAD[len(ALIASES) :], "--mlir-print-local-scope"),
        (BAD_OP.partition(" : (")[0], "lacks its types"),
        (f"{GOOD_OP}\n...\n{BAD_OP}", "neither an op with its types nor an alias"),
        (GOOD_OP.replace(" : (", " <{cluster_axis = 1}> : ("), "works across a mesh"),
        ("```\nls\n```\n", "holds no module"),
        (dumped("A", TTIR), "this is TTIR"),
        (bytecode(), "without --emit-bytecode"),
        (parsed(BAD).operation.get_asm(enable_debug_info=True, pretty_debug_info=True), "--mlir-pretty-debuginfo"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_form_that_cannot_be_read_is_named(check, given, cause):
    assert cause in check(given if isinstance(given, bytes) else given.encode()).error.message


def test_words_of_a_log_in_a_comment_or_a_name_do_not_make_a_log():
    text = "// Operation IR: x\n" + GOOD.replace('"relu1"', '"Executing operation: y"')
    assert not read_document(text.encode()).is_extract


@pytest.mark.parametrize("form", [logged("ttir", TTIR) + logged("ttnn", GOOD), dumped("A", TTIR) + dumped("B", GOOD)])
def test_a_log_or_a_dump_gives_its_ttir_as_the_reference(form):
    (module,) = read_document(form.encode(), earlier_stage=True).modules()
    assert module.strip() == TTIR.strip()


def test_the_tools_take_a_lone_op(tmp_path):
    (tmp_path / "op.txt").write_text(f"Operation IR: {GOOD_OP}\n")
    printed = run("opt", PASS, "op.txt", cwd=tmp_path)
    assert (printed.returncode, printed.stdout[:9]) == (0, "func.func")
    assert run("translate", "--ttnn-to-flatbuffer", "op.txt", "-o", "op.ttnv", cwd=tmp_path).returncode == 0
    assert run("run", "--use-graph-capture", "op.txt", "op.ttnv", cwd=tmp_path).returncode == 0


def test_no_tool_passes_a_log_whose_last_compile_died(tmp_path):
    (tmp_path / "log").write_text(logged("ttnn", (EXAMPLES / "mlp.mlir").read_text()) + logged("ttir", TTIR))
    reports = ["--json", "j", "--html", "h", "--junit", "u", "--sarif", "s", "--repro", "r", "--visualizer", "v"]
    assert run("log", *reports, cwd=tmp_path).returncode == 3
    assert run("opt", PASS, "log", cwd=tmp_path).returncode == 3
    assert run("translate", "--ttnn-to-flatbuffer", "log", "-o", "x", cwd=tmp_path).returncode == 2
    run("run", "--use-graph-capture", "log", "--result-file", "result.json", cwd=tmp_path)
    assert '"result": "pass"' not in (tmp_path / "result.json").read_text()


def test_what_cannot_be_checked_is_an_error_under_strict(check):
    report = check(logged("ttnn", GOOD) + logged("ttir", TTIR), strict=True)
    (finding,) = report.findings
    assert (report.verdict, finding.kind, finding.severity) == ("fail", "unchecked", "error")
