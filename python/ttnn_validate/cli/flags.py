"""The flags that the commands share. They are made from the fields of `Options`."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import Any, NoReturn

from ..model.debugging import start_debug_log
from ..model.errors import UsageError
from ..model.option import ON_OR_OFF, Form, Group, Offered, Option, offered_options
from ..validation.options import Options


class Parser(argparse.ArgumentParser):
    """The parser of one command. It never takes an abbreviation, whose meaning a new flag could change."""

    def __init__(self, prog: str, description: str, *, offered: Offered = Offered.NOWHERE, **settings: Any) -> None:
        super().__init__(prog, description=description, allow_abbrev=False, **settings)
        self._declared = offered_options(Options, offered) if offered else []
        self._groups: dict[Group, Any] = {Group.GENERAL: self}

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see --help)")

    def group(self, group: Group) -> Any:
        """The part of the help under that heading. A command may add flags of its own to it."""
        if group not in self._groups:
            self._groups[group] = self.add_argument_group(group.value)
        return self._groups[group]

    def add_option_flags(self) -> None:
        """A flag for each field of `Options` that this command offers. One that is not given is None."""
        for option in self._declared:
            flag = option.flag or f"--{option.hyphenated}"
            self.group(option.group).add_argument(flag, dest=option.name, help=option.help, **_settings(option))

    def add_debug_flag(self) -> None:
        self.add_argument("--debug", action=_StartDebugLog, nargs=0, help="log to standard error, and keep TT-NN's log")

    def options(self, args: argparse.Namespace, **overrides: Any) -> Options:
        """What the parsed flags ask for."""
        given = {}
        for option in self._declared:
            value = getattr(args, option.name)
            if value is not None:
                given[option.name] = tuple(value) if option.repeats else value
        return Options(**{**given, **overrides})


class _StartDebugLog(argparse.Action):
    """Takes effect as soon as it is parsed."""

    def __call__(self, *_: Any, **__: Any) -> None:
        start_debug_log()


def _settings(option: Option) -> dict[str, Any]:
    if option.form is ON_OR_OFF:
        return {"action": "store_const", "const": not option.default}
    action = "append" if option.repeats else "store"
    return {"action": action, "type": _reader(option.form), "metavar": option.form.placeholder}


def _reader(form: Form) -> Callable[[str], object]:
    def read(text: str) -> object:
        try:
            return form.read(text)
        except ValueError:
            raise argparse.ArgumentTypeError(f"expected {form.placeholder}, not '{text}'") from None

    return read
