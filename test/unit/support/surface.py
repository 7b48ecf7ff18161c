"""The product's public surface as plain data, and what a later release may not take from it.

Run this file to pin a release: `python -m support.surface` in `test/unit`, where torch is installed.
"""

import dataclasses
import enum
import importlib
import inspect
import json
import re
import tempfile
from pathlib import Path

from support.faults import fault
from support.places import EXAMPLES, ROOT, run

PINNED = ROOT / "test/unit/released/surface.json"
MODULES = ("ttnn_validate", "ttnn_validate.golden.metrics", "ttnn_validate.handlers", "ttnn_validate.runtime")
TORCH_MODULES = ("ttnn_validate.pytorch", "ttnn_validate.testing")
COMMANDS = ("", "opt", "translate", "run", "read")

_FLAG = re.compile(r"(?:^  |, )(--?[a-z][\w-]*)( [A-Z{])?", re.MULTILINE)
_PASS_OPTION = re.compile(r"^  ([a-z][\w-]*)=", re.MULTILINE)
_PLUGIN_OPTION = re.compile(r'^PASS_OPTION\([^,]*, \w+, "([\w-]+)"', re.MULTILINE)


def pinned():
    return json.loads(PINNED.read_text())


def python_names(module_name):
    """For each exported name and each public member of it, its parameters, or None if it is not called."""
    module = importlib.import_module(module_name)
    names = {}
    for name in module.__all__:
        exported = getattr(module, name)
        names[name] = _parameters(exported)
        if inspect.isclass(exported):
            names.update({f"{name}.{member}": described for member, described in _members(exported).items()})
    return names


def _members(cls):
    members = {}
    for owner in cls.__mro__:
        if owner.__module__.startswith("ttnn_validate"):
            for name in [*vars(owner), *vars(owner).get("__annotations__", ())]:
                if not name.startswith("_") or name in ("__call__", "__enter__", "__exit__"):
                    member = getattr(cls, name, None)
                    members[name] = _parameters(member) if inspect.isroutine(member) else None
    if issubclass(cls, enum.Enum):
        members.update({f"{member.name}={member.value}": None for member in cls})
    return members


def _parameters(function):
    if inspect.isclass(function) and issubclass(function, enum.Enum | BaseException):
        return None
    return [_parameter(parameter) for parameter in inspect.signature(function).parameters.values()]


def _parameter(parameter):
    """As Python would declare it, with `*` before a name that can only be a keyword."""
    marks = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**", parameter.KEYWORD_ONLY: "*, "}
    declared = marks.get(parameter.kind, "") + parameter.name
    if parameter.default is parameter.empty:
        return declared
    if dataclasses.is_dataclass(parameter.default):
        return f"{declared}={type(parameter.default).__name__}"
    return f"{declared}={parameter.default!r}"


def broken_names(released, current):
    """What a program that was written against `released` could no longer do."""
    broken = []
    for name, parameters in released.items():
        if name not in current:
            broken.append(f"{name} is gone")
        elif parameters is not None and not _takes_every_call(parameters, current[name] or []):
            broken.append(f"{name} took {parameters}, and takes {current[name]}")
    return broken


def _takes_every_call(old, new):
    by_position = [parameter for parameter in old if not parameter.startswith("*")]
    added = [parameter for parameter in new if parameter not in old]
    return (
        new[: len(by_position)] == by_position
        and set(old) <= set(new)
        and all("=" in parameter or re.match(r"\*+\w", parameter) for parameter in added)
    )


def flags(command):
    """Each as its help lists it, with `=` after one that takes a value."""
    text = run(*command.split(), "--help").stdout
    return sorted({flag + ("=" if value else "") for flag, value in _FLAG.findall(text)})


def pass_options():
    return sorted(_PASS_OPTION.findall(run("opt", "--help").stdout))


def plugin_options():
    return sorted(_PLUGIN_OPTION.findall((ROOT / "include/ttnn-validate/Options.def").read_text()))


def json_key_paths(folder):
    """For each kind of JSON file, the keys of runs that between them fill in every part of it."""
    graphs = folder / "graphs"
    graphs.mkdir()
    (graphs / "clash.mlir").write_text((EXAMPLES / "cb_clash.mlir").read_text())
    (graphs / "follows.mlir").write_text(fault("larger_than_l1"))
    (graphs / "broken.mlir").write_text("func.func @main(")
    (graphs / "ttir.mlir").write_text((EXAMPLES / "accuracy/attention_ttir.mlir").read_text())
    bug = [EXAMPLES / "accuracy/lowering_bug.mlir", "--reference", graphs / "ttir.mlir"]
    reports = [
        [graphs, "--memory", "--repro", "repro", "--jobs", "1"],
        [EXAMPLES / "cb_clash.mlir", "--fix", "fixed.mlir"],
        [EXAMPLES / "cb_clash.mlir", "--fix", "fixed.mlir", "--fix-budget", "0"],
        [graphs / "follows.mlir", "--fix", "fixed.mlir", "--fix-budget", "0"],
        bug,
    ]
    paths = {"report": set()}
    for arguments in reports:
        paths["report"] |= _key_paths(json.loads(run(*arguments, "--json", "-", cwd=folder).stdout))
    switches = ["--use-graph-capture", "--memory", "--enable-golden", "--save-artifacts"]
    run("run", EXAMPLES / "mlp.mlir", *switches, cwd=folder)
    for name in ("run_results", "memory_results", "golden_results"):
        (path,) = folder.rglob(f"{name}.json")
        paths[name] = _key_paths(json.loads(path.read_text()))
    return {name: sorted(found) for name, found in paths.items()}


def _key_paths(value, path=""):
    if isinstance(value, list):
        return {found for item in value for found in _key_paths(item, f"{path}[]")}
    paths = set()
    for key, item in value.items() if isinstance(value, dict) else ():
        is_data = key.isdigit() or key.startswith("loc(")
        inner = f"{path}.{'*' if is_data else key}"
        paths |= {inner, *_key_paths(item, inner)}
    return paths


def _pin():
    with tempfile.TemporaryDirectory() as folder:
        surface = {
            "python": {module: python_names(module) for module in MODULES + TORCH_MODULES},
            "flags": {command: flags(command) for command in COMMANDS},
            "pass options": pass_options(),
            "json": json_key_paths(Path(folder)),
        }
    PINNED.write_text(json.dumps(surface, indent=1) + "\n")


if __name__ == "__main__":
    _pin()
