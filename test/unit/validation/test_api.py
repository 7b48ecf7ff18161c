import contextvars

import pytest

import ttnn_validate
from support.builder import dram
from support.faults import fault, one_op, passing
from support.places import EXAMPLES
from ttnn_validate import DebugEnv, Options, validate
from ttnn_validate.handlers import Diagnosis, Handler, Proposal
from ttnn_validate.model.errors import DeviceError, UsageError
from ttnn_validate.model.failure import Kind
from ttnn_validate.runtime import submit
from ttnn_validate.validation.inputs.graph import Graph


def test_the_public_names_exist():
    assert {"validate", "Options", "Report", "Finding"} <= set(ttnn_validate.__all__)
    assert all(hasattr(ttnn_validate, name) for name in ttnn_validate.__all__)


def test_the_result_maps_location_and_op_to_kind_and_is_no_bool():
    report = validate(EXAMPLES / "three_errors.mlir", fix_budget=0)
    assert {(place.loc, place.op): kind for place, kind in report.failures.items()} == {
        ("pad", "ttnn.pad"): "layout_unsupported",
        ("attention", "ttnn.scaled_dot_product_attention"): "dtype_unsupported",
        ("head", "ttnn.tanh"): "use_after_free",
    }
    assert str(report.findings[0].source) == "model.py:40:9"
    with pytest.raises(TypeError):
        bool(report)


def test_a_second_validation_gives_the_same_report_whatever_ran_between(check):
    first = check(fault("l1_small"))
    for name in ("conv_oom", "clash", "huge"):
        check(fault(name))
    assert check(fault("l1_small")) == first


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (one_op("levitate", [dram(32, 32)]), "no TT-NN call is known"),
        (one_op("relu", [dram(32, 32)], flavour='"mint"'), "attribute 'flavour'"),
    ],
)
def test_what_was_not_checked_never_passes(check, text, reason):
    report = check(text)
    assert (report.verdict, report.findings[0].kind) == ("incomplete", "unchecked")
    assert reason in report.findings[0].message


@pytest.mark.parametrize(
    "fields",
    [{"board": "n999"}, {"pcc": 2}, {"op_timeout": float("nan")}, {"loops": 0}, {"board": "n150", "device": "silicon"}],
)
def test_senseless_options_are_refused(fields):
    with pytest.raises(UsageError):
        Options(**fields)


def test_debug_env_is_the_runtime_s_switch():
    def run():
        binary = Graph.of_text(fault("blocks")).binary
        with pytest.raises(DeviceError, match="no Tenstorrent device"):
            submit(binary)
        assert DebugEnv.get(use_graph_capture=True) == DebugEnv.get()
        return submit(binary).outcome.failures

    (failure,) = contextvars.copy_context().run(run)
    assert failure.device_op == "MatmulDeviceOperation"
    assert not DebugEnv.get().use_graph_capture


class HouseRule(Handler):
    kind = Kind.PROGRAM_CONFIG
    ops = frozenset({"ttnn.matmul"})

    def explain(self, case):
        return Diagnosis("our tuner is wrong", f"see {case.op.location.name}")

    def propose(self, case):
        yield Proposal("useless", "transpose it", lambda r: r.set_attributes(case.op, {"transpose_b": "true"}))
        yield Proposal("drop", "ask TT-NN", lambda r: r.set_attributes(case.op, {"matmul_program_config": None}))


def test_a_user_s_handler_takes_over_and_its_proposals_must_prove_themselves(check):
    (finding,) = check(fault("blocks"), handlers=(HouseRule(),)).findings
    assert (finding.title, finding.explanation) == ("our tuner is wrong", "see bad")
    assert [(fix.summary, fix.verified) for fix in finding.fixes] == [("ask TT-NN", True)]
    assert check(fault("clash"), handlers=(HouseRule(),)).findings[0].title != "our tuner is wrong"


def test_a_user_s_handler_can_recognise_a_message(check):
    class Inner(HouseRule):
        kind, pattern = Kind.BROADCAST, "width of the first tensor"

    assert check(fault("other"), handlers=(Inner(),)).findings[0].kind == "broadcast"


def test_a_fix_that_breaks_another_op_is_not_verified(check):
    class Careless(HouseRule):
        def propose(self, case):
            def edit(rewriter):
                rewriter.set_attributes(case.op, {"matmul_program_config": None})
                rewriter.after(case.op).append(rewriter.deallocation(case.op.results[0], case.op.location))

            yield Proposal("careless", "free the result", edit)

    assert check(fault("blocks"), handlers=(Careless(),)).findings[0].fixes == ()


def test_only_the_named_function_runs(check):
    both = passing()[:-2] + passing().partition("module {\n")[2].replace("@main", "@other").replace("relu", "levitate")
    assert check(both).verdict == "incomplete"
    assert check(both, functions=("main",)).verdict == "pass"
    assert "no function @none" in check(both, functions=("none",)).error.message
