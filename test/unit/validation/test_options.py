"""One declaration gives an option its flag, its pass option, its check and its protection."""

import dataclasses

import pytest

from support.faults import fault
from support.places import EXAMPLES, run
from ttnn_validate import Options, UsageError
from ttnn_validate.cli.check.flags import make_options, make_parser
from ttnn_validate.cli.opt.flags import parse_command
from ttnn_validate.model.option import FILE, ON_OR_OFF, Offered, declared_options, offered_options, option
from ttnn_validate.runtime import RunOptions
from ttnn_validate.validation.cache import ReportCache
from ttnn_validate.validation.options import input_files, named_paths, run_options

PASS = "--ttnn-validate-graph-capture"
ON_BOTH = [
    declared
    for declared in offered_options(Options, Offered.CHECK)
    if Offered.PASS in declared.offered and declared.name != "handlers"
]


def test_every_field_is_declared():
    assert [each.name for each in declared_options(Options)] == [each.name for each in dataclasses.fields(Options)]


def test_the_pass_lacks_only_what_it_cannot_use():
    lacking = {each.name for each in declared_options(Options) if Offered.PASS not in each.offered}
    assert lacking == {"exported_inputs", "list_steps", "repro", "residents"}


@pytest.mark.parametrize("declared", ON_BOTH, ids=lambda declared: declared.name)
def test_a_flag_and_its_pass_option_set_the_same_field(declared):
    flag = declared.flag or f"--{declared.hyphenated}"
    if declared.form is ON_OR_OFF:
        text, argv = "true", [flag]
    else:
        text = declared.choices[-1] if declared.choices else "1" if declared.most == 1 else "7"
        argv = [flag, text]
    parser = make_parser()
    from_flag = make_options(parser, parser.parse_args(argv))
    (pass_,) = parse_command([f"{PASS}={declared.hyphenated}={text}"]).pipeline.passes
    assert from_flag == pass_.options
    changed = [name for name, value in vars(from_flag).items() if value != getattr(Options, name)]
    assert changed == [declared.name]


def test_the_worker_gets_its_options():
    chosen = {"retain_inputs": True, "op_timeout": 3.0, "loops": 2, "functions": ("f",)}
    assert run_options(Options(**chosen), keep_programs=True) == RunOptions(True, 3.0, 2, ("f",), True)


def test_a_new_file_option_is_protected_sent_and_never_cached(tmp_path, check):
    @dataclasses.dataclass(frozen=True, kw_only=True)
    class Extended(Options):
        table: str | None = option(None, FILE, "a file of the user's")

    options = Extended(table=str(tmp_path / "table"))
    assert named_paths(options) == {"table": options.table}
    assert input_files(options) == [options.table]
    report = check(EXAMPLES / "mlp.mlir")
    for cached, expected in ((options, False), (Extended(), True)):
        ReportCache(b"graph", cached).store(report)
        assert (ReportCache(b"graph", cached).load() is not None) == expected


@pytest.mark.parametrize("bad", [{"loops": 0}, {"pcc": 1.5}, {"atol": float("nan")}, {"device": "gpu"}])
def test_values_are_checked_by_their_declaration(bad):
    with pytest.raises(UsageError, match=next(iter(bad))):
        Options(**bad)


def test_the_pass_measures_memory():
    done = run("opt", EXAMPLES / "mlp.mlir", f"{PASS}=memory=true loops=2")
    assert done.returncode == 0
    assert "remark: DRAM peaks at this" in done.stderr


def test_the_pass_takes_a_handler_and_does_not_write_over_it(tmp_path):
    handler = tmp_path / "own_handler.py"
    handler.write_text((EXAMPLES / "own_handler.py").read_text())
    flag = f"{PASS}=handlers=own_handler:TunedMatmul fix=true"
    (tmp_path / "graph.mlir").write_text(fault("blocks"))
    done = run("opt", "graph.mlir", flag, cwd=tmp_path)
    assert (done.returncode, "run it untuned for now" in done.stderr) == (0, True)
    refused = run("opt", "graph.mlir", flag, "-o", handler, cwd=tmp_path)
    assert (refused.returncode, "this is an input" in refused.stderr) == (2, True)
