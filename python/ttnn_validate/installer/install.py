"""One installation, from start to end."""

from __future__ import annotations

import contextlib
import errno
import os
from collections.abc import Iterator
from pathlib import Path

from ..device.simulator import find_simulator, install_folder
from ..device.wheel import suits_ttnn, ttnn_version
from ..model.errors import ValidationError
from ..model.files import cache_folder
from .base import InstallError, Listener
from .home import Home
from .parts import NewSet, Wish
from .programs import require_working_sfpi
from .proof import prove

_DATA_VARIABLE = "XDG_DATA_HOME"
_OF_THE_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EFBIG)


def install(wish: Wish, listener: Listener) -> None:
    """Raises `ValidationError`, and then leaves an earlier installation as it was."""
    ttnn_version()
    if wish.source and not os.path.isdir(wish.source):
        raise InstallError(f"{wish.source} is not a folder")
    try:
        home = Home(install_folder())
    except OSError as error:
        raise InstallError(f"there is nowhere to install the simulator: {error}") from None
    try:
        with home.held(listener):
            _install_in(home, wish, listener)
    except OSError as error:
        raise InstallError(f"cannot install in {home.link.parent}: {_cause(error)}") from None
    listener.say(f"the simulator is ready in {home.link}: try `ttnn-validate FILE --kernels`")
    _remark_on_cache(listener)


def _install_in(home: Home, wish: Wish, listener: Listener) -> None:
    staged = NewSet(home, wish, listener)
    staged.fill()
    try:
        with _as_if_installed(staged.folder, data_home=home.new_folder("trial")):
            simulator = find_simulator()
            require_working_sfpi(simulator.sfpi)
            prove(simulator, listener)
    except ValidationError as error:
        left = "the earlier installation is as it was" if home.link.exists() else "nothing was installed"
        raise InstallError(f"{error} ({left})") from None
    home.switch_to(staged.folder)


@contextlib.contextmanager
def _as_if_installed(staged: Path, data_home: Path) -> Iterator[None]:
    """This process then finds the new set, while all others still find the current one."""
    users = os.environ.get(_DATA_VARIABLE)
    os.environ[_DATA_VARIABLE] = str(data_home)
    try:
        install_folder().parent.mkdir()
        install_folder().symlink_to(staged)
        yield
    finally:
        del os.environ[_DATA_VARIABLE]
        if users is not None:
            os.environ[_DATA_VARIABLE] = users


def _cause(error: OSError) -> str:
    if error.errno in _OF_THE_DISK:
        return f"{error.strerror}; make room there, or point {_DATA_VARIABLE} at another folder"
    if error.filename:
        return f"{error.filename}: {error.strerror}"
    return error.strerror or str(error)


def _remark_on_cache(listener: Listener) -> None:
    with contextlib.suppress(OSError):
        if not suits_ttnn(cache_folder()):
            listener.say(
                f"note: TT-NN cannot keep kernels in {cache_folder()}, so every run compiles them anew; "
                "point XDG_CACHE_HOME at a path without spaces or special characters"
            )
