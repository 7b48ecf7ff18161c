"""The options that ask a compiler for a fix, in that compiler's spelling."""

import pytest

from support.builder import Builder, dram, host
from support.faults import clash, fault
from support.numbers import config
from support.text import function, unary
from ttnn_validate.advice.spelling import OUTPUT_LAYOUT, override_name, spelled
from ttnn_validate.ir.locations import parse_location


def texts(fix):
    return {option.compiler: option.text for option in fix.options}


def test_a_result_that_is_kept_in_dram_has_a_layout_override(check):
    report = check(clash(), fix=True)
    (fix,) = report.findings[0].fixes
    assert texts(fix) == {"tt-mlir": "override-output-layout=culprit=dram:interleaved"}
    assert "needs optimization-level=1 or 2" in fix.options[0].remarks
    assert [change.options for change in report.repair.changes] == [fix.options]


def test_an_override_says_when_its_name_reaches_other_ops(check):
    text = clash().replace('loc("exp")', 'loc("culprit")')
    assert "names repeat, so it reaches 2 ops" in check(text).findings[0].fixes[0].options[0].remarks


def test_one_override_names_every_layer(check):
    text = clash(layers=2).replace('"culprit"', '"first"', 1)
    report = check(text, fix=True)
    both = "override-output-layout=first=dram:interleaved,culprit=dram:interleaved"
    assert texts(report.findings[0].fixes[0]) == {"tt-mlir": both}
    assert [texts(change)["tt-mlir"].count("dram") for change in report.repair.changes] == [1, 1]


def test_a_field_of_a_convolution_s_config_has_an_override(check):
    (fix,) = check(fault("conv_overflow")).findings[0].fixes
    assert texts(fix) == {"tt-mlir": "override-conv2d-config=bad=act_block_h_override#32"}


@pytest.mark.parametrize("name", ["blocks", "freed", "host", "layout"])
def test_a_fix_that_no_option_asks_for_has_none(check, name):
    (finding,) = check(fault(name)).findings
    assert finding.fixes[0].verified
    assert (finding.fixes[0].options, finding.recompiles, finding.size_limit) == ((), (), None)


def test_a_permute_that_is_mostly_padding_has_the_option_for_saving_dram(check):
    assert texts(check(fault("padding")).findings[0].fixes[0]) == {
        "tt-mlir": "enable-dram-space-saving-optimization-pass=true",
        "tt-xla": '{"experimental-enable-dram-space-saving-optimization": "true"}',
    }


@pytest.mark.parametrize(
    ("location", "name"),
    [
        ('loc("jit(f)/dot_general"("m.py":1:2))', "jit(f)/dot_general"),
        ('loc("two words")', "two words"),
        ('loc("m.py":1:2)', None),
        ('loc(fused["a", "b"])', None),
        ("loc(unknown)", None),
        ('loc("a,b")', None),
        ('loc("a=b")', None),
        ('loc("$(date)")', None),
    ],
)
def test_only_a_name_that_tt_mlir_would_find_and_can_read_is_used(location, name):
    assert override_name(parse_location(location)) == name


def test_a_value_with_a_space_is_quoted():
    (option,) = spelled({OUTPUT_LAYOUT: "two words=dram"})
    assert option.text == "override-output-layout='two words=dram'"


@pytest.mark.parametrize(("name", "level"), [("clash", 1), ("conv_overflow", 0)])
def test_another_level_is_suggested_as_untried(check, name, level):
    (advice,) = check(fault(name)).findings[0].recompiles
    assert not advice.verified
    assert texts(advice) == {"tt-mlir": f"optimization-level={level}", "tt-xla": f'{{"optimization_level": "{level}"}}'}


def test_no_level_is_suggested_for_what_a_workaround_placed(check):
    text = clash().replace('"culprit"', '"culprit_workaround"')
    assert check(text).findings[0].recompiles == ()


def test_each_compiler_gets_the_mildest_compute_config_that_it_can_spell(check):
    g = Builder()
    long_sums = g.matmul(
        g.argument(dram(32, 2048)), g.argument(dram(2048, 32)), blocks=(1, 1, 1), compute_config=config()
    )
    (finding,) = check(g.returning(long_sums), enable_golden=True, rel_rms=0.012).findings
    mildest, for_tt_xla = finding.recompiles
    assert all(fix.verified and fix.validates for fix in finding.recompiles)
    assert list(texts(mildest)) == ["tt-mlir"] and "compute-cfg-packer-l1-acc=true" in texts(mildest)["tt-mlir"]
    assert texts(for_tt_xla) == {
        "tt-mlir": "compute-cfg-math-fidelity=hifi4 compute-cfg-fp32-dest-acc-en=true",
        "tt-xla": '{"math_fidelity": "hifi4", "fp32_dest_acc_en": "true"}',
    }


def coarse_product(beside=None):
    g = Builder()
    results = [g.matmul(g.argument(dram(32, 64)), g.argument(dram(64, 64)), compute_config=config("lofi", fp32=True))]
    if beside:
        results.append(beside(g))
    return g.returning(*results)


def test_a_compute_config_is_untried_without_a_budget(check):
    options = {"enable_golden": True, "rel_rms": 0.01}
    (tried,) = check(coarse_product(), **options).findings[0].recompiles
    untried = check(coarse_product(), fix_budget=0, **options).findings[0].recompiles
    assert tried.verified and '"math_fidelity": "hifi2"' in texts(tried)["tt-xla"]
    assert untried and not any(fix.verified for fix in untried)


def test_a_compute_config_that_breaks_another_op_is_not_offered(check):
    def nearly_fills_l1(g):
        # With an f32 accumulator, its partial sums take twice the room.
        left, right = g.argument(dram(640, 64)), g.argument(dram(64, 640))
        return g.matmul(left, right, "tight", blocks=(1, 20, 20), compute_config=config("hifi4"))

    (finding,) = check(coarse_product(nearly_fills_l1), enable_golden=True, rel_rms=0.01).findings
    assert finding.fixes[0].validates
    assert finding.recompiles == ()


def test_a_weight_that_is_too_narrow_has_a_wider_format(check):
    g = Builder()
    narrow = g.op("typecast", g.argument(host(64, 64, tiled=True)), to=host(64, 64, dtype="bfp_bf4", tiled=True))
    weight = g.op("to_device", narrow, g.device(), to=dram(64, 64, dtype="bfp_bf4"))
    (finding,) = check(g.returning(g.matmul(g.argument(dram(32, 64)), weight)), enable_golden=True).findings
    (wider,) = finding.recompiles
    assert wider.validates and not wider.lowers_precision
    assert texts(wider) == {
        "tt-mlir": "experimental-weight-dtype=bfp_bf8",
        "tt-xla": '{"experimental_weight_dtype": "bfp_bf8"}',
    }


def test_a_weight_that_a_cached_function_narrows_is_widened_there(check):
    wide, narrow = dram(32, 32).text, dram(32, 32, dtype="bfp_bf4").text
    text = function("private @weight", unary("%r", "%x", wide, narrow, name="typecast"), source=wide, to=narrow)
    parameter = "{ttcore.argument_type = #ttcore.argument_type<parameter>}"
    text += f"""func.func @main(%x: {wide}, %w: {wide} {parameter}) -> {wide} {{
    %n = ttcore.load_cached(@weight, [%w]) : ({wide}) -> {narrow}
    %r = "ttnn.matmul"(%x, %n) <{{compute_config = {config(fp32=True)}}}> : ({wide}, {narrow}) -> {wide}
    return %r : {wide}
    }}"""
    report = check(text, enable_golden=True, rel_rms=0.005)
    (wider,) = report.findings[0].recompiles
    # bfp_bf8 was tried first, and is not enough for this tolerance.
    assert wider.validates and wider.bytes_moved == 2048 - 576
    assert texts(wider) == {"tt-mlir": "experimental-weight-dtype=none", "tt-xla": '{"experimental_weight_dtype": ""}'}
