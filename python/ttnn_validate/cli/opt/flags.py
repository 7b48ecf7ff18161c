"""The flags of `ttmlir-opt`. They follow LLVM's rules, and most are the compiler's, so argparse cannot read them."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ...model.errors import UsageError
from ...passes.graph_capture import ValidateGraphCapture, read_bool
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
    file: str = STANDARD_INPUT
    output: str = STANDARD_OUTPUT
    split: bool = False
    verify: str | None = None
    """`all` or `only-expected`."""
    help: bool = False
    pipeline: Pipeline = field(default_factory=Pipeline)

    def for_compiler(self) -> list[str]:
        """The whole command, less validation."""
        flags = ["--split-input-file"] if self.split else []
        flags += ["--verify-diagnostics" + f"={self.verify}" * (self.verify == ONLY_EXPECTED)] if self.verify else []
        return [*self.pipeline.arguments, *flags, "-o", self.output, "--", self.file]


def help_text() -> str:
    options = "\n".join(f"  {form:<26}{meaning}" for form, meaning in ValidateGraphCapture.describe_options())
    return _HELP.replace("OPTIONS", options)


def parse_command(argv: Sequence[str]) -> Command:
    command, words = Command(), list[tuple[int, str]]()
    arguments = iter(argv)
    for argument in arguments:
        if argument == "--":
            words += [(len(command.pipeline.arguments), word) for word in arguments]
        elif argument.startswith("-") and argument != STANDARD_INPUT:
            _read_flag(command, argument, arguments)
        else:
            words.append((len(command.pipeline.arguments), argument))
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
        command.verify = value if value in ("all", ONLY_EXPECTED) else "all" if _switch(name, value) else None
    elif name in ("h", "help"):
        command.help = True
    elif name in _HARMLESS:
        command.pipeline.arguments.append(flag)
    else:
        command.pipeline.add_flag(flag)


def _switch(name: str, value: str) -> bool:
    try:
        return read_bool(value)
    except ValueError:
        raise UsageError(f"--{name} does not take '{value}' (see --help)") from None


def _read_words(command: Command, words: list[tuple[int, str]]) -> None:
    """One is the input. Another can only be the value of a flag of the compiler's, and is joined to that flag."""
    arguments, files, joined = command.pipeline.arguments, [], set()
    for flags_before, word in words:
        flag = arguments[flags_before - 1] if flags_before else ""
        may_be_value = flag in command.pipeline.foreign and "=" not in flag and flags_before not in joined
        if may_be_value and len(words) > 1 and not (word == STANDARD_INPUT or os.path.exists(word)):
            arguments[flags_before - 1] = f"{flag}={word}"
            joined.add(flags_before)
        else:
            files.append(word)
    if len(files) > 1:
        raise UsageError(f"this takes one input, not {', '.join(files)}; write a flag's value as --FLAG=VALUE")
    command.file = files[0] if files else STANDARD_INPUT
