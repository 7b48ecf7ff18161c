"""Which function of a program calls which, and so which ones a user can run."""

from __future__ import annotations

from collections.abc import Sequence
from types import MappingProxyType

from .attributes import Struct, Symbol
from .errors import TranslationError
from .limits import MAX_NESTING
from .program import Function, Op, Program

CALLEE_ATTRIBUTES = MappingProxyType(
    {
        "func.call": ("callee",),
        "ttcore.load_cached": ("callee",),
        "ttnn.capture_or_execute_trace": ("allocate_slots_callee", "capture_callee", "execute_callee"),
        "ttnn.trace": ("callee",),
    }
)
"""The ops that call functions, each with the attributes that name those."""


class Callees:
    """Finds the functions that ops name, among those that have a body and run on the device."""

    def __init__(self, program: Program) -> None:
        self._functions = {function.name: function for function in program.functions if runs_on_device(function)}

    def callees(self, op: Op) -> list[Function]:
        """The functions that the op calls. Those that run on the CPU, or are only declared, are left out."""
        return [self._functions[name] for name in _callee_names(op) if name in self._functions]

    def callee(self, op: Op, attribute: str = "callee") -> Function:
        """The function that this attribute of the op names. Raises `TranslationError` if there is none."""
        symbol = op.attributes.get(attribute)
        if not isinstance(symbol, Symbol) or symbol.name not in self._functions:
            written = op.attributes.texts.get(attribute, f"no {attribute}")
            raise TranslationError(f"'{op.name}' names {written}, which the module does not define", op.line)
        return self._functions[symbol.name]


class CallGraph(Callees):
    """Also follows every call. Raises `TranslationError` if functions recurse, or nest too deeply."""

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._sizes: dict[str, int] = {}
        for function in self._functions.values():
            self.inlined_size(function)

    def inlined_size(self, function: Function, callers: tuple[str, ...] = ()) -> int:
        """Counts ops without inlining them, so that a call graph that doubles at each level is refused at once."""
        chain = (*callers, function.name)
        if function.name in callers:
            cycle = " -> ".join(f"@{name}" for name in chain[callers.index(function.name) :])
            raise TranslationError(f"recursion cannot be run: {cycle}", function.line)
        check_nesting(len(callers), function)
        if function.name not in self._sizes:
            size = len(function.ops)
            for op in function.ops:
                if op.name in CALLEE_ATTRIBUTES:
                    size += sum(self.inlined_size(callee, chain) for callee in self.callees(op))
            self._sizes[function.name] = size
        return self._sizes[function.name]


def check_nesting(depth: int, function: Function) -> None:
    if depth > MAX_NESTING:
        raise TranslationError(f"calls nest deeper than {MAX_NESTING}", function.line)


def entry_functions(program: Program) -> list[Function]:
    """The functions that a user can run, and private ones that nothing calls, which would otherwise go unchecked."""
    called: set[str] = set()
    # Older releases leave const-eval and trace functions public.
    helpers: set[str] = set()
    calls = (op for op in program.ops() if op.name in CALLEE_ATTRIBUTES)
    for op in calls:
        names = _callee_names(op)
        called.update(names)
        if op.name != "func.call":
            helpers.update(names)

    candidates = [function for function in program.functions if runs_on_device(function) and not _is_kernel(function)]
    public = [function for function in candidates if function.public and function.name not in helpers]
    uncalled = [function for function in candidates if not function.public and function.name not in called]
    return public + uncalled


def named_functions(program: Program, names: Sequence[str]) -> list[Function] | None:
    """The functions of these names, for `make_schedule`. With no names, None, which stands for its default."""
    if not names:
        return None
    return [function for function in program.functions if function.name in names and function.ops]


def named_symbols(op: Op) -> set[str]:
    """The functions and globals that any of the op's attributes names."""
    found = set()
    waiting = list(op.attributes.values())
    while waiting:
        match waiting.pop():
            case Symbol(name=name):
                found.add(name)
            case tuple() as items:
                waiting += items
            case Struct(args=args, fields=fields):
                waiting += [*args, *fields.values()]
    return found


def runs_on_device(function: Function) -> bool:
    return bool(function.ops) and not function.on_host


def _is_kernel(function: Function) -> bool:
    """Whether it is one of the kernels of a `ttnn.generic`."""
    return "ttkernel.thread" in function.attributes


def _callee_names(op: Op) -> list[str]:
    symbols = (op.attributes.get(attribute) for attribute in CALLEE_ATTRIBUTES.get(op.name, ()))
    return [symbol.name for symbol in symbols if isinstance(symbol, Symbol)]
