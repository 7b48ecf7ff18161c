import threading

import pytest

from support.releases import Mirror, use_made_up_parts
from ttnn_validate.cli.main import main
from ttnn_validate.installer.releases import MIRROR_VARIABLE


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch):
    """Every test here has it, so that none can reach for the network."""
    with Mirror(tmp_path / "wheel") as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv(MIRROR_VARIABLE, server.address)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.may_send_sfpi.set()
        server.shutdown()


@pytest.fixture
def data(tmp_path, monkeypatch, mirror):
    """An empty `XDG_DATA_HOME`, for an installer that takes the mirror's made-up parts."""
    folder = tmp_path / "my data"
    folder.mkdir()
    monkeypatch.setenv("XDG_DATA_HOME", str(folder))
    use_made_up_parts(mirror.wheel, monkeypatch.setattr)
    return folder


@pytest.fixture
def install(capsys):
    """Runs the command, expects that status of it, and gives all that it printed."""

    def run(*flags, status=0):
        actual = main(["--install-simulator", *map(str, flags)])
        printed = "".join(capsys.readouterr())
        assert actual == status, printed
        return printed

    return run


@pytest.fixture
def contents(data):
    """Gives what every file in `XDG_DATA_HOME` holds, and every other name there."""
    return lambda: {path: path.is_file() and path.read_bytes() for path in data.rglob("*")}
