"""Which simulator is used, what its process is told, and the cache of its compiled kernels. Nothing is run here."""

import os
import shutil
from pathlib import Path

import pytest

from ttnn_validate.device import environment, kernel_cache
from ttnn_validate.device.environment import DeviceKind, library_variable
from ttnn_validate.device.simulator import COMPILER_IN_SFPI, LIBRARY_NAMES, find_simulator, install_folder
from ttnn_validate.model.chips import BLACKHOLE, WORMHOLE
from ttnn_validate.model.errors import DeviceError
from ttnn_validate.model.files import cache_folder


def make_sfpi(folder):
    compiler = folder / COMPILER_IN_SFPI
    compiler.parent.mkdir(parents=True)
    compiler.touch(0o755)
    return folder


@pytest.fixture
def installed(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for name in environment.users_settings():
        monkeypatch.delenv(name)
    make_sfpi(install_folder() / "sfpi")
    for name in LIBRARY_NAMES.values():
        (install_folder() / name).touch()
    return install_folder()


@pytest.fixture
def prepare(tmp_path_factory):
    return lambda kind: environment.prepare(kind, tmp_path_factory.mktemp("scratch"))


def test_the_users_own_library_and_compiler_come_before_the_installed_ones(installed, tmp_path, monkeypatch):
    own = tmp_path / "libttsim.so"
    own.touch()
    (tmp_path / "soc_descriptor.yaml").write_text("arch_name: BLACKHOLE\n")
    monkeypatch.setenv("TT_METAL_SIMULATOR", str(own))
    monkeypatch.setenv("TT_METAL_HOME", str(tmp_path / "metal"))
    sfpi = make_sfpi(tmp_path / "metal/runtime/sfpi")
    found = find_simulator()
    assert found.sfpi == sfpi
    assert found.libraries == {WORMHOLE: installed / "libttsim_wh.so", BLACKHOLE: own}


@pytest.mark.parametrize(("exists", "says"), [(False, "does not exist"), (True, "cannot tell which chip")])
def test_a_named_library_of_no_use_is_not_passed_over(installed, tmp_path, monkeypatch, exists, says):
    if exists:
        (tmp_path / "sim.so").touch()
    monkeypatch.setenv("TT_METAL_SIMULATOR", str(tmp_path / "sim.so"))
    with pytest.raises(DeviceError, match=says):
        find_simulator()


def test_compiled_kernels_are_kept_apart_from_the_mocks_under_one_root(installed, prepare):
    first, second, mock = map(prepare, (DeviceKind.SIMULATOR, DeviceKind.SIMULATOR, DeviceKind.MOCK))
    for name in ("TT_METAL_CACHE", "TT_METAL_RUNTIME_ROOT"):
        assert first[name] == second[name]
        assert Path(first[name]).is_relative_to(cache_folder())
        assert not Path(mock[name]).is_relative_to(cache_folder())
    assert Path(first["TT_METAL_RUNTIME_ROOT"], "runtime/sfpi").resolve() == installed / "sfpi"
    assert Path(first[library_variable(BLACKHOLE)]).with_name("soc_descriptor.yaml").is_file()


def test_the_users_settings_reach_a_simulator_unless_they_would_spoil_it(installed, prepare, monkeypatch):
    monkeypatch.setenv("TT_METAL_CACHE", "/users/cache")
    monkeypatch.setenv("TT_METAL_NULL_KERNELS", "1")
    monkeypatch.setenv("TT_METAL_SIMULATOR_SERVE_OVER_SOCKETS", "1")
    real = prepare(DeviceKind.SIMULATOR)
    assert real["TT_METAL_CACHE"] == "/users/cache"
    assert not {"TT_METAL_NULL_KERNELS", "TT_METAL_SIMULATOR_SERVE_OVER_SOCKETS"} & set(real)
    assert prepare(DeviceKind.MOCK)["TT_METAL_CACHE"] != "/users/cache"


def test_a_cache_whose_path_would_break_the_compiler_is_not_used(installed, prepare, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "my cache"))
    variables = prepare(DeviceKind.SIMULATOR)
    assert Path(variables["TT_METAL_CACHE"]).is_relative_to(variables["TMPDIR"])


def test_the_least_recently_used_kernels_go_once_no_one_uses_the_cache(installed, prepare, monkeypatch):
    kernels = Path(prepare(DeviceKind.SIMULATOR)["TT_METAL_CACHE"], "build/kernels/add")
    for age, name in enumerate("abc"):
        (kernels / name).mkdir(parents=True)
        (kernels / name / "kernel.elf").write_bytes(bytes(100))
        os.utime(kernels / name / "kernel.elf", (1000 - age, 1000 - age))
    monkeypatch.setattr(kernel_cache, "MAX_BYTES", 250)
    with kernel_cache.kernels_in_use():
        kernel_cache.prune_kernels()
        assert sorted(os.listdir(kernels)) == ["a", "b", "c"]
    kernel_cache.prune_kernels()
    assert sorted(os.listdir(kernels)) == ["a", "b"]


def test_the_kernels_of_a_compiler_that_is_gone_go_too(installed, prepare):
    built = Path(prepare(DeviceKind.SIMULATOR)["TT_METAL_CACHE"])
    kernel_cache.prune_kernels()
    assert built.is_dir()
    shutil.rmtree(installed / "sfpi")
    kernel_cache.prune_kernels()
    assert not built.exists()


def test_under_the_cap_only_new_kernels_are_looked_into(installed, prepare, monkeypatch):
    kernels = Path(prepare(DeviceKind.SIMULATOR)["TT_METAL_CACHE"], "build/kernels/add")
    walked = []
    walk = os.walk
    monkeypatch.setattr(os, "walk", lambda entry: walked.append(entry.name) or walk(entry))
    monkeypatch.setattr(kernel_cache, "MAX_BYTES", 250)

    def build_and_prune(name):
        (kernels / name).mkdir(parents=True)
        (kernels / name / "kernel.elf").write_bytes(bytes(100))
        kernel_cache.prune_kernels()

    build_and_prune("a")
    build_and_prune("b")
    kernel_cache.prune_kernels()
    assert walked == ["a", "b"]
    (cache_folder() / "kernels/sizes.json").write_text("[damaged")
    build_and_prune("c")
    assert len(os.listdir(kernels)) == 2
