"""The flags of `ttmlir-opt`. They follow LLVM's rules, and most are the compiler's, so argparse cannot read them."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ...model.errors import UsageError
from ...model.option import read_bool
from ...passes.graph_capture import ValidateGraphCapture
from ...passes.options import pass_options, spelled_form
from ...passes.pipeline import LOWERINGS, OPTION_PREFIX, Pipeline
from ...reports.outputs import STANDARD_OUTPUT
from ...validation.inputs.sources import STANDARD_INPUT

ONLY_EXPECTED = "only-expected"
# They ask for what holds here anyway.
_HARMLESS = (
    "allow-unregistered-dialect",
    "mlir-disable-threading",
    "mlir-print-debuginfo",
    "mlir-print-op-on-diagnostic",
)
_HELP = f"""\
usage: ttmlir-opt [FILE] [-o FILE] [options]

Validate a TTNN module, and print it unchanged if it passes. Validation is off by default. Any of these turns it on:
  --{ValidateGraphCapture.name}[="OPTION=VALUE ..."]
  --pass-pipeline="builtin.module({ValidateGraphCapture.name}{{OPTION=VALUE ...}})"
  --{LOWERINGS[0]}="{OPTION_PREFIX}enabled=true {OPTION_PREFIX}OPTION=VALUE ..."

flags:
  -o FILE                 where the module goes (default: standard output)
  --split-input-file      take each part between lines of "// -----" on its own
  --verify-diagnostics[={ONLY_EXPECTED}]
                          check diagnostics against the file's expected-error comments

pass options:
OPTIONS

TTIR input, and every other pass or flag, goes to tt-mlir's own ttmlir-opt if PATH has one; its result is validated.
Exit status: 2 if the input or the usage is invalid, else 1 if the module fails, else 3 if something was not checked.
"""


@dataclass
class Command:
    """One parsed command line."""

    file: str = STANDARD_INPUT
    output: str = STANDARD_OUTPUT
    split: bool = False
    verify: str | None = None
    """`all` or `only-expected`."""
    help: bool = False
    pipeline: Pipeline = field(default_factory=Pipeline)

    def for_compiler(self) -> list[str]:
        """The whole command, less validation."""
        flags = list(self.pipeline.arguments)
        if self.split:
            flags.append("--split-input-file")
        if self.verify == ONLY_EXPECTED:
            flags.append(f"--verify-diagnostics={ONLY_EXPECTED}")
        elif self.verify:
            flags.append("--verify-diagnostics")
        return [*flags, "-o", self.output, "--", self.file]


@dataclass(frozen=True, slots=True)
class _Word:
    """An argument that is no flag."""

    text: str
    flags_before: int
    """How many of the compiler's arguments came before it."""


def help_text() -> str:
    lines = [f"  {spelled_form(option):<30}{option.help}" for option in pass_options()]
    return _HELP.replace("OPTIONS", "\n".join(lines))


def parse_command(argv: Sequence[str]) -> Command:
    command = Command()
    words: list[_Word] = []
    arguments = iter(argv)
    for argument in arguments:
        flags_before = len(command.pipeline.arguments)
        if argument == "--":
            words += [_Word(text, flags_before) for text in arguments]
        elif argument.startswith("-") and argument != STANDARD_INPUT:
            _read_flag(command, argument, arguments)
        else:
            words.append(_Word(argument, flags_before))
    _read_words(command, words)
    return command


def _read_flag(command: Command, flag: str, rest: Iterator[str]) -> None:
    name, has_value, value = flag.lstrip("-").partition("=")
    if name in ("o", "p", "pass-pipeline"):
        value = value if has_value else next(rest, "")
        if not value:
            raise UsageError(f"{flag} needs a value (see --help)")
    if name == "o":
        command.output = value
    elif name in ("p", "pass-pipeline"):
        command.pipeline.add_pipeline(value)
    elif name == "split-input-file":
        command.split = _switch(name, value)
    elif name == "verify-diagnostics":
        command.verify = _verification(name, value)
    elif name in ("h", "help"):
        command.help = True
    elif name in _HARMLESS:
        command.pipeline.arguments.append(flag)
    else:
        command.pipeline.add_flag(flag)


def _verification(name: str, value: str) -> str | None:
    if value in ("all", ONLY_EXPECTED):
        return value
    return "all" if _switch(name, value) else None


def _switch(name: str, value: str) -> bool:
    try:
        return read_bool(value)
    except ValueError:
        raise UsageError(f"--{name} does not take '{value}' (see --help)") from None


def _read_words(command: Command, words: list[_Word]) -> None:
    """One word is the input. Another can only be the value of a flag of the compiler's, and is joined to that flag."""
    arguments = command.pipeline.arguments
    files = []
    for word in words:
        flag = arguments[word.flags_before - 1] if word.flags_before else ""
        lacks_value = flag in command.pipeline.foreign and "=" not in flag
        is_input = word.text == STANDARD_INPUT or os.path.exists(word.text)
        if lacks_value and len(words) > 1 and not is_input:
            arguments[word.flags_before - 1] = f"{flag}={word.text}"
        else:
            files.append(word.text)
    if len(files) > 1:
        raise UsageError(f"this takes one input, not {', '.join(files)}; write a flag's value as --FLAG=VALUE")
    command.file = files[0] if files else STANDARD_INPUT
