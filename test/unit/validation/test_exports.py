"""Which of the files that tt-xla exports stand for a graph, and what each is checked with."""

from pathlib import Path

import pytest

from support.builder import dram, l1, per_core
from support.text import free, function, unary
from ttnn_validate import Options
from ttnn_validate.validation.inputs.sources import Source, find_sources
from ttnn_validate.validation.one_device import on_one_device
from ttnn_validate.validation.tasks import Task, make_plan

START = 1_800_000_000_000
STAGES = ("vhlo", "shlo", "shlo_frontend", "shlo_compiler", "ttir", "ttnn", "ttnn_runtime", "fb")
LARGE, HELD = dram(*per_core(700)).text, l1(*per_core(700)).text


def export(folder, time, name="", last="fb", step=1):
    """Writes the empty files of one compile, and gives their paths by stage."""
    paths = {}
    (folder / "irs").mkdir(parents=True, exist_ok=True)
    for number, stage in enumerate(STAGES[: STAGES.index(last) + 1]):
        stem = "_".join(filter(None, [stage, name, str(START + time + step * number)]))
        paths[stage] = str(folder / (f"{stem}.ttnn" if stage == "fb" else f"irs/{stem}.mlir"))
        Path(paths[stage]).touch()
    return paths


def tasks_of(folder, **options):
    plan = make_plan(list(find_sources([str(folder)])), Options(**options))
    return {task.source.name: task for task in plan.tasks}


@pytest.mark.parametrize("names", [("", ""), ("llama_g0", "llama_g1"), ("runtime_g0", "runtime_g1")])
def test_each_compile_is_one_graph_with_its_own_ttir(tmp_path, names):
    compiles = [export(tmp_path, 100 * number, name) for number, name in enumerate(names)]
    tasks = tasks_of(tmp_path, enable_golden=True)
    assert {name: task.options.reference for name, task in tasks.items()} == {c["ttnn"]: c["ttir"] for c in compiles}
    assert all(task.options.retain_inputs for task in tasks.values())


@pytest.mark.parametrize("last", ["vhlo", "shlo_compiler", "ttir"])
def test_a_compile_that_stopped_is_not_hidden_by_the_next(tmp_path, last):
    stopped, sound = export(tmp_path, 0, last=last), export(tmp_path, 100)
    tasks = tasks_of(tmp_path, enable_golden=True)
    assert tasks.keys() == {stopped[last], sound["ttnn"]}
    assert tasks[stopped[last]].report.verdict == "incomplete"
    assert tasks[sound["ttnn"]].options.reference == sound["ttir"]


def test_compiles_that_ran_at_once_get_no_reference_that_may_be_the_other_s(tmp_path):
    export(tmp_path, 0, step=10)
    export(tmp_path, 5, step=10)
    tasks = tasks_of(tmp_path, enable_golden=True).values()
    assert [(task.options.reference, len(task.notes)) for task in tasks] == [(None, 1)] * 2


def test_a_binary_alone_stands_for_its_graph_and_other_files_for_themselves(tmp_path):
    names = [f"fb_{START}.ttnn", "ttnn_mine.mlir", "ttnn_runtime_mine.mlir"]
    for name in names:
        (tmp_path / name).touch()
    tasks = tasks_of(tmp_path)
    assert [task.options.retain_inputs for task in tasks.values()] == [True, False, False]


def test_a_pass_that_needs_its_inputs_freed_says_so(check):
    body = unary("%a", "%x", HELD, LARGE) + free("%x", HELD) + unary("%r", "%a", LARGE, HELD)
    tight = check(function("@main", body, "%r", HELD, HELD))
    roomy = check(function("@main", unary("%r", "%x", HELD, LARGE) + free("%x", HELD), "%r", HELD, LARGE))
    assert (tight.verdict, roomy.notes) == ("pass", ())
    assert "only if its inputs may be freed" in tight.notes[0] and "l1_oom" in tight.notes[0]


def with_cached_weight(op):
    """A graph with a weight of 4.5 GiB and a constant of that size. A chip has room for two such tensors."""
    weight = dram(49152, 49152).text
    constant = function("private @constant", unary("%r", "%x", weight, weight, op), "%r", weight, weight)
    load = f"%r = ttcore.load_cached(@constant, [%x]) : ({weight}) -> {weight}\n"
    argument = f'{weight} {{ttcore.argument_type = #ttcore.argument_type<parameter>, ttir.name = "w"}}'
    return constant + function("@main", load, "%r", argument, weight)


@pytest.mark.parametrize(("decode", "kinds"), [("relu", []), ("neg", ["dram_oom"])])
def test_on_one_device_constants_add_up_unless_they_are_the_same(check, decode, kinds):
    graphs = {"prefill": with_cached_weight("relu"), "decode": with_cached_weight(decode)}
    alone = [Task(Source(name, text.encode()), Options()) for name, text in graphs.items()]
    _, shared = on_one_device(alone)
    report = check(shared.source, residents=shared.options.residents, fix_budget=0)
    assert check(shared.source).verdict == "pass"
    assert [finding.kind for finding in report.findings] == kinds
    assert ("4.50 GiB in 1 tensor" in shared.notes[0]) == bool(kinds)
