"""Made-up releases of sfpi and ttsim, and a server of them on loopback."""

import hashlib
import io
import platform
import sys
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from ttnn_validate.cli.main import main
from ttnn_validate.device.simulator import COMPILER_IN_SFPI, LIBRARY_NAMES
from ttnn_validate.installer import install, releases

COMPILER = f"sfpi/{COMPILER_IN_SFPI}"


def library(mark=b"", machine=None):
    """The start of a shared object for this processor."""
    number = machine or {"x86_64": 62, "aarch64": 183}[platform.machine()]
    return b"\x7fELF".ljust(16, b"\0") + bytes([3, 0, number, 0]) + mark


def compiler(version):
    return f"#!/bin/sh\necho 'riscv-tt-elf-g++ (tenstorrent/sfpi:{version}[1]) 15.1.0'\n".encode()


def member(name, content=b"", *, type=tarfile.REGTYPE, to="", mode=0o755):
    entry = tarfile.TarInfo(name)
    entry.size, entry.type, entry.linkname, entry.mode = len(content), type, to, mode
    return entry, io.BytesIO(content)


def archive(*members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:xz", preset=0) as tar:
        for entry, content in members:
            tar.addfile(entry, content)
    return packed.getvalue()


def make_sfpi(folder, version):
    """Makes `folder/sfpi`."""
    (folder / COMPILER).parent.mkdir(parents=True)
    (folder / COMPILER).write_bytes(compiler(version))
    (folder / COMPILER).chmod(0o755)
    return folder / "sfpi"


class Mirror(ThreadingHTTPServer):
    """Serves releases by their files' names, and writes the pins of the wheel in `wheel` to suit."""

    def __init__(self, wheel):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.wheel = wheel
        self.files = {releases.ttsim_release(arch).name: library(arch.encode()) for arch in LIBRARY_NAMES}
        self.requests = []
        self.breaks_off = False
        self.sfpi_is_asked_for = threading.Event()
        self.may_send_sfpi = threading.Event()
        self.may_send_sfpi.set()
        self.release_sfpi("1.0.0")

    def release_sfpi(self, version, *more_members):
        self.sfpi_name = f"sfpi_{version}_{platform.machine()}_debian.txz"
        content = self.files[self.sfpi_name] = archive(member(COMPILER, compiler(version)), *more_members)
        pins = self.wheel / "tt_metal/sfpi-version"
        pins.parent.mkdir(parents=True, exist_ok=True)
        pins.write_text(
            f"sfpi_version='{version}'\nsfpi_hashtype='sha256'\n"
            f"sfpi_{platform.machine()}_debian_txz_hash='{hashlib.sha256(content).hexdigest()}'\n"
        )

    def handle_error(self, request, client_address):
        """Tests kill its clients."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        name = self.path.rpartition("/")[2]
        if name not in self.server.files:
            self.send_error(404)
            return
        if name == self.server.sfpi_name:
            self.server.sfpi_is_asked_for.set()
            self.server.may_send_sfpi.wait()
        content = self.server.files[name]
        self.send_response(200)
        self.send_header("Content-Length", str(len(content) + self.server.breaks_off))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


def use_made_up_parts(wheel, set_attribute=setattr):
    """They cannot run an op."""
    set_attribute(releases, "wheel_folder", lambda: wheel)
    set_attribute(install, "prove", lambda simulator, listener: None)
    set_attribute(sys.modules["ttnn_validate.device.simulator"], "SYSTEM_SFPI", str(wheel / "system/sfpi"))


if __name__ == "__main__":
    use_made_up_parts(Path(sys.argv[1]))
    sys.exit(main(["--install-simulator"]))
