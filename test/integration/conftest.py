"""These tests need packages that `tools/test` does not install. `.ci/reports` installs them and runs the tests."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import time
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

HOST = "127.0.0.1"
PATIENCE_SECONDS = 180
# Asked for these, the servers would call their registry.
UPDATE_CHECKS = ("/latest-version", "/check_new_version")
OFFLINE = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}",
)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", os.fspath(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert program, "install chromium, or name it in CHROMIUM"
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def page(browser):
    """It reaches files and our own servers only. `errors` and `refused` list what went wrong and what it asked for."""
    context = browser.new_context(viewport={"width": 1360, "height": 900})
    page = context.new_page()
    page.set_default_timeout(PATIENCE_SECONDS * 1000)
    page.errors, page.refused = [], []

    def route(request):
        url = urlsplit(request.request.url)
        if url.scheme == "file" or (url.hostname == HOST and not url.path.endswith(UPDATE_CHECKS)):
            return request.continue_()
        page.refused.append(request.request.url)
        return request.abort()

    context.route("**/*", route)
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    yield page
    context.close()


@pytest.fixture(scope="session")
def serve(tmp_path_factory):
    """Runs a command that takes --host and --port, with a home of its own, and gives its address."""

    @contextlib.contextmanager
    def serving(*command, **variables):
        with socket.create_server((HOST, 0)) as probe:
            port = probe.getsockname()[1]
        home = tmp_path_factory.mktemp("server")
        with open(home / "log", "wb") as log:
            server = subprocess.Popen(
                [*map(str, command), "--host", HOST, "--port", str(port)],
                env={**os.environ, "HOME": str(home), **variables},
                cwd=home,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not _listens(port):
                assert server.poll() is None and time.monotonic() < deadline, (home / "log").read_text()
                time.sleep(0.2)
            yield f"http://{HOST}:{port}"
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()

    return serving


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex((HOST, port)) == 0
