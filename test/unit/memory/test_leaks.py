from support.builder import Builder, dram, l1, per_core


def leaking():
    graph = Builder()
    forgotten = graph.op("neg", graph.argument(dram(*per_core(100))), to=l1(*per_core(100)), at="forgotten")
    freed = graph.op("relu", forgotten, to=dram(*per_core(100)), at="reader")
    result = graph.op("abs", freed)
    graph.free(freed)
    return graph.returning(result)


def test_a_leak_is_an_error_only_when_asked_for(check):
    assert check(leaking()).verdict == "pass"
    (finding,) = check(leaking(), check_memory_leak=True).findings
    assert (finding.severity, finding.kind, finding.loc) == ("error", "memory_leak", "forgotten")
    assert finding.message == "100 KiB per core of L1 is still allocated when @main returns"
    assert 'last used by "reader"' in finding.explanation


def test_the_fix_frees_it_after_its_last_use(check):
    repair = check(leaking(), check_memory_leak=True, fix=True).repair
    lines = repair.text.splitlines()
    assert repair.verdict == "pass"
    assert "ttnn.deallocate" in lines[next(n for n, line in enumerate(lines) if "ttnn.relu" in line) + 1]


def test_a_buffer_that_a_returned_view_shares_is_no_leak(check):
    graph = Builder()
    source = graph.op("neg", graph.argument(dram(64, 64)))
    view = graph.op("reshape", source, to=dram(2, 32, 64), shape="[2 : i32, 32 : i32, 64 : i32]")
    assert check(graph.returning(view), check_memory_leak=True).verdict == "pass"


def test_a_view_that_outlives_its_source_is_the_leak(check):
    graph = Builder()
    source = graph.op("neg", graph.argument(dram(64, 64)))
    view = graph.op("reshape", source, to=dram(2, 32, 64), shape="[2 : i32, 32 : i32, 64 : i32]")
    graph.free(source)
    (finding,) = check(graph.returning(graph.op("abs", view)), check_memory_leak=True).findings
    assert (finding.op, finding.fixes[0].validates) == ("ttnn.reshape", True)
