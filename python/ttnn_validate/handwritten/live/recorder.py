"""Makes each of a script's calls on the mock, writes it down, and follows what it does to the tensors."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ...device.calls import Call, Operand
from ...device.recorded_calls import NOT_WRITTEN, ONLY_DATA, call_text
from ...host.exact import NotComputable
from ...model.bugs import Bug
from ...model.failure import Kind, Severity
from ..journal import FREES, Begin, Dropped, End, Fault, Opened, OwnFault, Pulse
from ..settings import Settings
from .calls import Invocation, ScriptCall, flattened, tensors_in, without_tensors
from .computing import Computer, tell_as_op
from .contents import UnknownValue, loaded, unseen
from .describing import Describer
from .downloads import INTO_A_HOST_TENSOR, to_print, with_values
from .effects import Effect
from .host_data import mesh_of, snapshot
from .log import Log, is_for_the_script, mark_as_the_scripts
from .refusals import described_refusal, transfer_in_a_trace, use_after_free
from .traces import Traces
from .tracking import Tracked, Tracker, is_on_device
from .uploads import UPLOADS, later_on_the_host


class Recorder:
    """There is one for a process. Threads take turns."""

    def __init__(self, settings: Settings) -> None:
        self.log = Log()
        self.tensors = Tracker()
        self.traces = Traces()
        self.computer = Computer(settings)
        self._device: Any = None
        self._goldens = settings.goldens
        self._pulse = Pulse(Path(settings.folder))
        self._describe = Describer()
        self._lock = threading.RLock()
        self._is_busy = False
        self._is_computing = False

    def opened(self, device: Any, entry: Opened) -> None:
        self._device = device
        self.log.opened = entry
        self.log.tell(entry)
        if self.computer.simulator:
            self.computer.simulator.opened(entry.grid, entry.l1_small_size)

    def closed(self) -> None:
        self.sweep()
        self.traces.end()
        self._device = None
        self.log.opened = None

    def sweep(self) -> None:
        for tracked in self.tensors.sweep():
            self.log.tell(Dropped(tracked.value))

    def call(self, name: str, operation: Any, invocation: Invocation) -> Any:
        """`name` is the function's path in the `ttnn` module. What it calls in turn is not recorded."""
        with self._lock:
            if self._is_computing and any(map(is_on_device, tensors_in(invocation.arguments))):
                # A golden function has found one inside another object, and would read zeros.
                raise NotComputable("one of its arguments hides a tensor")
            if self._is_busy or self._is_computing:
                return invocation()
            self._is_busy = True
            try:
                return self._record(name, operation, invocation)
            except Exception as error:
                if not is_for_the_script(error):
                    self.log.tell(OwnFault(Bug.of("the recorder", error)))
                raise
            finally:
                self._is_busy = False

    def peek(self, tensor: Any) -> Any:
        """A host tensor to print in its place. None if its values are not known, which is then no fault."""
        with self._lock:
            tracked = self.tensors.find(tensor)
            if self._is_busy or self._is_computing or tracked is None:
                return None
            with self._computing():
                return to_print(tracked)

    def _record(self, name: str, operation: Any, invocation: Invocation) -> Any:
        self.sweep()
        call, operands = self._begin(name, operation, invocation)
        returned = self._invoke(call, operands, invocation)
        self.tensors.note_freed(operands, call.number)
        made = tensors_in(returned)
        if all(operand.type.on_host for operand in operands) and not any(map(is_on_device, made)):
            self.log.tell(End((), touches_the_device=False))
        elif name == INTO_A_HOST_TENSOR or not all(map(is_on_device, made)):
            return self._download(call, operands, made)
        else:
            self._follow(call, operands, made, invocation)
        return returned

    def _begin(self, name: str, operation: Any, invocation: Invocation) -> tuple[ScriptCall, list[Tracked]]:
        handles: list[Any] = []
        args = without_tensors(tuple(invocation.args), handles)
        kwargs = {keyword: without_tensors(value, handles) for keyword, value in invocation.kwargs.items()}
        operands = [self._tracked(handle) for handle in handles]
        if name in UPLOADS:
            args, kwargs = (), {}
        expression = Call(name, self._describe(args), {key: self._describe(value) for key, value in kwargs.items()})
        text = call_text(expression) if all(operand.is_described for operand in operands) else NOT_WRITTEN
        lent = [kwargs.get(keyword) for keyword in getattr(operation, "output_tensor_kwarg_names", ())]
        site = self.log.sites.here()
        call = ScriptCall(
            number=self.log.next_call(),
            subject=f"ttnn.{name} at {site.frames[0]}" if site.frames else f"ttnn.{name}",
            operation=operation,
            args=args,
            kwargs=kwargs,
            expression=expression,
            mesh=(1, 1),
            operands=[operand.type for operand in operands],
            prepared=frozenset(position for position, each in enumerate(operands) if each.content.is_prepared),
            destinations=tuple(each.position for each in flattened(lent) if isinstance(each, Operand)),
        )
        self.log.tell(Begin(name, ONLY_DATA if name in UPLOADS else text, tuple(each.entry for each in operands), site))
        return call, operands

    def _tracked(self, handle: Any) -> Tracked:
        if not is_on_device(handle):
            return self.tensors.new(handle, unseen())
        return self.tensors.find(handle) or self.tensors.watch(handle, unseen())

    def _invoke(self, call: ScriptCall, operands: Sequence[Tracked], invocation: Invocation) -> Any:
        """Raises what a card would."""
        is_traced = self.traces.is_capturing
        refusal = use_after_free(call, operands, self.log)
        if is_traced and not refusal:
            refusal = transfer_in_a_trace(call, operands, invocation)
        if refusal:
            own_error = RuntimeError(f"{call.subject}: {refusal.message}")
            self.log.tell_refusal(call.number, refusal, own_error)
            raise own_error

        programs = self._device.num_program_cache_entries() if is_traced else 0
        self._pulse.enter()
        try:
            returned = invocation()
        except (ImportError, OSError, TypeError) as error:
            # Python refused it before TT-NN saw it.
            self.log.tell(End((), touches_the_device=False))
            mark_as_the_scripts(error)
            raise
        except Exception as error:
            refusal = described_refusal(error, call, operands, invocation, self.tensors, self._device)
            self.log.tell_refusal(call.number, refusal, error)
            tell_as_op(call, self.log.tell)
            raise
        finally:
            self._pulse.leave()
        if is_traced and self._device.num_program_cache_entries() > programs:
            message = "its program is first built while the trace is captured"
            self.log.tell(Fault(call.number, Kind.TRACE_UNSAFE, Severity.ERROR, message))
        return returned

    def _follow(
        self, call: ScriptCall, operands: Sequence[Tracked], made: Sequence[Any], invocation: Invocation
    ) -> None:
        """Gives the results their contents. They are computed only with goldens."""
        handles = tensors_in(invocation.arguments)
        on_device = next((each for each in (*made, *handles) if is_on_device(each) and each.is_allocated()), None)
        call.mesh = (1, 1) if on_device is None else mesh_of(on_device.device())
        for operand, handle in zip(operands, handles, strict=True):
            if operand.type.on_host:
                operand.content = loaded(snapshot(handle, call.mesh), call=call.number, subject=call.subject)
        new = [self.tensors.watch(each, unseen(), operands) for each in made if self.tensors.find(each) is None]
        results = [self._tracked(each) for each in made]
        call.results = [each.type for each in results]
        call.is_described = all(each.is_described for each in (*operands, *results))
        freed = bool(operands) and operands[0].freed_by == call.number
        self.log.tell(End(tuple(each.entry for each in new), touches_the_device=True, freed=freed))

        is_upload = call.name in UPLOADS and all(type.on_host for type in call.operands)
        upload = later_on_the_host(invocation, call.mesh) if is_upload else None
        effect = Effect(
            call=call, operands=operands, results=results, upload=upload, computer=self.computer, tell=self.log.tell
        )
        effect.apply()
        if self.traces.is_capturing:
            self.traces.add(effect)
        elif self._goldens and call.name not in UPLOADS and call.name not in FREES:
            for tracked in results or operands:
                with suppress(UnknownValue), self._computing():
                    tracked.content.held()

    def _download(self, call: ScriptCall, operands: Sequence[Tracked], made: Sequence[Any]) -> Any:
        self.log.tell(End(tuple(self.tensors.new(each, unseen()).entry for each in made), touches_the_device=True))
        try:
            with self._computing():
                return with_values(call, operands[0], made[0] if made else None)
        except UnknownValue as error:
            blamed = call.number if error.call is None or self.log.in_this_journal(error.call) is None else error.call
            self.log.tell(Fault(blamed, Kind.UNCHECKED, Severity.WARNING, str(error)))
            raise

    @contextmanager
    def _computing(self) -> Iterator[None]:
        self._is_computing = True
        try:
            yield
        finally:
            self._is_computing = False
