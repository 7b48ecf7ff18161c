"""Tests of the tools. Those under plugin/ run only with the parameters that CMake's `check` target gives."""

import os
import shutil
import sys
from pathlib import Path

import lit.formats

config, parameters = globals()["config"], globals()["lit_config"].params
here = Path(__file__).resolve().parent
root = here.parents[1]
output = Path(parameters.get("output", root / "build" / "lit"))

config.name = "ttnn-validate"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(here)
config.test_exec_root = str(output)

# With tools/ first, `test` in a RUN line would be this project's test command, and not the shell's.
# A real ttmlir-opt on the user's PATH would change what ours does.
others = [folder for folder in os.get_exec_path() if not shutil.which("ttmlir-opt", path=folder)]
path = os.pathsep.join(map(str, [root / "tools", here / "Inputs" / "bin", Path(sys.executable).parent, *others]))
config.environment.update(PATH=path, XDG_CACHE_HOME=str(output / "cache"), TTNN_VALIDATE_RAISE="1")
config.environment["XDG_DATA_HOME"] = str(output / "data")

config.substitutions += [
    ("FileCheck", "filecheck"),
    ("%inputs", str(here / "Inputs")),
    ("%root", str(root)),
    ("%with-compiler", f"env PATH={path}{os.pathsep}{here / 'Inputs' / 'compiler'}"),
]

if (corpus := root.parent / "shared" / "corpus").is_dir():
    config.available_features.add("corpus")
    config.substitutions.append(("%corpus", str(corpus)))
if "plugin" in parameters:
    config.available_features.add("plugin")
    loaded = f"{parameters['mlir_opt']} --allow-unregistered-dialect --load-pass-plugin={parameters['plugin']}"
    config.substitutions += [("%mlir-opt", loaded), ("%bare-mlir-opt", parameters["mlir_opt"])]
if "flatc" in parameters:
    config.available_features.add("flatc")
    config.substitutions.append(("%flatc", parameters["flatc"]))
