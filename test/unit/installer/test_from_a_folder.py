"""`--install-simulator --from DIR`, and the op that ends every installation."""

import shutil

import pytest

from support.releases import COMPILER, library, make_sfpi
from ttnn_validate.cli.main import main
from ttnn_validate.device import simulator as finding
from ttnn_validate.device.simulator import LIBRARY_NAMES, find_simulator, install_folder
from ttnn_validate.installer import proof
from ttnn_validate.installer.programs import sfpi_version
from ttnn_validate.model.chips import BLACKHOLE, WORMHOLE


@pytest.fixture
def source(tmp_path, mirror):
    folder = tmp_path / "source"
    (make_sfpi(folder, "1.0.0") / "here").symlink_to(".")
    for name in LIBRARY_NAMES.values():
        (folder / name).write_bytes(library(name.encode()))
    yield folder
    assert mirror.requests == []


def test_the_copy_outlives_its_source_and_is_made_again_only_if_that_changed(source, data, install):
    install("--from", source)
    first = find_simulator().sfpi
    install("--from", source)
    assert find_simulator().sfpi == first
    (source / "sfpi/new").write_text("new")
    install("--from", source)
    shutil.rmtree(source)
    assert (find_simulator().sfpi / "here/new").read_text() == "new" and not first.exists()
    assert find_simulator().libraries[WORMHOLE].read_bytes() == library(b"libttsim_wh.so")


def test_the_archive_may_stand_for_the_folder(source, mirror, data, install):
    shutil.rmtree(source / "sfpi")
    (source / mirror.sfpi_name).write_bytes(mirror.files[mirror.sfpi_name][:-1])
    assert "which the ttnn wheel names" in install("--from", source, status=2)
    (source / mirror.sfpi_name).write_bytes(mirror.files[mirror.sfpi_name])
    install("--from", source)
    assert sfpi_version(find_simulator().sfpi) == "1.0.0"


def test_a_folder_that_was_filled_by_hand_may_be_its_own_source(source, data, install):
    shutil.copytree(source, install_folder(), symlinks=True)
    install("--from", install_folder())
    assert install_folder().is_symlink() and sfpi_version(find_simulator().sfpi) == "1.0.0"


MISSING_LIBRARY = "#!/bin/sh\necho 'cc1plus: error while loading shared libraries: libmpc.so.3' >&2; exit 1"
MISSING_PROGRAM = "#!/bin/sh\necho 'g++: fatal error: cannot execute cc1plus: posix_spawnp' >&2; exit 1"


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (shutil.rmtree, "source is not a folder"),
        (lambda source: (source / "libttsim_bh.so").unlink(), "source holds no libttsim_bh"),
        (lambda source: (source / "libttsim_bh.so").write_text(""), "libttsim_bh.so is no ELF library"),
        (lambda source: shutil.rmtree(source / "sfpi"), "source holds neither sfpi/ nor sfpi_1.0.0_"),
        (lambda source: (source / COMPILER).unlink(), "sfpi holds no compiler/bin/riscv-tt-elf-g++"),
        (lambda source: (source / COMPILER).chmod(0o644), "riscv-tt-elf-g++ may not be run"),
        (lambda source: (source / COMPILER).write_text("no program"), "cannot be started: Exec format error"),
        (lambda source: (source / COMPILER).write_text(MISSING_LIBRARY), "libmpc3 on Debian"),
        (lambda source: (source / COMPILER).write_text(MISSING_PROGRAM), "damaged: it cannot execute cc1plus;"),
        (lambda source: (source / "sfpi/out").symlink_to(source), "the link out, which leads outside"),
    ],
)
def test_a_bad_source_is_named_and_changes_nothing(source, install, contents, spoil, cause):
    spoil(source)
    assert cause in install("--from", source, status=2)
    assert contents() == {}


def test_a_place_that_cannot_be_written_is_named(source, data, install):
    (data / "ttnn-validate").write_text("")
    assert f"cannot install in {data}/ttnn-validate" in install("--from", source, status=2)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--from", "parts"], "--from needs --install-simulator"),
        (["model.mlir", "--reinstall"], "--reinstall needs --install-simulator"),
        (["--install-simulator", "parts"], "takes no graph"),
        (["--install-simulator", "--from", ""], "--from needs a folder"),
    ],
)
def test_flags_that_do_not_go_together(data, capsys, flags, cause):
    assert main(flags) == 2
    assert cause in capsys.readouterr().err


@pytest.fixture
def real_source(simulator, tmp_path, monkeypatch):
    """The real libraries. The real sfpi poses as the system's, since a copy would compile the firmware anew."""
    monkeypatch.setattr(finding, "SYSTEM_SFPI", str(simulator.sfpi))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.delenv("TT_METAL_SIMULATOR", raising=False)
    for arch, name in LIBRARY_NAMES.items():
        shutil.copyfile(simulator.libraries[arch], tmp_path / name)
    return tmp_path


def test_it_runs_an_op_on_each_chip_and_a_broken_library_replaces_no_working_one(real_source, install):
    printed = install("--from", real_source)
    assert "Wormhole: all 1,024 values are right" in printed and "Blackhole: all 1,024 values are right" in printed
    working = (real_source / "libttsim_wh.so").read_bytes()
    (real_source / "libttsim_wh.so").write_bytes(working[:4096])
    assert "the simulator of Wormhole does not work" in install("--from", real_source, status=2)
    assert find_simulator().libraries[WORMHOLE].read_bytes() == working and BLACKHOLE in find_simulator().libraries


def test_wrong_values_install_nothing(real_source, install, monkeypatch):
    monkeypatch.setattr(proof, "_OP", "ttnn.subtract")
    assert "gives wrong values (nothing was installed)" in install("--from", real_source, status=2)
    assert not install_folder().exists()
