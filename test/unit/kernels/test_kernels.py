"""`--kernels`, and the whole graph on the simulator. The ops are few and small, since each new one is compiled."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from support.builder import Builder, dram, i32s
from support.numbers import normal
from ttnn_validate import Validator
from ttnn_validate.cli.main import main
from ttnn_validate.device.simulator import COMPILER_IN_SFPI
from ttnn_validate.kernels.bench import Bench
from ttnn_validate.model.chips import BLACKHOLE, WORMHOLE

TILE = dram(32, 32)


@pytest.fixture
def run(simulator):
    with Validator() as validator:
        yield lambda graph, **options: validator.validate(graph, **{"kernels": True, **options})


def chain(*names, type=TILE):
    b = Builder()
    value = b.argument(type)
    for number, name in enumerate(names):
        value = b.op(name, value, at=f"{name}{number}")
    return b.returning(value)


def masked_attention(count=1):
    """Over 40 keys, so that the mask ends inside a tile."""
    b = Builder()
    query, key, value = (b.argument(dram(1, 1, 40, 32), name) for name in "qkv")
    mask = b.argument(dram(1, 1, 40, 40), "mask")
    settings = {"is_causal": False, "operandSegmentSizes": i32s(1, 1, 1, 1, 0)}
    results = [b.op("scaled_dot_product_attention", query, key, value, mask, **settings) for _ in range(count)]
    return b.returning(*results)


ATTENTION_INPUTS = {"mask": np.zeros((1, 1, 40, 40), np.float32)}


def generic(body):
    """An op with a kernel of its own, and after it one that reads its tensor."""
    b = Builder()
    source, result = b.argument(TILE), b.argument(TILE, "y")
    core = "core_ranges = <[#ttnn.core_range<(0,0), (0,0)>]>"
    arguments = "ct_args = [], common_rt_args = [], rt_args = []"
    kernel = f'#ttnn.source_read_kernel<source = "void kernel_main() {{ {body} }}", {core}, {arguments}>'
    program = f"#ttnn.program<kernels = [{kernel}], cbs = [], semaphores = []>"
    b.op("generic", source, result, to=[], program=program, operandSegmentSizes=i32s(2, 0))
    return b.returning(b.op("neg", result))


def sources(report):
    return [(op.place.op.removeprefix("ttnn."), op.chip or op.reason) for op in report.accuracy.kernels.ops]


def test_each_distinct_op_runs_once_if_its_kernel_agrees_with_the_model(run):
    report = run(chain("neg", "exp", "neg"))
    assert (report.verdict, report.accuracy.values) == ("pass", "kernels")
    assert sources(report) == [("neg", WORMHOLE), ("exp", WORMHOLE), ("neg", "repeat")]
    tally = report.accuracy.kernels.computing
    assert (tally.total, tally.kernels, tally.emulated) == (3, {WORMHOLE: 2}, {"repeat": 1})


def test_a_wrong_kernel_is_blamed_and_its_other_instances_run_too(run):
    report = run(masked_attention(count=2), inputs=ATTENTION_INPUTS, fix_budget=0)
    (finding,) = report.findings
    assert (finding.kind, finding.title, len(finding.places)) == (
        "golden_mismatch",
        "its kernel gives a wrong result",
        2,
    )
    assert [chip for _, chip in sources(report)] == [WORMHOLE, WORMHOLE]
    assert run(masked_attention(), inputs=ATTENTION_INPUTS, kernels=False).verdict == "pass"


def test_a_wrong_kernel_s_operands_are_saved_only_for_a_reproducer(run, monkeypatch):
    saved = []
    monkeypatch.setattr("safetensors.numpy.save", lambda arrays: saved.append(arrays) or b"operands")
    assert run(masked_attention(), inputs=ATTENTION_INPUTS, fix_budget=0).verdict == "fail"
    assert not saved
    (reproducer,) = run(masked_attention(), inputs=ATTENTION_INPUTS, fix_budget=0, repro=True).reproducers
    assert reproducer.data == b"operands"


def test_a_fix_for_a_wrong_kernel_is_verified_on_the_kernel(run):
    report = run(masked_attention(), inputs=ATTENTION_INPUTS, fix=True)
    assert report.repair.verdict == "pass" and "minus infinity" in report.repair.changes[0].summary
    repaired = run(report.repair.text, inputs=ATTENTION_INPUTS, reference=masked_attention())
    assert repaired.verdict == "pass"
    assert sources(repaired)[-1] == ("scaled_dot_product_attention", WORMHOLE)


def test_a_fix_that_takes_the_op_off_the_simulator_is_not_verified(run, monkeypatch):
    def work(op):
        is_padded = op.name.endswith("attention") and op.operands[1].tensor.shape[-2] == 64
        return 1 << 40 if is_padded else 1

    monkeypatch.setattr("ttnn_validate.kernels.source.work_of", work)
    assert run(masked_attention(), inputs=ATTENTION_INPUTS, fix=True).repair.changes == ()


def test_the_script_for_a_wrong_kernel_shows_the_fault_by_itself(simulator, tmp_path):
    graph = tmp_path / "graph.mlir"
    graph.write_text(masked_attention())
    np.savez(tmp_path / "inputs.npz", **ATTENTION_INPUTS)
    flags = ["--kernels", "--fix-budget=0", f"--inputs={tmp_path / 'inputs.npz'}", f"--repro={tmp_path / 'out'}"]
    assert main([str(graph), *flags, f"--json={tmp_path / 'report.json'}"]) == 1
    (result,) = json.loads((tmp_path / "report.json").read_text())["results"]
    assert result["reproducers"] == [{"finding": 0, "op_count": 1, "chip": WORMHOLE}]

    (script,) = (tmp_path / "out").glob("*_golden_mismatch.py")
    ran = subprocess.run([sys.executable, script], capture_output=True, text=True, cwd=tmp_path, check=False)
    assert ran.returncode == 1
    assert f"PCC {result['accuracy']['outputs'][0]['pcc']:.4f}" in ran.stderr


def test_a_refusal_is_no_fault_of_the_graph(run):
    report = run(chain("neg", "asin", "neg", type=dram(32, 32, dtype="f32")), init="zeros")
    assert (report.verdict, report.findings) == ("pass", ())
    assert sources(report) == [("neg", BLACKHOLE), ("asin", "refused"), ("neg", "repeat")]
    on_the_other_chip, refused, _ = report.accuracy.kernels.ops
    assert on_the_other_chip.detail.startswith("Wormhole: UndefinedBehavior")
    assert "Blackhole: UnsupportedFunctionality" in refused.detail


def test_the_terminal_and_the_page_say_where_values_came_from(simulator, tmp_path, capsys):
    graph = tmp_path / "graph.mlir"
    graph.write_text(chain("exp", "neg", "exp"))
    assert main([str(graph), "--kernels", "--no-memory", f"--html={tmp_path / 'page.html'}"]) == 0
    said = capsys.readouterr().out
    assert "3 computing ops: 2 on the simulator of Wormhole, 1 emulated (1 like one whose kernel agreed" in said
    assert '"exp2", alone, emulated' in said and '"exp0", alone  ' in said
    assert "Its values are emulated (the same op ran on line" in (tmp_path / "page.html").read_text()


def test_on_the_whole_graph_a_refusal_is_unchecked_at_its_own_op(run):
    b = Builder()
    first = b.op("neg", b.argument(TILE), at="sound")
    refused = b.op("neg", b.argument(dram(32, 32, dtype="f32")), at="refused")
    report = run(b.returning(first, refused, b.op("exp", first)), kernels=False, device="simulator")
    assert report.verdict == "incomplete"
    assert [(finding.kind, finding.loc) for finding in report.findings] == [("unchecked", "refused")]
    assert report.findings[0].message.startswith("the simulator refuses it: UndefinedBehavior")


def test_an_op_over_the_budget_stays_emulated_and_says_what_it_needs(run):
    report = run(chain("neg"), kernel_budget=2047)
    assert (report.verdict, report.accuracy.values) == ("pass", "emulated")
    assert report.accuracy.kernels.ops[0].detail == "it needs --kernel-budget 2048"
    assert sources(run(chain("neg"), kernel_budget=2048)) == [("neg", WORMHOLE)]


def test_an_op_that_the_mock_refuses_is_not_run_and_the_rest_is(run):
    b = Builder()
    x = b.argument(TILE)
    report = run(b.returning(b.op("bitwise_and", x, x), b.op("neg", x)), fix_budget=0)
    assert [finding.op for finding in report.findings] == ["ttnn.bitwise_and"]
    assert sources(report) == [("bitwise_and", "fails"), ("neg", WORMHOLE)]


def test_a_kernel_that_does_not_compile_is_a_finding(run):
    report = run(generic("nonsense();"), fix_budget=0, repro=True)
    (finding,) = report.findings
    assert (report.verdict, finding.kind, finding.op) == ("fail", "kernel_build", "ttnn.generic")
    assert "'nonsense' was not declared" in finding.notes[0] and "TT_THROW" not in finding.message
    assert [reproducer.chip for reproducer in report.reproducers] == [WORMHOLE]


def test_a_broken_compiler_is_not_the_graphs_fault(run):
    report = run(generic("asm(\\22.error \\5C\\22internal compiler error\\5C\\22\\22);"))
    assert report.verdict == "incomplete"
    assert "sfpi is broken" in report.accuracy.kernels.ops[0].detail


def test_a_compiler_that_cannot_build_the_firmware_gives_no_verdict(run, tmp_path, monkeypatch):
    compiler = tmp_path / "runtime/sfpi" / COMPILER_IN_SFPI
    compiler.parent.mkdir(parents=True)
    compiler.write_text("#!/bin/sh\nexit 1\n")
    compiler.chmod(0o755)
    monkeypatch.setenv("TT_METAL_HOME", str(tmp_path))
    report = run(chain("neg"))
    assert (report.verdict, report.findings) == ("invalid", ())


def test_a_kernel_that_never_ends_is_a_hang(run):
    report = run(generic("volatile int on = 1; while (on) {}"), op_timeout=3, fix_budget=0)
    assert [(finding.kind, finding.op) for finding in report.findings] == [("hang", "ttnn.generic")]


def test_a_large_op_that_runs_out_of_time_may_only_be_slow(run, monkeypatch):
    monkeypatch.setattr("ttnn_validate.kernels.runner.work_of", lambda op: 10_000_000)
    report = run(generic("volatile int on = 1; while (on) {}"), op_timeout=3)
    assert report.verdict == "incomplete"
    assert report.accuracy.kernels.ops[0].detail.endswith("with --op-timeout 500 that is a hang")


def test_an_op_without_host_semantics_gets_its_values_from_its_kernel(run):
    x, y = normal(32, 32), normal(32, 32, seed=1)
    report = run(generic(""), inputs=[x, y])
    assert [(finding.kind, finding.op) for finding in report.findings] == [("unchecked", "ttnn.generic")]
    assert sources(report) == [("generic", WORMHOLE), ("neg", WORMHOLE)]
    goldens = {"result0": -y, "updated_arg0": x, "updated_arg1": y}
    assert run(generic(""), inputs=[x, y], golden=goldens).verdict == "pass"
    wrong = run(generic(""), inputs=[x, y], golden={**goldens, "result0": y}).findings[0]
    assert wrong.kind == "golden_mismatch" and "taken on trust" in wrong.notes[0]


def test_a_convolution_runs_with_its_weights_prepared_again(run):
    b = Builder()
    report = run(b.returning(b.conv2d(b.device(), (8, 8), (32, 32), kernel=1)))
    assert report.verdict == "pass" and sources(report) == [("conv2d", WORMHOLE)]


def test_a_second_run_asks_no_simulator_unless_its_operands_differ(run, monkeypatch):
    first = run(chain("neg", "exp"))
    asked = []
    really_run = Bench.run
    monkeypatch.setattr(Bench, "run", lambda *arguments: asked.append(1) or really_run(*arguments))
    assert run(chain("neg", "exp")) == first and not asked
    assert run(chain("neg", "exp"), cache=False) == first and len(asked) == 2
    run(chain("neg", "exp"), inputs=[np.frombuffer(os.urandom(1024), np.uint8).reshape(32, 32) / 256])
    assert len(asked) == 4


@pytest.mark.parametrize("command", [[], ["run", "--use-graph-capture"]])
def test_without_a_simulator_it_names_the_command_that_installs_one(command, tmp_path, capsys):
    graph = tmp_path / "graph.mlir"
    graph.write_text(chain("neg"))
    assert main([*command, str(graph), "--kernels"]) == 2
    assert "ttnn-validate --install-simulator" in capsys.readouterr().err


def test_in_python_a_missing_simulator_is_no_verdict(check):
    report = check(chain("neg"), kernels=True)
    assert report.verdict == "invalid" and "--install-simulator" in report.error.message
