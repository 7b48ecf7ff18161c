"""Choosing the formats of a compiled graph."""

import itertools
import json
from dataclasses import replace

import numpy as np
import pytest

from support.builder import Builder, dram, host
from support.numbers import config, normal
from support.places import run
from ttnn_validate import Options, Validator
from ttnn_validate.dialect.attributes import argument_type
from ttnn_validate.formats.choice import Case
from ttnn_validate.formats.choice import choose as choose_among
from ttnn_validate.formats.compiled import choose_for_graph
from ttnn_validate.formats.weights import Rules
from ttnn_validate.model.accuracy import Tolerance
from ttnn_validate.model.types import DType
from ttnn_validate.validation.analyses.accuracy.analysis import prepare_goldens
from ttnn_validate.validation.inputs.graph import Graph
from ttnn_validate.validation.inputs.sources import as_source

ROWS = 128
WIDTH = 64
GAINS = {"loud.weight": 1.0, "middle.weight": 0.05, "quiet.weight": 0.002}
"""How much each of three products adds to their sum."""
PRECISE = config(fp32=True)


def real_looking(seed=0, rows=ROWS):
    """Neighbours are related, as in an image or a signal."""
    return normal(rows, WIDTH, seed=seed).cumsum(1) / 8


def arrays(**changes):
    weights = {name: normal(WIDTH, WIDTH, seed=seed) * gain for seed, (name, gain) in enumerate(GAINS.items())}
    return {"x": real_looking(), **weights, **changes}


def branches(formats=None, *, names=tuple(GAINS), rows=ROWS, ending=None):
    """The sum of `x @ weight` for each weight. With `formats`, each is first cast on the host."""
    build = Builder()
    x = build.argument(dram(rows, WIDTH), "x")
    total = None
    for position, name in enumerate(names):
        weight = build.argument(dram(WIDTH, WIDTH), name)
        if formats:
            weight = build.op("from_device", weight, to=host(WIDTH, WIDTH, tiled=True))
            weight = build.op("typecast", weight, to=host(WIDTH, WIDTH, dtype=formats[position], tiled=True))
            weight = build.op("to_device", weight, build.device(), to=dram(WIDTH, WIDTH, dtype=formats[position]))
        product = build.matmul(x, weight, compute_config=PRECISE)
        total = product if total is None else build.op("add", total, product)
    return build.returning(ending(build, total) if ending else total)


def as_tt_xla_compiles(*, on_host):
    """Two weights that are fused and cast to bfp8 as a cached constant, and a third that is left in bf16."""
    square = dram(WIDTH, WIDTH).text
    wide = dram(WIDTH, 2 * WIDTH).text
    narrow = dram(WIDTH, 2 * WIDTH, dtype="bfp_bf8").text
    rows, both = dram(ROWS, WIDTH).text, dram(ROWS, 2 * WIDTH).text
    tall = dram(2 * WIDTH, WIDTH).text
    cast = f'%cast = "ttnn.typecast"(%fused) : ({wide}) -> {narrow}'
    if on_host:
        before, after = (host(WIDTH, 2 * WIDTH, dtype=dtype, tiled=True).text for dtype in ("bf16", "bfp_bf8"))
        cast = f"""%device = "ttnn.get_device"() <{{mesh_shape = #ttnn<mesh_shape 1x1>}}> : () -> !ttnn.device
          %0 = "ttnn.from_device"(%fused) : ({wide}) -> {before}
          %1 = "ttnn.typecast"(%0) : ({before}) -> {after}
          %cast = "ttnn.to_device"(%1, %device) : ({after}, !ttnn.device) -> {narrow}"""

    def parameter(name):
        return f'{{ttcore.argument_type = {argument_type("parameter")}, ttir.name = "{name}"}}'

    product = f"<{{compute_config = {PRECISE}, transpose_a = false, transpose_b = false}}>"
    return f"""module {{
      func.func private @constant(%a: {square}, %b: {square}) -> {narrow} attributes {{const_eval}} {{
        %fused = "ttnn.concat"(%a, %b) <{{dim = 1 : si32}}> : ({square}, {square}) -> {wide}
        {cast}
        return %cast : {narrow}
      }}
      func.func @main(%x: {rows} {{ttir.name = "x"}},
          %gate: {square} {parameter("mlp.gate.parametrizations.weight.original")},
          %up: {square} {parameter("mlp.up.weight")}, %down: {tall} {parameter("mlp.down.weight")}) -> {rows} {{
        %fused = ttcore.load_cached(@constant, [%gate, %up]) : ({square}, {square}) -> {narrow}
        %0 = "ttnn.matmul"(%x, %fused) {product} : ({rows}, {narrow}) -> {both} loc("fused")
        %1 = "ttnn.matmul"(%0, %down) {product} : ({both}, {tall}) -> {rows} loc("down")
        return %1 : {rows}
      }}
    }}"""


@pytest.fixture(scope="module")
def choose(private_cache):
    with Validator() as validator:

        def choose(text, holdout=None, **options):
            return choose_for_graph(as_source(text), Options(cache=False, **options), validator, holdout=holdout)

        yield choose


def warnings_of(report):
    return "\n".join(report.formats.warnings)


@pytest.mark.parametrize("pcc", [0.999, 0.999985])
def test_no_smaller_formats_pass_a_validation(choose, check, pcc):
    report = choose(branches(), inputs=arrays(), pcc=pcc)

    choice = report.formats
    assert report.verdict == "pass"
    assert pcc <= choice.chosen.pcc == report.accuracy.outputs[0].pcc
    assert choice.chosen.bytes < min(run.bytes for run in choice.uniform if run.passed)
    for formats in itertools.product(("bf16", "bfp_bf8", "bfp_bf4"), repeat=3):
        size = sum(dram(WIDTH, WIDTH, dtype=dtype).size_in_bytes for dtype in formats)
        is_chosen = list(formats) == list(choice.overrides.values())
        if size < choice.chosen.bytes or is_chosen:
            assert (check(branches(formats), inputs=arrays(), pcc=pcc, fix_budget=0).verdict == "pass") == is_chosen


def test_the_error_of_a_weight_is_what_it_alone_does_to_the_output(choose):
    weights = choose(branches(), inputs=arrays()).formats.weights

    # bfp4 keeps three bits of the largest in each block, and bfp8 four more.
    for weight, gain in zip(weights, GAINS.values(), strict=True):
        bf16, bfp8, bfp4 = weight.costs
        assert (bf16.bytes, bfp8.bytes, bfp4.bytes) == (8192, 4352, 2304)
        assert bfp4.error == pytest.approx(0.115 * gain, rel=0.2)
        assert bfp8.error == pytest.approx(0.0075 * gain, rel=0.2)


@pytest.mark.parametrize("on_host", [True, False])
@pytest.mark.parametrize(("rel_rms", "expected"), [(0.005, "bf16"), (0.03, "bfp_bf8"), (0.2, "bfp_bf4")])
def test_casts_that_are_there_change_and_fused_weights_share_a_format(choose, on_host, rel_rms, expected):
    inputs = [real_looking(), normal(WIDTH, WIDTH), normal(WIDTH, WIDTH, seed=1), normal(2 * WIDTH, WIDTH)]

    report = choose(as_tt_xla_compiles(on_host=on_host), inputs=inputs, rel_rms=rel_rms, pcc=0.9)

    choice = report.formats
    assert (report.verdict, choice.warnings) == ("pass", ())
    assert choice.overrides == dict.fromkeys(["mlp.gate.weight", "mlp.up.weight", "mlp.down.weight"], expected)
    assert [len(weight.names) for weight in choice.weights] == [2, 1]
    # The search and the validation of the changed graph are two computations of the same numbers.
    uniform = next(run for run in choice.uniform if run.passed and run.bytes == choice.chosen.bytes)
    assert replace(uniform, name="chosen") == choice.chosen


def test_formats_are_narrowed_by_the_values_that_a_choice_is_made_from(choose):
    def argmax(build, total):
        rows = build.op("to_layout", total, to=dram(ROWS, WIDTH, tiled=False))
        return build.op("argmax", rows, to=dram(ROWS, dtype="u32", tiled=False), dim="1 : i32", keep_dim=False)

    report = choose(branches(ending=argmax), inputs=arrays(), rel_rms=0.05)

    assert report.verdict == "pass"
    assert list(report.formats.overrides.values()) == ["bfp_bf8", "bfp_bf4", "bfp_bf4"]


def test_a_holdout_that_fails_widens_the_formats_and_is_said(choose):
    # The first inputs never meet the rows in which the quiet weight is loud.
    quiet = arrays()["quiet.weight"].copy()
    quiet[-16:] *= 2000
    inputs = arrays(**{"quiet.weight": quiet})
    inputs["x"][:, -16:] = 0

    alone = choose(branches(), inputs=inputs, pcc=0.999).formats
    report = choose(branches(), inputs=inputs, holdout={"x": real_looking(1)}, pcc=0.999)

    assert (alone.overrides["quiet.weight"], report.formats.overrides["quiet.weight"]) == ("bfp_bf4", "bfp_bf8")
    assert report.formats.holdout.passed and report.formats.holdout.pcc >= 0.999
    assert "fail on the holdout" in warnings_of(report)


@pytest.mark.parametrize(("searched", "validated", "loud"), [(0.2, 0.05, "bfp_bf8"), (0.05, 0.006, "bf16")])
def test_the_last_run_decides_where_the_search_was_too_hopeful(check, searched, validated, loud):
    def validate(formats):
        return check(branches([dtype for _, dtype in formats]), inputs=arrays(), rel_rms=validated, fix_budget=0)

    setup = prepare_goldens(Graph.of_text(branches()), Options(inputs=arrays()))

    report = choose_among([Case(setup, validate)], Rules(), Tolerance(rel_rms=searched))

    assert (report.verdict, report.formats.overrides["loud.weight"]) == ("pass", loud)
    assert "then failed a whole validation" in report.formats.notes[0]


def test_formats_that_a_whole_validation_refuses_are_not_chosen(choose):
    def refused(build, total):
        build.free(total, force=True)
        return build.op("neg", total)

    report = choose(branches(ending=refused), inputs=arrays())

    assert (report.verdict, report.findings[0].kind) == ("fail", "use_after_free")
    assert (report.formats.chosen, report.formats.overrides) == (None, {})
    assert not any(run.passed for run in report.formats.uniform)


@pytest.mark.parametrize(
    ("settings", "warning"),
    [
        ({}, "the inputs are made up for 4 of 4 arguments"),
        ({"inputs": arrays(x=normal(ROWS, WIDTH))}, "'x' could be noise"),
        ({"inputs": arrays(x=np.random.default_rng(0).random((ROWS, WIDTH)))}, "'x' could be noise"),
        ({"inputs": arrays(x=np.ones((ROWS, WIDTH)))}, "one number throughout"),
        ({"inputs": arrays(), "holdout": {"arg0": real_looking()}}, "the holdout is the same as the inputs"),
        ({"inputs": arrays(x=real_looking(rows=32)), "rows": 32}, "too few: a typical weight meets 32 rows"),
    ],
)
def test_poor_inputs_are_warned_of(choose, settings, warning):
    settings = dict(settings)
    report = choose(branches(rows=settings.pop("rows", ROWS)), **settings)

    assert warning in warnings_of(report)


@pytest.mark.parametrize(
    ("text", "holdout", "cause"),
    [
        (branches(names=["p0.3", "arg2_1"]), None, "2 weights ('arg1' and 'arg2'), as the graph has no name"),
        (branches(ending=lambda build, total: build.op("levitate", total)), None, "the host cannot compute"),
        (branches(), {"y": real_looking()}, "no argument is named by 'y'"),
        (branches(), {"x": real_looking(rows=2)}, "'x' has the shape [2, 64]"),
    ],
    ids=["unnamed", "unknown op", "unknown key", "wrong shape"],
)
def test_what_cannot_be_searched_is_refused(choose, text, holdout, cause):
    report = choose(text, holdout=holdout)

    assert (report.verdict, report.formats) == ("invalid", None)
    assert cause in report.error.message


def test_the_command_writes_the_file_only_if_formats_pass(tmp_path):
    (tmp_path / "model.mlir").write_text(branches())
    np.savez(tmp_path / "inputs.npz", **arrays())
    np.savez(tmp_path / "second.npz", x=real_looking(1))
    command = ("model.mlir", "--inputs", "inputs.npz", "--holdout", "second.npz", "--choose-formats")

    found = run(*command, "formats.json", "--pcc", "0.999", "--json", "report.json", cwd=tmp_path)
    none = run(*command, "none.json", "--rel-rms", "0.0001", cwd=tmp_path)

    expected = {"loud.weight": DType.BFP8, "middle.weight": DType.BFP4, "quiet.weight": DType.BFP4}
    (result,) = json.loads((tmp_path / "report.json").read_text())["results"]
    assert json.loads((tmp_path / "formats.json").read_text()) == result["formats"]["overrides"] == expected
    assert result["formats"]["holdout"]["passed"]
    assert "bytes saved" in found.stdout
    assert (found.returncode, none.returncode) == (0, 1)
    assert "no formats pass" in none.stdout and not (tmp_path / "none.json").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--holdout", "second.npz"], "--holdout needs --choose-formats"),
        (["--choose-formats", "out.json", "--fix", "out.mlir"], "cannot be combined with --fix"),
        (["--choose-formats", "second.npz", "--holdout", "second.npz"], "this is an input"),
        (["--choose-formats", "model.mlir"], "this is an input"),
    ],
)
def test_flags_that_make_no_sense_are_refused(tmp_path, flags, cause):
    for name in ("model.mlir", "second.npz"):
        (tmp_path / name).write_text("kept")

    done = run("model.mlir", *flags, cwd=tmp_path)

    assert done.returncode == 2 and cause in done.stderr
    assert {path.read_text() for path in tmp_path.iterdir()} == {"kept"}
