"""What an archive of sfpi may hold."""

import os
from tarfile import CHRTYPE, DIRTYPE, FIFOTYPE, LNKTYPE, SYMTYPE

import pytest

from support.releases import archive, member
from ttnn_validate.installer import trees
from ttnn_validate.installer.base import InstallError


def link(name, to):
    return member(name, type=SYMTYPE, to=to)


def unpack(content, tmp_path):
    (tmp_path / "sfpi.txz").write_bytes(content)
    (tmp_path / "into").mkdir()
    trees.unpack(tmp_path / "sfpi.txz", tmp_path / "into", lambda done, total: None)
    return tmp_path / "into"


def test_links_inside_are_kept_and_special_permissions_are_not(tmp_path):
    content = archive(
        member("./sfpi", type=DIRTYPE, mode=0o500),
        link("sfpi/lib/ilp32", "."),
        link("sfpi/lib/cc", "../bin/g++"),
        member("sfpi/bin/g++", b"program", mode=0o4755),
        member("sfpi/bin/c++", type=LNKTYPE, to="sfpi/bin/g++"),
        member("sfpi/README", b"text", mode=0o644),
    )
    sfpi = unpack(content, tmp_path) / "sfpi"
    assert (sfpi / "lib/ilp32/cc").read_bytes() == (sfpi / "bin/c++").read_bytes() == b"program"
    assert [(sfpi / name).stat().st_mode & 0o7700 for name in (".", "bin/c++", "README")] == [0o700, 0o700, 0o600]


@pytest.mark.parametrize(
    "members",
    [
        lambda outside: [member("../outside/file", b"new")],
        lambda outside: [member("sfpi/../../outside/new", type=DIRTYPE)],
        lambda outside: [member(f"{outside}/file", b"new")],
        lambda outside: [link("sfpi/out", "../../outside")],
        lambda outside: [link("sfpi/out", str(outside))],
        lambda outside: [link("sfpi/out", str(outside)), member("sfpi/out/file", b"new")],
        lambda outside: [link("sfpi/out", f"{outside}/file"), member("sfpi/out", b"new")],
        lambda outside: [link("sfpi/out", str(outside)), link("sfpi/out/new", ".")],
        lambda outside: [link("sfpi/out", "up/../outside"), link("sfpi/up", "..")],
        lambda outside: [member("sfpi/file", type=LNKTYPE, to="../outside/file")],
        lambda outside: [link("sfpi/out", str(outside)), member("sfpi/file", type=LNKTYPE, to="sfpi/out/file")],
        lambda outside: [member("sfpi/device", type=CHRTYPE)],
        lambda outside: [member("sfpi/pipe", type=FIFOTYPE)],
    ],
)
def test_nothing_leads_outside(tmp_path, members):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "file").write_text("old")
    with pytest.raises(InstallError, match=r"sfpi\.txz is refused"):
        unpack(archive(*members(outside)), tmp_path)
    assert os.listdir(outside) == ["file"] and (outside / "file").read_text() == "old"


@pytest.mark.parametrize("content", [b"no archive", archive(member("sfpi/file", bytes(1 << 20)))[:-100]], ids="ab")
def test_a_damaged_archive_is_named(tmp_path, content):
    with pytest.raises(InstallError, match=r"sfpi\.txz cannot be unpacked"):
        unpack(content, tmp_path)
