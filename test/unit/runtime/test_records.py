"""Records of ops make a run quicker, and change nothing else."""

import random
import runpy
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.builder import Builder, dram, height_sharded, l1, per_core
from support.faults import FAULTS, passing
from ttnn_validate import Options, Validator, validate
from ttnn_validate.device.environment import DeviceKind
from ttnn_validate.reports.json_report import json_report
from ttnn_validate.runtime import rehearsals
from ttnn_validate.runtime.debug_env import DebugEnv
from ttnn_validate.runtime.dispatch import Runtime
from ttnn_validate.runtime.protocol import Request
from ttnn_validate.runtime.rehearsals import stretches
from ttnn_validate.validation.cache import record_store
from ttnn_validate.validation.inputs.graph import Graph
from ttnn_validate.validation.options import run_options, target_for

ROOT = Path(__file__).parents[3]
EDITS = runpy.run_path(str(ROOT / "benchmarks/graph_edits.py"))


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "ttnn-validate"


@pytest.fixture
def replays(monkeypatch):
    """How many calls each run has replayed."""
    counts = []
    submit = Runtime.submit

    def counting(*args, **keywords):
        outcome = submit(*args, **keywords)
        counts.append(outcome.replayed)
        return outcome

    monkeypatch.setattr(Runtime, "submit", counting)
    return counts


@pytest.fixture(scope="module")
def validator():
    with Validator() as validator:
        yield validator


@pytest.fixture
def same(check, validator, cache):
    """Checks a graph with the records that there are, and without any. The reports must be the same."""

    def same(graph, **options):
        expected = check(graph, **options)
        shutil.rmtree(cache / "reports", ignore_errors=True)
        assert json_report([validator.validate(graph, **options)]) == json_report([expected])
        return expected

    return same


def files_of(cache):
    return sorted(path for path in (cache / "ops").rglob("*") if path.is_file())


def reshape(g, value, *shape, tiled=True):
    sizes = ", ".join(f"{size} : i32" for size in shape)
    return g.op("reshape", value, to=dram(*shape, tiled=tiled), shape=f"[{sizes}]")


def reshapes(*pairs):
    g = Builder()
    return g.returning(*(reshape(g, g.argument(dram(*source)), *result) for source, result in pairs))


def test_a_new_process_replays_a_graph_whose_locations_have_moved(cache, replays):
    assert validate(passing(ops=5)).verdict == "pass"
    assert validate("\n\n" + passing(ops=5).replace('"relu', '"moved')).verdict == "pass"
    # The first run builds the program, sees it reused, and replays the rest.
    assert replays == [3, 5]


def test_without_the_cache_nothing_is_replayed_or_stored(check, cache, replays):
    assert check(passing(ops=5)).verdict == "pass"
    assert replays == [0]
    assert not cache.exists()


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
def test_a_failure_and_its_memory_are_the_same_with_records(same, fault):
    for _ in range(2):
        assert same(fault.text, memory=True, fix_budget=1).verdict == "fail"


def wide_reshapes(*ballasts):
    """A reshape whose program takes the L1 that is free when it is built, beside each of these tensors in turn."""
    g = Builder()
    rows = g.argument(dram(64, 30_002, tiled=False))
    for kib in ballasts:
        held = g.argument(dram(*per_core(kib)))
        ballast = g.op("to_memory_config", held, to=l1(*per_core(kib)))
        g.free(reshape(g, rows, 128, 15_001, tiled=False))
        g.free(ballast)
    return g.returning()


def test_a_program_that_was_built_with_more_room_still_clashes(same):
    assert same(wide_reshapes(2)).verdict == "pass"
    assert same(wide_reshapes(1100)).verdict == "pass"
    # Each call has a record in which it passes.
    (finding,) = same(wide_reshapes(2, 1100), fix_budget=0).findings
    assert finding.kind == "cb_clash"
    assert same(wide_reshapes(1100, 2)).verdict == "pass"


def test_two_calls_that_share_a_page_table_keep_only_one(same):
    first, second = ((6, 50, 64), (300, 64)), ((2, 3, 50, 64), (1, 300, 64))
    for graph in (reshapes(first), reshapes(second), reshapes(first, second), reshapes(second, first)):
        allocations = same(graph, memory=True).memory.allocations
        assert [allocation.role for allocation in allocations].count("kept") == 1


def elementwise(*calls):
    g = Builder()
    for name, count, type in calls:
        operands = [g.argument(type)] * count
        g.free(g.op(name, *operands))
    return g.returning()


def test_elementwise_ops_share_no_program_between_operators_types_or_memories(cache, replays):
    types = [
        dram(256, 256),
        dram(256, 256, dtype="f32"),
        l1(256, 256),
        height_sharded((256, 256), (7, 0), 1),
        height_sharded((256, 256), (3, 0), 2),
    ]
    ops = [("neg", 1), ("add", 2), ("subtract", 2), ("where", 3)]
    graph = elementwise(*((name, count, type) for name, count in ops for type in types))
    for text in (graph, graph + "\n"):
        assert validate(text).verdict == "pass"
    # A call that took a program from outside its family would have no record.
    assert replays == [0, len(ops) * len(types)]


def test_a_changed_elementwise_op_rebuilds_only_its_like(cache, replays):
    others = [("add", 2, dram(64, 64)), ("multiply", 2, l1(64, 64)), ("neg", 1, dram(64, 64))]
    validate(elementwise(*others, ("multiply", 2, dram(32, 32))))
    validate(elementwise(*others, ("subtract", 2, dram(32, 32))))
    assert replays == [0, len(others)]


def test_a_recorded_op_that_no_longer_fits_fails_in_the_words_of_ttnn(same):
    def graph(gib_held):
        g = Builder()
        held = g.argument(dram(gib_held * 16, 1024, 32768))
        return g.returning(g.op("neg", g.argument(dram(48, 1024, 32768))), held)

    assert same(graph(1)).verdict == "pass"
    (finding,) = same(graph(7), fix_budget=0).findings
    assert finding.kind == "dram_oom"


def test_loops_reuse_the_imagined_programs(same, replays):
    graph = reshapes(((6, 50, 64), (300, 64)))
    for _ in range(2):
        assert same(graph, loops=3).verdict == "pass"
    assert replays[-1] == 3


def l1_model():
    g = Builder()
    device = g.device()
    value = g.op("to_memory_config", g.argument(dram(512, 512)), to=l1(512, 512))
    weight = g.argument(dram(512, 512))
    for _ in range(2):
        for name, others in (("relu", ()), ("add", (weight,)), ("neg", ()), ("multiply", (weight,))):
            value, old = g.op(name, value, *others), value
            g.free(old)
        g.free(g.matmul(value, weight))
        g.free(g.conv2d(device, (32, 32), (32, 32)))
        g.free(reshape(g, g.argument(dram(64, 30_002, tiled=False)), 128, 15_001, tiled=False))
    return g.returning(value).encode()


def test_random_edits_of_a_graph_with_l1_tensors(same, replays):
    chance = random.Random(5)
    graph = l1_model()
    verdicts = set()
    for number in range(24):
        edited = EDITS["edited"](graph, chance, EDITS["random_edits"](chance))
        verdicts.add(same(edited, memory=number % 2 == 1, fix_budget=0).verdict)
    assert verdicts == {"pass", "fail"}
    assert sum(replays) > 100


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-3], lambda data: data[:-1] + b"x"])
def test_damaged_records_are_made_anew(cache, replays, damage):
    validate(passing(ops=2))
    whole = {path: path.read_bytes() for path in files_of(cache)}
    for path, data in whole.items():
        path.write_bytes(damage(data))
    assert validate(passing(ops=2) + "\n").verdict == "pass"
    assert replays == [0, 0]
    assert whole and {path: path.read_bytes() for path in files_of(cache)} == whole


def test_a_cache_that_cannot_be_written_only_costs_time(cache):
    cache.write_text("not a folder")
    assert validate(passing()).verdict == "pass"


def test_the_oldest_records_go_when_the_cap_is_reached(cache):
    for shard in range(16):
        old = cache / f"ops/{shard:x}/old"
        old.parent.mkdir(parents=True)
        with old.open("wb") as stream:
            stream.truncate(4 << 20)
    validate(passing())
    (new,) = (path for path in files_of(cache) if path.name != "old")
    assert not new.with_name("old").exists()


def test_several_processes_fill_one_cache(check, cache):
    graphs = [l1_model() + b"\n" * count for count in range(3)]
    with ThreadPoolExecutor(len(graphs)) as pool:
        assert list(pool.map(validate, graphs)) == [check(graphs[0])] * len(graphs)


@pytest.mark.parametrize("change", [{"l1_small_size": 1024}, {"board": "p150"}, {"op_timeout": 60}])
def test_records_are_for_one_device_and_one_timeout(cache, replays, change):
    validate(passing(ops=1))
    validate(passing(ops=1), **change)
    assert replays == [0, 0]


def test_large_page_tables_are_shared_out_by_their_cost():
    pairs = [((count, 50, 1 << 16), (50 * count, 1 << 16)) for count in (60, 31, 30, 31)]
    schedule = Graph.of_text(reshapes(*pairs)).schedule
    assert stretches(schedule, first=0, workers=2) == [range(5), range(5, 9)]
    assert stretches(schedule, first=5, workers=8) == [range(6), range(6, 9)]
    small = Graph.of_text(reshapes(((6, 50, 64), (300, 64)), ((7, 50, 64), (350, 64)))).schedule
    assert stretches(small, first=0, workers=8) == [range(5)]


def test_a_run_is_stopped_once_it_has_built_several_large_page_tables(monkeypatch):
    monkeypatch.setattr(rehearsals, "_available_host_bytes", lambda: 64 << 30)
    pairs = [((count, 50, 1 << 16), (50 * count, 1 << 16)) for count in range(30, 36)]
    lookout = rehearsals.Lookout(Graph.of_text(reshapes(*pairs)).schedule, cores=2)
    for step in (0, 6, 6, 7, 8):
        lookout.on_step(step)
    with pytest.raises(rehearsals.WorthRehearsing):
        lookout.on_step(9)
    # The run that follows the rehearsals is left alone.
    for step in range(13):
        lookout.on_step(step)


@pytest.mark.parametrize("memory", [False, True])
def test_the_run_that_counts_replays_what_was_rehearsed(cache, same, replays, memory):
    g = Builder()
    value = g.op("full", g.device(), to=dram(6, 50, 64), shape="#ttnn.shape<6x50x64>", fill_value="1.0 : f32")
    text = g.returning(reshape(g, reshape(g, value, 300, 64), 3, 100, 64))
    graph = Graph.of_text(text)
    (second,) = graph.schedule.users[graph.schedule.steps[2].results[0]]
    options = run_options(Options(), records=record_store(Options()), memory=memory)
    env = DebugEnv.for_device(DeviceKind.MOCK)
    request = Request(graph.binary, env, target_for(graph.program, Options()).setup, options)
    with env.applied(), Runtime() as runtime:
        rehearsals.rehearse(request, [range(second, second + 1)], runtime)
    assert same(text, memory=memory).verdict == "pass"
    # The second reshape alone. The first was left out of the rehearsal, and the cheap op's record was not kept.
    assert replays[-1] == 1
