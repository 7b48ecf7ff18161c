import difflib
import re
from collections import Counter

import pytest

from support.builder import Builder, dram, host, l1
from support.faults import FAULTS, bad_blocks, clash, fault
from ttnn_validate.device import messages
from ttnn_validate.handlers import Diagnosis, Handler, Proposal
from ttnn_validate.handlers.registry import BUILT_IN
from ttnn_validate.model.failure import Kind

CONVERSIONS = re.compile(r"to_|from_|typecast|reshape|permute|deallocate|get_device")
each_fault = pytest.mark.parametrize("case", FAULTS, ids=lambda case: case.name)


def computing_ops(text):
    found = re.findall(r'"ttnn\.(\w+)".* (loc\(.*\))$', text, re.MULTILINE)
    return Counter(op for op in found if not CONVERSIONS.match(op[0]))


def changed_lines(before, after):
    return [line for line in difflib.ndiff(before.splitlines(), after.splitlines()) if line.startswith("- ")]


@pytest.mark.parametrize("kind", Kind)
def test_every_kind_has_a_handler_for_any_op(kind):
    assert any(handler.kind is kind and not handler.ops for handler in BUILT_IN)


@each_fault
def test_is_found_explained_and_blamed(check, case):
    report = check(case.text, fix_budget=0)
    finding = report.findings[0]
    assert (report.verdict, finding.kind, finding.loc) == ("fail", case.kind, "bad"), finding.message
    assert f'"{finding.op}"' in case.text.splitlines()[finding.line - 1]
    assert case.says in " ".join([finding.explanation, *finding.notes])
    assert (finding.culprit and finding.culprit.loc) == ("culprit" if '"culprit"' in case.text else None)
    assert not any(fix.verified for fix in finding.fixes)


@each_fault
def test_is_repaired_or_left_as_it_was(check, case):
    report = check(case.text, fix=True)
    repair = report.repair
    if case.fix is None:
        assert (repair.verdict, repair.text, repair.changes) == ("fail", case.text, ())
        assert repair.remaining[0].kind == case.kind
        return
    (fix,) = report.findings[0].fixes
    assert case.fix in fix.summary
    assert fix.verified and fix.validates
    assert fix.lowers_precision == (case.name == "dtype")
    assert check(repair.text).findings == ()
    assert computing_ops(repair.text) == computing_ops(case.text)
    assert not any("func.func" in line for line in changed_lines(case.text, repair.text))


def test_a_repair_changes_only_the_lines_that_it_must(check):
    repaired = check(fault("blocks"), fix=True).repair.text
    assert repaired == fault("blocks").replace("in0_block_w = 4", "in0_block_w = 3")


def test_one_error_in_many_layers_is_one_finding_and_one_trial(check):
    report = check(clash(layers=32), fix=True, fix_budget=1)
    (finding,) = report.findings
    assert len({place.line for place in finding.places}) == len(report.failures) == 32
    assert (report.repair.verdict, len(report.repair.changes)) == ("pass", 32)


def test_errors_that_share_a_culprit_are_marked_as_following(check):
    g = Builder()
    held = g.op("neg", g.argument(dram(2048, 19200)), to=l1(2048, 19200), at="hog")
    products = [g.matmul(g.argument(dram(2048, k)), g.argument(dram(k, 2048)), f"k{k}", (8, 8, 8)) for k in (256, 512)]
    first, second = check(g.returning(*products, g.op("neg", held, to=dram(2048, 19200)))).findings
    assert (first.follows, second.follows) == (None, first.place)
    assert first.fixes[0].validates and not second.fixes


def test_independent_errors_are_all_found_and_repaired_in_one_run(check):
    g = Builder()
    product = g.matmul(g.argument(dram(256, 192)), g.argument(dram(192, 256)), "first", (4, 1, 1))
    g.free(product)
    report = check(g.returning(g.op("exp", product, at="second")), fix=True)
    assert [(f.loc, f.kind, f.follows) for f in report.findings] == [
        ("first", "program_config", None),
        ("second", "use_after_free", None),
    ]
    assert report.repair.verdict == "pass"
    assert [change.place.line for change in report.repair.changes] == [finding.line for finding in report.findings]
    assert not report.findings[0].fixes[0].validates


def test_a_spent_budget_is_reported(check):
    repair = check(clash(), fix=True, fix_budget=0).repair
    assert (repair.verdict, repair.budget_spent, repair.remaining[0].kind) == ("fail", True, "cb_clash")


def test_dropping_a_program_config_keeps_its_activation(check):
    text = bad_blocks((1, 0, 1), fused="fused_activation = #ttnn.unary_with_param<op_type = relu>, ")
    repair = check(text, fix=True).repair
    assert repair.verdict == "pass"
    assert "program_config" not in repair.text and 'activation = "relu"' in repair.text


def test_conversions_are_spelled_as_the_module_s_own_release_spells_them(check):
    g = Builder()
    cast = g.op(
        "typecast",
        g.argument(dram(1, 4, 32, 32, dtype="f32")),
        to=dram(1, 4, 32, 32),
        dtype="#ttcore.supportedDataTypes<bf16>",
    )
    padding = {"padding": "array<i32: 0, 0, 0, 0, 2, 0, 2, 0>", "use_multicore": "true", "value": "0.0 : f32"}
    repair = check(g.returning(g.op("pad", cast, to=dram(1, 4, 34, 34), **padding)), fix=True).repair
    assert repair.verdict == "pass"
    assert re.findall(r"layout = #ttnn.layout<(\w+)>", repair.text) == ["row_major", "tile"]
    assert "<{layout" not in check(fault("layout"), fix=True).repair.text


def test_a_warning_passes_unless_strict_and_can_then_be_repaired(check):
    g = Builder()
    types = [dram(1, 64), dram(1, 64, dtype="u32")]
    text = g.returning(*g.op("sort", g.argument(types[0]), to=types, descending="false", dim="1 : si8", stable="false"))
    lenient, strict = check(text), check(text, strict=True, fix=True)
    assert (lenient.verdict, lenient.findings[0].severity, lenient.failures) == ("pass", "warning", {})
    assert (strict.verdict, strict.findings[0].kind) == ("fail", "result_mismatch")
    assert check(strict.repair.text, strict=True).verdict == "pass"


class RemovesTheFree(Handler):
    kind = Kind.USE_AFTER_FREE

    def explain(self, case):
        return Diagnosis("freed", "too early")

    def propose(self, case):
        freeing = case.schedule.steps[case.failure.culprit].op
        yield Proposal("remove", f"remove line {freeing.line}", lambda rewriter: rewriter.remove(freeing))


def test_a_later_fix_counts_lines_in_the_original_even_in_a_user_s_own_words(check):
    g = Builder()
    moved_first = g.op("exp", g.argument(host(64, 64)), to=dram(64, 64))
    g.free(moved_first, at="early")
    text = g.returning(g.op("neg", moved_first))
    repair = check(text, fix=True, handlers=(RemovesTheFree(),)).repair
    line = next(number for number, line in enumerate(text.splitlines(), 1) if '"early"' in line)
    assert "to_device" in repair.changes[0].summary
    assert repair.changes[1].summary == f"remove line {line}"


@pytest.mark.parametrize("name", ["l1_oom", "l1_small", "huge", "clash", "conv_overflow"])
def test_figures_that_cannot_be_read_are_not_made_up(check, monkeypatch, name):
    for parser in ("out_of_memory", "clash", "overflow"):
        monkeypatch.setattr(messages, parser, lambda message: None)
    finding = check(fault(name)).findings[0]
    said = " ".join([finding.explanation, *finding.notes])
    assert "gives no figures" in said
    assert not re.search(r"\b0 B", said)


def test_a_tensor_that_is_never_deallocated_is_held_beyond_its_last_use(check):
    notes = check(fault("l1_oom"), fix_budget=0).findings[0].notes
    assert "until its function returns; it is last used on line" in notes[0]
