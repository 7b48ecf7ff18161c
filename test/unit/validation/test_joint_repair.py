"""A repair tries independent fixes together, and must come out as if it had tried them one by one."""

from dataclasses import dataclass, replace
from functools import partial

import pytest

from support.builder import Builder, dram, height_sharded, host, l1, per_core
from support.many_faults import MENDABLE, bad_blocks, exp_of_integers, freed_early, graph_of, on_the_host, two_faults
from ttnn_validate.handlers import Diagnosis, Handler, Kind, Proposal
from ttnn_validate.handlers.remedies.placement import keep_in_dram
from ttnn_validate.ir.editor import Editor
from ttnn_validate.validation.evaluation import Evaluator
from ttnn_validate.validation.inputs import graph as graph_module
from ttnn_validate.validation.repair.agenda import Agenda


@dataclass
class Work:
    trials: list
    """The graphs that were run after the first, without those of a single op."""
    parsed: list


@pytest.fixture
def work(monkeypatch):
    work = Work([], [])
    evaluate, parse = Evaluator.evaluate, graph_module.parse_module

    def noted_run(evaluator, graph, trial=False):
        if trial and graph.program.source:
            work.trials.append(graph)
        return evaluate(evaluator, graph, trial)

    def noted_parse(text, **options):
        work.parsed.append(text)
        return parse(text, **options)

    monkeypatch.setattr(Evaluator, "evaluate", noted_run)
    monkeypatch.setattr(graph_module, "parse_module", noted_parse)
    return work


def repaired(check, text, **options):
    """The repair, which must leave just what a fresh validation of its text finds."""
    repair = check(text, fix=True, **options).repair
    errors = [finding for finding in check(repair.text, fix_budget=0).findings if finding.severity == "error"]
    assert [(f.line, f.kind) for f in errors] == [(f.line, f.kind) for f in repair.remaining if f.severity == "error"]
    return repair


def changed(repair):
    return [change.place.loc for change in repair.changes]


def test_many_independent_errors_take_one_trial_and_a_run_of_the_text(check, work):
    repair = check(graph_of([freed_early, bad_blocks], 20), fix=True).repair
    assert (repair.verdict, len(repair.changes)) == ("pass", 40)
    trial, confirmation = work.trials
    assert trial.module is None
    assert work.parsed[1:] == [confirmation.module.text] == [repair.text]


def test_errors_of_mixed_kinds_get_the_fixes_that_they_get_one_by_one(check, work, monkeypatch):
    text = graph_of([*MENDABLE, exp_of_integers], 2)
    together = repaired(check, text)
    assert len(work.trials) <= 10
    assert [finding.loc for finding in together.remaining] == ["integers0", "integers1"]
    assert not together.budget_spent

    work.trials.clear()
    monkeypatch.setattr(Agenda, "_must_be_alone", lambda *_: True)
    assert check(text, fix=True).repair.changes == together.changes
    assert len(work.trials) > 20


def test_a_chain_of_errors_that_feed_each_other_takes_few_trials(check, work):
    g = Builder()
    value = g.argument(dram(*per_core(1400)))
    for number in range(12):
        # The attribute makes each error one of its own.
        slope = f"{number + 1}.0 : f32"
        value, old = g.op("leaky_relu", value, to=l1(*per_core(1400)), at=f"large{number}", parameter=slope), value
        g.free(old)
    repair = check(g.returning(), fix=True).repair
    assert (repair.verdict, len(repair.changes)) == ("pass", 12)
    assert len(work.trials) <= 10


def test_one_fix_that_mends_two_errors_is_not_joined_by_a_second(check):
    g = Builder()
    held = g.op("neg", g.argument(dram(*per_core(1000))), to=l1(*per_core(1000)), at="hog")
    results = [g.matmul(g.argument(dram(2048, k)), g.argument(dram(k, 2048)), f"k{k}", (8, 8, 8)) for k in (256, 512)]
    results += [on_the_host(g, 0), g.op("neg", held, to=dram(*per_core(1000)))]
    repair = repaired(check, g.returning(*results))
    assert (repair.verdict, changed(repair)) == ("pass", ["k256", "host0"])


class Careless(Handler):
    """Moves an operand to the device. At the ops in `spoiled`, its first proposal does some harm as well."""

    kind = Kind.HOST_OPERAND

    def __init__(self, spoiled, harm, has_a_second=True):
        self.spoiled, self.harm, self.has_a_second = spoiled, harm, has_a_second

    def explain(self, case):
        return Diagnosis("on the host", "and should not be")

    def propose(self, case):
        def move(rewriter):
            rewriter.convert_operands(case.op, {0: dram(*case.operands[0].shape)})

        if case.op.location.name in self.spoiled:
            yield Proposal(
                "careless", "move it carelessly", lambda rewriter: (move(rewriter), self.harm(rewriter, case))
            )
            if not self.has_a_second:
                return
        yield Proposal("move", "move it", move)


def free_the_result(rewriter, case):
    rewriter.after(case.op).append(rewriter.deallocation(case.op.results[0], case.op.location))


def shard_wrongly(rewriter, case):
    wrong = height_sharded(case.results[0].shape, (10, 0), 1)
    rewriter.convert(case.op.results[0], wrong, rewriter.after(case.op), case.op)


def fill_l1(rewriter, case):
    ballast = next(op for op in case.program.ops() if op.location.name == "ballast")
    rewriter.convert(ballast.results[0], l1(*ballast.results[0].type.shape), rewriter.after(case.op), case.op)


def host_operands(count):
    g = Builder()
    ballast = g.op("neg", g.argument(dram(*per_core(1000))), at="ballast")
    results = [g.op("neg", on_the_host(g, number)) for number in range(count)]
    product = g.matmul(g.argument(dram(2048, 512)), g.argument(dram(512, 2048)), "bystander", (8, 8, 8))
    return g.returning(*results, product, ballast)


@pytest.mark.parametrize("harm", [free_the_result, shard_wrongly, fill_l1])
def test_the_culprit_of_a_joint_trial_is_dropped_and_the_others_are_kept(check, work, harm):
    repair = repaired(check, host_operands(16), handlers=(Careless({"host5"}, harm, has_a_second=False),))
    assert changed(repair) == [f"host{number}" for number in range(16) if number != 5]
    assert [finding.loc for finding in repair.remaining] == ["host5"]
    assert len(work.trials) <= 4


def test_culprits_go_on_to_their_next_proposals(check, work):
    repair = repaired(check, host_operands(16), handlers=(Careless({"host2", "host9"}, free_the_result),))
    assert (repair.verdict, {change.summary for change in repair.changes}) == ("pass", {"move it"})
    assert len(work.trials) == 3


def test_a_culprit_that_the_failure_does_not_point_to_is_found_by_halving(check, work, monkeypatch):
    monkeypatch.setattr("ttnn_validate.validation.repair.suspects.slots_in_the_way", lambda *_: [])
    repair = repaired(check, host_operands(16), handlers=(Careless({"host13"}, fill_l1),))
    assert (repair.verdict, {change.summary for change in repair.changes}) == ("pass", {"move it"})
    assert 5 < len(work.trials) <= 11


def test_of_two_fixes_that_do_harm_only_together_one_is_kept(check):
    def take_half(rewriter, case):
        source = next(op for op in case.program.ops() if op.location.name == "half").results[0]
        rewriter.convert(source, l1(*source.type.shape), rewriter.after(case.op), case.op)

    g = Builder()
    half = g.op("neg", g.argument(dram(*per_core(700))), at="half")
    text = g.returning(*(on_the_host(g, number) for number in range(4)), half)
    repair = repaired(check, text, handlers=(Careless({"host0", "host2"}, take_half),))
    assert repair.verdict == "pass"
    assert sorted(change.summary for change in repair.changes) == ["move it"] * 3 + ["move it carelessly"]


def test_the_last_trial_goes_to_the_fixes_that_did_well(check):
    repair = repaired(check, host_operands(4), handlers=(Careless({"host1"}, free_the_result),), fix_budget=2)
    assert (changed(repair), repair.budget_spent) == (["host0", "host2", "host3"], True)


def test_a_first_half_without_a_second_is_taken_back(check):
    g = Builder()
    results = [two_faults(g, number) for number in range(2)]
    results.append(g.op("exp", g.argument(host(32, 32, dtype="si32")), to=dram(32, 32, dtype="si32"), at="hopeless"))
    repair = repaired(check, g.returning(*results, bad_blocks(g, 0)))
    assert changed(repair) == ["two0", "two0", "two1", "two1", "blocks0"]
    assert [(finding.loc, finding.kind) for finding in repair.remaining] == [("hopeless", "host_operand")]


def test_what_passes_as_a_program_and_fails_as_text_is_not_called_repaired(check, monkeypatch):
    apply = Editor.apply

    def lose_one_fix(editor, edits):
        return apply(editor, [edit for edit in edits if edit.op.location.name != "blocks1"])

    monkeypatch.setattr(Editor, "apply", lose_one_fix)
    repair = repaired(check, graph_of([bad_blocks], 3))
    assert (repair.verdict, changed(repair)) == ("fail", ["blocks0", "blocks2"])


def test_an_error_for_which_there_was_no_room_is_tried_again_once_the_others_are_mended(check):
    class Frugal(Careless):
        """Its fix at "greedy" takes most of L1, and its fix at "maker" frees that much."""

        def propose(self, case):
            move = next(super().propose(case))
            if case.op.location.name == "greedy":
                yield replace(move, edit=lambda rewriter: (move.edit(rewriter), fill_l1(rewriter, case)))
                return
            hog = next(op for op in case.program.ops() if op.location.name == "hog")
            yield Proposal("wrong", "free it", partial(free_the_result, case=case))
            yield replace(move, edit=lambda rewriter: (move.edit(rewriter), keep_in_dram(rewriter, hog)))

    g = Builder()
    ballast = g.op("neg", g.argument(dram(*per_core(1000))), at="ballast")
    g.op("neg", ballast, to=l1(*per_core(1000)), at="hog")
    results = [g.op("exp", g.argument(host(32, n)), to=dram(32, n), at=at) for n, at in ((32, "maker"), (64, "greedy"))]
    repair = repaired(check, g.returning(*results), handlers=(Frugal(set(), None),))
    assert (repair.verdict, changed(repair)) == ("pass", ["maker", "greedy"])
