"""For any refusal, the op's tensors are tried in other layouts, shardings and memories."""

import re

import pytest

from support.builder import Builder, dram, height_sharded, i32s, l1
from support.faults import clash, one_op
from support.many_faults import exp_of_integers, graph_of, token_not_sharded
from ttnn_validate.handlers.remedies.storage import MOST_GUESSES
from ttnn_validate.validation.repair import search

LONG_ROWS = (4096, 151936)


def cache_update(token, tiled_indices=False, layers=1):
    g = Builder()
    users = token.shape[1]
    indices = [dram(*shape, dtype="si32", tiled=tiled_indices) for shape in ((users,), (users, 4))]
    for _ in range(layers):
        operands = map(g.argument, (dram(64, 8, 32, 128), token, *indices))
        g.op("paged_update_cache", *operands, to=[], at="bad", share_cache=False)
    return g.returning()


def masked_attention(mask):
    operands = [dram(1, 2, 64, 32)] * 3 + [mask]
    return one_op("scaled_dot_product_attention", operands, is_causal=False, operandSegmentSizes=i32s(1, 1, 1, 1, 0))


def untilized_argmax(also_returned):
    g = Builder()
    source = g.op("neg", g.argument(dram(*LONG_ROWS, dtype="f32")))
    rows = g.op("to_layout", source, to=dram(*LONG_ROWS, dtype="f32", tiled=False), at="untilize")
    g.free(source)
    best = g.op("argmax", rows, to=dram(4096, dtype="u32", tiled=False), at="bad", dim=1, keep_dim=False)
    if also_returned:
        return g.returning(best, rows)
    g.free(rows)
    return g.returning(best)


def ops_of(text):
    return re.findall(r'"ttnn\.(\w+)"', text)


TOKEN = (1, 11, 8, 128)
SEARCHES = {
    "no shards": (cache_update(dram(*TOKEN)), "shard_invalid", "operand 1 height-sharded on 11 cores"),
    "other shards": (cache_update(height_sharded(TOKEN, (0, 0), 11)), "shard_invalid", "height-sharded on 11 cores"),
    "three at once": (cache_update(l1(*TOKEN), tiled_indices=True), "layout_unsupported", "2 and 3 row-major"),
    "memory": (masked_attention(l1(1, 1, 64, 64)), "layout_unsupported", "operand 3 interleaved in DRAM"),
    "a sharded result": (
        one_op("nlp_concat_heads_decode", [dram(1, 32, 32, 64)], dram(1, 1, 32, 2048), num_heads="32 : ui32"),
        "shard_invalid",
        "on 32 cores before it, and convert its result back",
    ),
}


@pytest.mark.parametrize("name", SEARCHES)
def test_a_refusal_about_storage_gets_that_kind_and_keeps_its_op(check, name):
    text, kind, summary = SEARCHES[name]
    report = check(text, fix=True)
    (finding,) = report.findings
    (fix,) = finding.fixes
    assert finding.kind == kind
    assert summary in fix.summary and fix.validates and not fix.rewrite
    assert finding.op in report.repair.text
    assert check(report.repair.text).findings == ()


def test_a_message_that_only_mentions_shards_in_passing_is_not_about_them(check):
    text = one_op("matmul", [dram(3, 4, 32, 64), dram(2, 4, 64, 96)], dram(3, 4, 32, 96))
    (finding,) = check(text, fix=True).findings
    assert "sharded" in finding.message
    assert (finding.kind, finding.fixes) == ("op_rejected", ())


def test_a_conversion_before_the_op_is_dropped_and_its_source_freed_later(check):
    repair = check(untilized_argmax(also_returned=False), fix=True).repair
    assert (repair.verdict, ops_of(repair.text)) == ("pass", ["neg", "argmax", "deallocate"])
    assert "as it is before" in repair.changes[0].summary


def test_a_conversion_that_others_use_stays(check):
    repair = check(untilized_argmax(also_returned=True), fix=True).repair
    assert (repair.verdict, ops_of(repair.text)) == ("pass", ["neg", "to_layout", "argmax", "deallocate"])


@pytest.fixture
def lone_runs(monkeypatch):
    runs = []
    alone = search.alone
    monkeypatch.setattr(search, "alone", lambda *arguments: runs.append(arguments) or alone(*arguments))
    return runs


def test_one_search_and_one_trial_serve_all_layers(check):
    repair = check(cache_update(dram(*TOKEN), layers=4), fix=True, fix_budget=1).repair
    assert (repair.verdict, len(repair.changes)) == ("pass", 4)


def test_a_search_that_finds_nothing_is_bounded_and_suggests_nothing(check, lone_runs):
    g = Builder()
    products = [g.op("matmul", g.argument(dram(32, 64)), g.argument(dram(k, 32))) for k in (96, 128, 160, 192)]
    findings = check(g.returning(*products), fix_budget=1).findings
    assert [finding.fixes for finding in findings] == [()] * 4
    assert len(lone_runs) == 1 + MOST_GUESSES


def test_there_is_no_search_where_the_handler_has_a_fix_or_no_trial_is_allowed(check, lone_runs):
    assert check(clash()).findings[0].fixes[0].verified
    report = check(cache_update(dram(*TOKEN)), fix=True, fix_budget=0)
    assert (report.findings[0].fixes, report.repair.budget_spent) == ((), True)
    assert not lone_runs


def test_a_result_that_is_mostly_padding_is_not_tiled_on_its_way_to_rows(check):
    g = Builder()
    shape = (16384, 16384, 2)
    thin = g.op("permute", g.argument(dram(2, 16384, 16384)), to=dram(*shape), permutation="array<i64: 1, 2, 0>")
    report = check(g.returning(g.op("to_layout", thin, to=dram(*shape, tiled=False))), fix=True)
    assert (report.findings[0].kind, report.repair.verdict) == ("dram_oom", "pass")


def test_an_operand_that_is_read_in_another_order_if_sharded_is_not_even_tried_so(check, lone_runs):
    g = Builder()
    fused = g.argument(dram(1, 64, 1536, tiled=False))
    # No handler mends a count of heads that does not divide the row, so the search is reached.
    heads = {"to": [dram(1, 8, 64, 64)] * 3, "num_heads": "3 : ui32", "transpose_key": False}
    check(g.returning(*g.op("split_query_key_value_and_split_heads", fused, **heads)))
    assert len(lone_runs) > 1 and not any(op.operands[0].tensor.shard for _, _, op in lone_runs)


def test_a_refusal_of_types_that_no_storage_mends_is_searched_at_one_size_only(check, lone_runs):
    g = Builder()
    results = [exp_of_integers(g, number) for number in range(30)] + [token_not_sharded(g, 0)]
    findings = check(g.returning(*results)).findings
    assert {op.operands[0].tensor.shape for _, _, op in lone_runs if op.name == "ttnn.exp"} == {(32, 32)}
    assert findings[-1].fixes[0].verified


def test_after_many_searches_an_op_begins_with_what_served_its_like(check, lone_runs):
    repair = check(graph_of([token_not_sharded], 30), fix=True).repair
    assert (repair.verdict, len(repair.changes)) == ("pass", 30)
    assert sum(op.location.name == "token29" for _, _, op in lone_runs) == 1
