"""How an option is declared.

An option is a field of a dataclass, made by `option` or `switch`. Its flag, its help, its pass option, its line in the
C++ plugin and the check of its value all come from that one declaration.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from enum import Enum, Flag, auto
from typing import Any

from .errors import UsageError

_METADATA_KEY = "option"


class Offered(Flag):
    """Where an option can be given. Python's `validate` takes them all."""

    NOWHERE = 0
    CHECK = auto()
    """`ttnn-validate FILE...`"""
    RUN = auto()
    """`ttrt run`"""
    PASS = auto()
    """The MLIR pass, in Python and in the C++ plugin."""
    TRANSLATE = auto()
    """`ttmlir-translate`"""
    WHEREVER_GRAPHS_RUN = CHECK | RUN | PASS
    EVERYWHERE = CHECK | RUN | PASS | TRANSLATE


class Group(Enum):
    """The headings of `--help`, in their order."""

    GENERAL = "general"
    REPAIR = "repair"
    MEMORY = "memory"
    ACCURACY = "accuracy (values are in .npz, .safetensors, .npy, .tensorbin, or a folder of the last two)"
    DEVICE = "device"


@dataclass(frozen=True, slots=True)
class Form:
    """How the value of an option is written."""

    placeholder: str
    read: Callable[[str], object]
    """Raises `ValueError` for text that is no such value."""


def read_bool(text: str) -> bool:
    """As LLVM spells it. An option with no value is on."""
    if text in ("", "true", "True", "TRUE", "1"):
        return True
    if text in ("false", "False", "FALSE", "0"):
        return False
    raise ValueError(text)


def _read_integer(text: str) -> int:
    is_hexadecimal = text.lower().startswith("0x")
    return int(text, 16 if is_hexadecimal else 10)


def _read_word(text: str) -> str:
    if not text:
        raise ValueError(text)
    return text


ON_OR_OFF = Form("true|false", read_bool)
COUNT = Form("N", _read_integer)
BYTES = Form("BYTES", _read_integer)
NUMBER = Form("NUMBER", float)
SECONDS = Form("SECONDS", float)
NAME = Form("NAME", _read_word)
NAME_IN_ANY_CASE = Form("NAME", str.lower)
FILE = Form("FILE", _read_word)
"""A file or a folder that is read. No output may replace it, and a Dask cluster is sent its contents."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Option:
    """The declaration of one field."""

    name: str
    default: Any
    form: Form
    meaning: str
    unless_given: str | None = None
    """What a default of None stands for."""
    group: Group = Group.GENERAL
    offered: Offered = Offered.WHEREVER_GRAPHS_RUN
    flag: str | None = None
    """On a command line, if it is not the name with hyphens."""
    repeats: bool = False
    """Its value is a tuple. A command takes the flag again and again, and the pass takes commas."""
    choices: tuple[str, ...] = ()
    ignores_case: bool = False
    least: float | None = None
    most: float = math.inf

    @property
    def hyphenated(self) -> str:
        """A switch that is on by default goes by the name of its opposite, as in `no-cache`."""
        prefix = "no-" if self.default is True else ""
        return prefix + self.name.replace("_", "-")

    @property
    def help(self) -> str:
        text = self.meaning
        if self.choices:
            text += f": {', '.join(self.choices)}"
        if self.unless_given:
            text += f" (default: {self.unless_given})"
        elif self.form is not ON_OR_OFF and self.default not in (None, ()):
            text += f" (default: {self.default})"
        return text

    def check(self, value: Any) -> None:
        """Raises `UsageError` for a value that makes no sense."""
        if value is None and self.default is None:
            return
        if self.choices:
            self._check_choice(value)
        if self.least is not None and value is not None:
            self._check_range(value, self.least)

    def _check_choice(self, value: Any) -> None:
        chosen = str(value).lower() if self.ignores_case else value
        if chosen not in self.choices:
            what = self.name.replace("_", " ")
            raise UsageError(f"there is no {what} '{chosen}'; choose from {', '.join(self.choices)}")

    def _check_range(self, value: float, least: float) -> None:
        if least <= value <= self.most and value < math.inf:
            return
        allowed = f"at least {least}" if self.most == math.inf else f"from {least} to {self.most}"
        raise UsageError(f"{self.hyphenated} must be {allowed}, not {value}")


def option(default: Any, form: Form, meaning: str, **details: Any) -> Any:
    """A field that is an option. `details` are further fields of `Option`."""
    declaration = {"form": form, "meaning": meaning, **details}
    return field(default=default, metadata={_METADATA_KEY: declaration})


def switch(meaning: str, *, default: bool = False, **details: Any) -> Any:
    """An option that is on or off. Its flag takes no value, and turns it from its default."""
    return option(default, ON_OR_OFF, meaning, **details)


def declared_options(owner: Any) -> Iterator[Option]:
    """Those of a dataclass or of an instance of one, in the order of its fields."""
    for member in fields(owner):
        if _METADATA_KEY in member.metadata:
            yield Option(name=member.name, default=member.default, **member.metadata[_METADATA_KEY])


def offered_options(owner: Any, where: Offered) -> list[Option]:
    """Those that a command or the pass takes, group by group."""
    offered = [declared for declared in declared_options(owner) if where in declared.offered]
    order = list(Group)
    return sorted(offered, key=lambda declared: order.index(declared.group))
