"""What a fix costs in bytes moved, and the choice of the cheapest."""

from support.faults import clash, fault, viewed_tensor_in_the_way

L1_TENSOR = 64 * 1024
"""The bytes of a tensor that takes 1 KiB of each core's L1."""


def only_fix(report):
    (fix,) = report.findings[0].fixes
    assert fix.verified
    return fix


def test_a_tensor_that_leaves_l1_is_written_and_read_once(check):
    assert only_fix(check(clash(kib=1000))).bytes_moved == 2 * 1000 * L1_TENSOR


def test_a_fix_costs_what_all_its_changes_do(check):
    report = check(clash(layers=3, kib=1000), fix=True)
    assert [change.bytes_moved for change in report.repair.changes] == [2 * 1000 * L1_TENSOR] * 3
    assert only_fix(report).bytes_moved == 3 * 2 * 1000 * L1_TENSOR


def test_moving_a_deallocate_costs_nothing_and_a_config_is_not_counted(check):
    assert only_fix(check(fault("freed"))).bytes_moved == 0
    assert only_fix(check(fault("blocks"))).bytes_moved is None


def test_a_cheaper_fix_takes_the_place_of_the_first_if_the_budget_allows(check):
    first = only_fix(check(viewed_tensor_in_the_way(), fix_budget=1))
    cheapest = only_fix(check(viewed_tensor_in_the_way()))
    assert "until it is next used" in first.summary and cheapest.summary == "keep its result in DRAM"
    assert 0 < cheapest.bytes_moved < first.bytes_moved
    assert first.validates and cheapest.validates
