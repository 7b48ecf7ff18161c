"""What has been released keeps working. `surface.json` only ever gains entries."""

import typing

import pytest

import ttnn_validate.handlers
import ttnn_validate.runtime
from support import surface
from support.places import EXAMPLES, run

RELEASED = surface.pinned()


@pytest.mark.parametrize("module", surface.MODULES)
def test_every_released_name_takes_every_released_call(module):
    assert surface.broken_names(RELEASED["python"][module], surface.python_names(module)) == []


@pytest.mark.parametrize(
    ("now", "is_broken"),
    [
        (["a", "b=1", "*, c=2"], False),
        (["a", "b=1", "d=0", "*, c=2", "*, e=0"], False),
        (["a", "d=0", "b=1", "*, c=2"], True),
        (["a", "b=5", "*, c=2"], True),
        (["a", "b=1"], True),
        (["a", "b=1", "*, c=2", "*, required"], True),
    ],
)
def test_a_signature_may_only_gain_optional_parameters(now, is_broken):
    assert bool(surface.broken_names({"f": ["a", "b=1", "*, c=2"]}, {"f": now})) is is_broken


def test_every_module_that_exports_names_is_pinned():
    package = surface.ROOT / "python"
    exporting = [path for path in package.rglob("*.py") if "\n__all__ = " in path.read_text()]
    names = {".".join(path.relative_to(package).with_suffix("").parts).removesuffix(".__init__") for path in exporting}
    assert names == set(RELEASED["python"])


def test_the_types_that_public_functions_take_are_exported():
    runtime, handlers = ttnn_validate.runtime, ttnn_validate.handlers
    assert {"DeviceOptions", "RunOptions"} <= set(runtime.__all__)
    assert {"Op", "TensorType", "Value"} <= set(handlers.__all__)
    assert typing.get_type_hints(runtime.submit)["device"] == runtime.DeviceOptions | None
    assert typing.get_type_hints(runtime.submit)["options"] == runtime.RunOptions | None
    assert typing.get_type_hints(handlers.Rewriter.retype_result)["op"] is handlers.Op
    assert typing.get_type_hints(handlers.Rewriter.retype_result)["type"] is handlers.TensorType


@pytest.mark.parametrize("command", surface.COMMANDS)
def test_every_released_flag_is_there(command):
    assert set(RELEASED["flags"][command]) - set(surface.flags(command)) == set()


def test_ttmlir_opt_takes_the_released_flags_that_its_help_does_not_list():
    unlisted = [
        "--allow-unregistered-dialect",
        "--mlir-disable-threading",
        "--mlir-print-debuginfo",
        "--mlir-print-op-on-diagnostic",
        "--ttir-to-ttnn-runtime-pipeline=graph-capture-validation-enabled=false",
        "-p=builtin.module()",
    ]
    assert run("opt", EXAMPLES / "mlp.mlir", *unlisted).returncode == 0


def test_every_released_pass_option_is_there():
    assert set(RELEASED["pass options"]) - set(surface.pass_options()) == set()
    assert set(RELEASED["pass options"]) - set(surface.plugin_options()) == set()


def test_every_released_json_key_is_written(tmp_path):
    written = surface.json_key_paths(tmp_path)
    for name, paths in RELEASED["json"].items():
        assert set(paths) - set(written[name]) == set(), name
