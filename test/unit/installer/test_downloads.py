"""Downloads, from a server on loopback."""

import hashlib
import json
import os
import platform
import re
import resource
import signal
import socket
import subprocess
import sys

import pytest

from support.places import ROOT
from support.releases import library, make_sfpi, member
from ttnn_validate.device.simulator import find_simulator, install_folder
from ttnn_validate.installer import install as installer
from ttnn_validate.installer import releases
from ttnn_validate.installer.base import InstallError
from ttnn_validate.installer.programs import sfpi_version
from ttnn_validate.installer.releases import MIRROR_VARIABLE, TTSIM_VERSION, sfpi_release, ttsim_release
from ttnn_validate.model.chips import BLACKHOLE, WORMHOLE

WH, BH = ttsim_release(WORMHOLE).name, ttsim_release(BLACKHOLE).name


def asked_for(mirror):
    """The files since the last call."""
    names = [path.rpartition("/")[2] for path in mirror.requests]
    mirror.requests.clear()
    return names


def start(mirror, **settings):
    command = [sys.executable, "-m", "support.releases", mirror.wheel]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(command, cwd=ROOT / "test/unit", **pipes, **settings)


@pytest.mark.parametrize(
    ("machine", "system", "archive", "suffix"),
    [
        ("x86_64", {"ID": "ubuntu", "ID_LIKE": "debian"}, "x86_64_debian", ""),
        ("x86_64", {"ID": "rocky", "ID_LIKE": "rhel centos fedora"}, "x86_64_fedora", ""),
        ("aarch64", {"ID": "arch"}, "aarch64_debian", "_aarch64"),
    ],
)
def test_the_real_wheel_names_an_sfpi_for_each_machine(monkeypatch, mirror, machine, system, archive, suffix):
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: system)
    sfpi = sfpi_release()
    pins = (releases.wheel_folder() / "tt_metal/sfpi-version").read_text()
    assert f"sfpi_{archive}_txz_hash='{sfpi.sha256}'" in pins
    path = r"/tenstorrent/sfpi/releases/download/(\d+\.\d+\.\d+)/sfpi_\1_" + archive + r"\.txz"
    assert re.fullmatch(path, sfpi.address.removeprefix(mirror.address))
    assert ttsim_release(BLACKHOLE).address.endswith(f"/download/v{TTSIM_VERSION}/libttsim_bh{suffix}.so")


def test_a_machine_without_a_release_is_named(monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "riscv64")
    with pytest.raises(InstallError, match="no release of sfpi for riscv64"):
        sfpi_release()


def test_it_installs_all_parts_and_records_what_arrived(mirror, data, install):
    install()
    found = find_simulator()
    assert sfpi_version(found.sfpi) == "1.0.0"
    assert found.libraries[BLACKHOLE].read_bytes() == mirror.files[BH]
    manifest = json.loads((install_folder() / "manifest.json").read_text())
    assert manifest["libttsim_wh.so"] == {
        "origin": f"{mirror.address}/tenstorrent/ttsim/releases/download/v{TTSIM_VERSION}/{WH}",
        "version": TTSIM_VERSION,
        "sha256": hashlib.sha256(mirror.files[WH]).hexdigest(),
    }
    files = sorted(path.name for path in (data / "ttnn-validate/simulator-parts").rglob("*") if path.is_file())
    assert files == ["libttsim_bh.so", "libttsim_wh.so", "manifest.json", "riscv-tt-elf-g++"]


def test_it_fetches_only_what_is_new_or_damaged(mirror, data, install):
    install()
    first = find_simulator()
    assert asked_for(mirror) == [WH, BH, mirror.sfpi_name]
    assert install().count("up to date") == 3
    assert asked_for(mirror) == [] and find_simulator() == first

    first.libraries[BLACKHOLE].write_bytes(library(b"damaged"))
    install()
    assert asked_for(mirror) == [BH] and find_simulator() == first

    mirror.release_sfpi("2.0.0")
    install()
    assert asked_for(mirror) == [mirror.sfpi_name]
    assert sfpi_version(find_simulator().sfpi) == "2.0.0" and not first.sfpi.exists()

    install("--reinstall")
    assert asked_for(mirror) == [WH, BH, mirror.sfpi_name]


def test_what_the_environment_names_is_used(mirror, data, install, tmp_path, monkeypatch):
    sfpi = make_sfpi(tmp_path / "metal/runtime", "0.9.0")
    (tmp_path / "libttsim_wh.so").write_bytes(library())
    monkeypatch.setenv("TT_METAL_HOME", str(tmp_path / "metal"))
    monkeypatch.setenv("TT_METAL_SIMULATOR", str(tmp_path / "libttsim_wh.so"))
    printed = install()
    assert asked_for(mirror) == [BH]
    assert f"using yours, {sfpi}" in printed and f"using yours, {tmp_path}/libttsim_wh.so" in printed
    assert "that is sfpi 0.9.0 and ttnn names 1.0.0" in printed


def test_the_systems_sfpi_is_used_until_the_user_asks_for_the_wheels(mirror, data, install):
    system = make_sfpi(mirror.wheel / "system", "0.9.0")
    assert f"using yours, {system}" in install()
    assert asked_for(mirror) == [WH, BH] and find_simulator().sfpi == system
    install("--reinstall")
    mirror.release_sfpi("2.0.0")
    install()
    assert sfpi_version(find_simulator().sfpi) == "2.0.0"


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda mirror: mirror.files.update({mirror.sfpi_name: b"other"}), "which the ttnn wheel names"),
        (lambda mirror: mirror.files.pop(BH), f"{BH}: the server answers 404"),
        (lambda mirror: mirror.files.update({BH: b"<html>Sign in</html>"}), f"{BH} is no ELF library"),
        (lambda mirror: mirror.files.update({WH: library(machine=243)}), "for another processor"),
        (lambda mirror: setattr(mirror, "breaks_off", True), "the connection broke off"),
        (lambda mirror: mirror.release_sfpi("1.0.0", member("../escaped")), "leads outside its folder"),
    ],
)
@pytest.mark.parametrize("over_earlier", [False, True])
def test_a_bad_download_changes_nothing(mirror, install, contents, spoil, cause, over_earlier):
    if over_earlier:
        install()
    before = contents()
    spoil(mirror)
    assert cause in install("--reinstall", status=2)
    assert contents() == before


def test_a_release_of_ttsim_may_not_change(mirror, data, install):
    install()
    mirror.files[WH] = library(b"changed")
    assert "the same release had when it was installed" in install("--reinstall", status=2)
    install_folder().unlink()
    install()
    assert find_simulator().libraries[WORMHOLE].read_bytes() == mirror.files[WH]


def test_without_a_network_it_names_the_other_ways_and_no_password(install, contents, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv(MIRROR_VARIABLE, f"http://me:secret@127.0.0.1:{deaf.getsockname()[1]}")
        printed = install(status=2)
    assert "Connection refused" in printed and "--from DIR" in printed and "secret" not in printed
    assert contents() == {}


def test_a_mirror_must_be_an_address(data, install, monkeypatch):
    monkeypatch.setenv(MIRROR_VARIABLE, "/srv/mirror")
    assert "no http or https address" in install(status=2)


def test_the_new_parts_are_tried_before_anyone_else_finds_them(mirror, install, contents, monkeypatch):
    install()
    before, current = contents(), install_folder()

    def fail(simulator, listener):
        raise InstallError(f"tried {sfpi_version(simulator.sfpi)} beside {sfpi_version(current / 'sfpi')}")

    monkeypatch.setattr(installer, "prove", fail)
    mirror.release_sfpi("2.0.0")
    assert "tried 2.0.0 beside 1.0.0 (the earlier installation is as it was)" in install(status=2)
    assert contents() == before and install_folder() == current


def test_a_full_disk_is_named(mirror, contents):
    mirror.release_sfpi("1.0.0", member("sfpi/large", bytes(1 << 21)))
    process = start(mirror, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)))
    printed, _ = process.communicate()
    assert process.returncode == 2 and "make room there" in printed and "Traceback" not in printed
    assert contents() == {}


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_an_interruption_leaves_the_earlier_installation(mirror, data, install, contents, stop):
    install()
    before = contents()
    mirror.release_sfpi("2.0.0")
    mirror.sfpi_is_asked_for.clear()
    mirror.may_send_sfpi.clear()
    process = start(mirror)
    assert mirror.sfpi_is_asked_for.wait(120)
    process.send_signal(stop)
    assert "Traceback" not in process.communicate()[0]
    assert sfpi_version(find_simulator().sfpi) == "1.0.0"
    assert (contents() == before) == (stop != signal.SIGKILL)

    mirror.may_send_sfpi.set()
    install()
    assert len(os.listdir(data / "ttnn-validate/simulator-parts")) == 2


def test_a_second_installer_waits_and_finds_nothing_to_do(mirror, data):
    mirror.may_send_sfpi.clear()
    first = start(mirror)
    assert mirror.sfpi_is_asked_for.wait(120)
    second = start(mirror)
    assert "waiting for another installer" in second.stdout.readline()
    mirror.may_send_sfpi.set()
    first.communicate()
    assert second.communicate()[0].count("up to date") == 3
    assert (first.returncode, second.returncode) == (0, 0)
    assert asked_for(mirror) == [WH, BH, mirror.sfpi_name]
