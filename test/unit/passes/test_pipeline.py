import re
from pathlib import Path

import pytest

from ttnn_validate import Options
from ttnn_validate.cli.opt.flags import parse_command
from ttnn_validate.model.errors import UsageError
from ttnn_validate.passes.graph_capture import ValidateGraphCapture
from ttnn_validate.passes.options import pass_options, plugin_definitions
from ttnn_validate.passes.syntax import parse_pipeline

PASS = "ttnn-validate-graph-capture"
LOWER = "ttir-to-ttnn-backend-pipeline"
ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(
    "argv",
    [
        [f"--{PASS}=board=n300 strict"],
        [f"-{PASS}=board='n300'  strict=1"],
        [f"--pass-pipeline=builtin.module({PASS}{{board={{n300}} strict=True}})"],
        ["-pass-pipeline", f"any( ttcore.device_module(builtin.module( {PASS} {{ strict board=n300 }} )) )"],
        [f"--{LOWER}=" + " ".join(f"graph-capture-validation-{o}" for o in ("enabled=true", "board=n300", "strict"))],
    ],
)
def test_every_spelling_gives_the_same_pass(argv):
    pipeline = parse_command(argv).pipeline
    assert pipeline.passes == [ValidateGraphCapture(Options(board="n300", strict=True))]
    assert pipeline.foreign == []


@pytest.mark.parametrize("argv", [[], [f"--{LOWER}"], [f"--{LOWER}=graph-capture-validation-enabled=false"]])
def test_it_is_off_by_default(argv):
    assert parse_command(argv).pipeline.passes == []


def test_values_are_read_by_type():
    flag = f"--{PASS}=l1-small-size=0x8000 op-timeout=1.5 functions={{a,'b c'}} golden=\"my {{file.npz\" fix=0"
    expected = Options(l1_small_size=32768, op_timeout=1.5, functions=("a", "b c"), golden="my {file.npz")
    assert parse_command([flag]).pipeline.passes[0].options == expected


def test_defaults_are_those_of_the_command():
    assert parse_command([f"--{PASS}"]).pipeline.passes[0].options == Options()


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        (f"--{PASS}=bord=n300", "has no option 'bord'"),
        (f"--{PASS}=strict=yes", "takes strict=true|false, not 'yes'"),
        (f"--{PASS}=seed=many", "takes seed=N, not 'many'"),
        (f"--{PASS}=board", "takes board=NAME"),
        (f"--{PASS}=board=n9000", "there is no board 'n9000'"),
        (f"--{LOWER}=graph-capture-validation-enable=true", "has no option 'enable'"),
        (f"--{LOWER}=graph-capture-validation-enabled=on", "is true or false, not 'on'"),
        (f"--pass-pipeline=builtin.module({PASS}", "a closing ) is missing"),
        (f"--pass-pipeline=builtin.module({PASS}))", "nothing opens the )"),
        (f"--pass-pipeline=builtin.module({PASS} cse)", "is not a pass"),
        (f"--pass-pipeline=builtin.module({PASS}{{}}{{}})", "is not a pass"),
        (f"--pass-pipeline=builtin.module(func.func({PASS}))", "not on func.func"),
        (f"--pass-pipeline=builtin.module({PASS},cse)", "validation must come last"),
        ("--pass-pipeline=" + "any(" * 300 + ")" * 300, "nests deeper"),
        ("--verify-diagnostics=some", "does not take 'some'"),
        ("-o", "needs a value"),
    ],
)
def test_bad_usage_is_named(flag, cause):
    with pytest.raises(UsageError, match=re.escape(cause)):
        parse_command([flag])


def test_the_compiler_gets_everything_but_validation():
    lowering = f"{LOWER}{{mesh-shape=1,2 graph-capture-validation-enabled=true override={{a b}}}}"
    command = parse_command([f"--pass-pipeline=builtin.module(func.func(cse),{lowering})", "in.mlir", "-o=out.mlir"])
    assert command.for_compiler() == [
        f"--pass-pipeline=builtin.module(func.func(cse),{LOWER}{{mesh-shape=1,2 override={{a b}}}})",
        *("-o", "out.mlir", "--", "in.mlir"),
    ]


def test_a_value_of_the_compilers_flag_is_not_the_input():
    command = parse_command(["--mlir-print-ir-after", "cse", "--canonicalize", __file__])
    assert (command.file, command.pipeline.arguments) == (__file__, ["--mlir-print-ir-after=cse", "--canonicalize"])
    with pytest.raises(UsageError, match="takes one input"):
        parse_command(["a.mlir", "b.mlir"])


def test_a_pipeline_prints_as_it_was_written():
    text = "builtin.module(a,b{x=1,2 y={p q} z='),'},func.func(c))"
    assert [str(element) for element in parse_pipeline(text)] == [text]


def test_the_plugin_has_the_options_of_the_pass():
    assert (ROOT / "include/ttnn-validate/Options.def").read_text() == plugin_definitions(), "run tools/plugin-options"


def test_the_manual_names_every_option_of_the_pass():
    manual = (ROOT / "docs/compiler.md").read_text()
    assert [option.name for option in pass_options() if f"`{option.hyphenated}`" not in manual] == []
