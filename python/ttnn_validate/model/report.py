"""The result of one validation."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NoReturn

from .accuracy import Accuracy
from .bugs import Bug
from .comparison import Comparison
from .errors import InputError, ValidationError
from .failure import Kind, Severity
from .formats import FormatChoice
from .location import Place, SourceLine
from .memory import MemoryProfile
from .steps import StepRow, StepTable
from .types import Spelled

JSON_FORMAT = 1
WHOLE_MODULE = "builtin.module"
"""The `op` of a finding that is about no single op."""
INTERRUPTED = "the run was stopped before it had finished this graph"
"""The `message` of that finding."""


class Verdict(Spelled):
    """The answer for a whole graph."""

    PASS = "pass"
    FAIL = "fail"
    INCOMPLETE = "incomplete"
    """Nothing failed, but something was not checked."""
    INVALID = "invalid"
    """There is no answer: the input could not be read, or the machine or this tool failed."""

    @staticmethod
    def worst(verdicts: Iterable[Verdict]) -> Verdict:
        order = (Verdict.PASS, Verdict.INCOMPLETE, Verdict.FAIL, Verdict.INVALID)
        return max(verdicts, key=order.index, default=Verdict.PASS)


def verdict_for(severity: Severity, kind: Kind) -> Verdict:
    if severity is Severity.ERROR:
        return Verdict.FAIL
    if kind is Kind.UNCHECKED:
        return Verdict.INCOMPLETE
    return Verdict.PASS


class Standing(Spelled):
    """Whether the baseline has a finding, or a graph."""

    NEW = "new"
    KNOWN = "known"


@dataclass(frozen=True, slots=True)
class CompilerOption:
    """How to ask one compiler for a change, so that it outlasts the next compile."""

    compiler: str
    """`tt-mlir` or `tt-xla`."""
    text: str
    """Ready to paste: options of tt-mlir's pipeline, or a dictionary of tt-xla's compile options."""
    remarks: tuple[str, ...] = ()
    """What it needs to take effect, and how it differs from the edit that was tried."""


@dataclass(frozen=True, slots=True)
class Fix:
    """A change that may mend an error."""

    summary: str
    verified: bool = False
    """With it applied, a new run no longer had this error, and had no new one."""
    lowers_precision: bool = False
    validates: bool = False
    """That run had no error at all."""
    rewrite: bool = False
    """It replaces an op by others that are equal to it in exact arithmetic."""
    bytes_moved: int | None = None
    """How many more bytes one run moves between ops with it. Negative for fewer, and None if not counted."""
    options: tuple[CompilerOption, ...] = ()
    """One for each compiler that can be asked for it."""
    by_hand: bool = False
    """It is a change to a script, which is neither tried nor made here."""


@dataclass(frozen=True, slots=True)
class SizeLimit:
    """How large an op may be along one dimension, as found by running it alone at other sizes."""

    unit: str
    """What the dimension counts, such as `rows`."""
    dimension: str
    """Where the IR has it, such as `dimension 0 of operand 1`."""
    size: int
    """The op's own."""
    runs: int
    """The largest size that ran."""
    fails: int
    """The smallest size above that at which it lacked room."""
    tight: bool
    """No size is left between the two, or no whole number of tiles."""


@dataclass(frozen=True, slots=True)
class Finding:
    """One error or warning, explained, with every op that has it."""

    severity: Severity
    kind: Kind
    op: str
    loc: str
    location: str
    line: int
    message: str
    """TT-NN's own words where it spoke, without its backtrace."""
    title: str = ""
    explanation: str = ""
    notes: tuple[str, ...] = ()
    culprit: Place | None = None
    fixes: tuple[Fix, ...] = ()
    follows: Place | None = None
    """The earlier error without which this one might not occur."""
    places: tuple[Place, ...] = ()
    """Every op that has this same error, this one first."""
    steps: tuple[int, ...] = ()
    """For each of `places`, its position in execution order."""
    source: SourceLine | None = None
    function: str = ""
    ir: str = ""
    device_op: str | None = None
    callers: tuple[SourceLine, ...] = ()
    """If `source` is in a helper that is called from several places: the calls that led here, innermost first."""
    recompiles: tuple[Fix, ...] = ()
    """Changes to the whole graph, which only the compiler makes. A repair applies none of them."""
    size_limit: SizeLimit | None = None
    baseline: Standing | None = None
    """Set if there is a baseline. It is known only if the baseline has it at each of its places."""

    @property
    def place(self) -> Place:
        return Place(op=self.op, loc=self.loc, location=self.location, line=self.line)

    @property
    def verdict(self) -> Verdict:
        """What its graph gets if it has nothing worse."""
        return verdict_for(self.severity, self.kind)


@dataclass(frozen=True, slots=True)
class Change:
    """A fix that a repair applied. `place` counts lines in the original text."""

    place: Place
    kind: Kind
    summary: str
    lowers_precision: bool
    rewrite: bool = False
    bytes_moved: int | None = None
    options: tuple[CompilerOption, ...] = ()
    """As in a `Fix`, like `bytes_moved`."""


@dataclass(frozen=True, slots=True)
class Repair:
    """The module with every verified fix applied, and how it fares."""

    text: str
    """The module with `changes` applied."""
    verdict: Verdict
    changes: tuple[Change, ...]
    remaining: tuple[Finding, ...]
    """The errors of `text`, at its own lines."""
    budget_spent: bool


@dataclass(frozen=True, slots=True)
class InputProblem:
    """Why a file has no verdict."""

    message: str
    line: int | None = None
    column: int | None = None
    dialect: str | None = None
    """Set if the input is a sound module from an earlier stage of the compiler."""

    @staticmethod
    def of(error: ValidationError) -> InputProblem:
        if isinstance(error, InputError):
            return InputProblem(error.cause, error.line, error.column)
        return InputProblem(str(error))


@dataclass(frozen=True, slots=True)
class Reproducer:
    """The smallest module found whose last op fails as a finding's does."""

    finding: int
    """An index into `Report.findings`."""
    text: str
    op_count: int
    chip: str | None = None
    """For a fault of a real kernel, the chip whose simulator showed it."""
    data: bytes = b""
    """For such a fault, the module's arguments as safetensors."""


@dataclass(frozen=True, slots=True)
class SinceBaseline:
    """How one graph stands against the baseline."""

    standing: Standing
    verdict: Verdict
    """Of what is new alone. This decides the exit status."""
    old_file: str | None = None
    old_verdict: Verdict | None = None
    gone: tuple[Finding, ...] = ()
    """The baseline's findings that this run looked for and did not find, at the baseline's lines."""


@dataclass(frozen=True, slots=True)
class Report:
    """All that one validation found. It is plain data, which the cache and a Dask cluster pass on."""

    file: str
    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    """In execution order."""
    notes: tuple[str, ...] = ()
    """Limits of this run that are not findings."""
    board: str | None = None
    device: str | None = None
    """What ran the ops: `mock`, `silicon` or `simulator`."""
    ttnn_version: str | None = None
    op_count: int = 0
    accuracy: Accuracy | None = None
    memory: MemoryProfile | None = None
    repair: Repair | None = None
    reproducers: tuple[Reproducer, ...] = ()
    error: InputProblem | None = None
    """Why the verdict is `invalid`."""
    internal_errors: tuple[Bug, ...] = ()
    """Exceptions in this tool's own code. None of them counts against the graph."""
    steps: tuple[StepRow, ...] = ()
    """Every step, in order, if an analysis ran or `list_steps` is set. The JSON leaves it out."""
    tables: tuple[StepTable, ...] = ()
    """The results of the analyses that have no field of their own."""
    ttnn_build: str | None = None
    """The folder of the `ttnn` package, if it is another Python's."""
    baseline: SinceBaseline | None = None
    """Set by `--baseline`."""
    comparison: Comparison | None = None
    """Set by `--compare`, if the old compile has this graph."""
    formats: FormatChoice | None = None
    """If the formats of weights were chosen. The rest of the report is then on the graph with those formats."""

    @staticmethod
    def invalid(file: str, error: ValidationError) -> Report:
        return Report(file, Verdict.INVALID, error=InputProblem.of(error))

    @property
    def deciding_verdict(self) -> Verdict:
        """The verdict, or against a baseline that of what is new."""
        return self.baseline.verdict if self.baseline else self.verdict

    @property
    def failures(self) -> Mapping[Place, Kind]:
        """The kind of failure at each location and op type that has an error or was not checked."""
        failures: dict[Place, Kind] = {}
        for finding in self.findings:
            if finding.severity is Severity.ERROR or finding.kind is Kind.UNCHECKED:
                for place in finding.places:
                    failures.setdefault(place, finding.kind)
        return failures

    def __bool__(self) -> NoReturn:
        raise TypeError("a Report is neither true nor false: look at its .verdict or .failures")
