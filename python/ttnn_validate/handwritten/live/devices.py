"""Notes how a script opens its device, and makes it open one that the mock judges rightly."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import ttnn

from ..journal import Opened
from .calls import Invocation
from .host_data import mesh_of
from .recorder import Recorder

_SIZES = ("l1_small_size", "trace_region_size")
_DISPATCH_POSITION = 4
"""Of `CreateDevice`, which is given its arguments by position."""


def hook_devices(recorder: Recorder) -> None:
    """The bindings themselves are replaced, since TT-NN's Python has several names for each."""
    fabric = ["disabled"]
    set_fabric_config = ttnn.set_fabric_config

    def note_fabric(config: Any, *args: Any, **kwargs: Any) -> None:
        set_fabric_config(config, *args, **kwargs)
        fabric[0] = config.name.lower()

    def opened(device: Any, sizes: dict[str, int]) -> None:
        size = device.compute_with_storage_grid_size()
        l1_small, trace_region = (sizes.get(name, 0) for name in _SIZES)
        recorder.opened(device, Opened(mesh_of(device), (size.y, size.x), l1_small, trace_region, fabric[0]))

    ttnn.set_fabric_config = note_fabric
    bindings = ttnn._ttnn
    for module, name in (
        (bindings.device, "open_device"),
        (bindings.device, "CreateDevice"),
        (bindings.device, "CreateDevices"),
        (bindings.multi_device, "open_mesh_device"),
    ):
        _replace(module, name, partial(_opening, recorder, opened, name))
    for module, name in (
        (bindings.device, "close_device"),
        (bindings.device, "CloseDevice"),
        (bindings.device, "CloseDevices"),
        (bindings.multi_device, "close_mesh_device"),
    ):
        _replace(module, name, partial(_closing, recorder))


def _replace(module: Any, name: str, wrap: Callable[[Any], Any]) -> None:
    original = getattr(module, name, None)
    if original is None:
        return
    replacement = wraps(original)(wrap(original))
    for holder in (module, ttnn, ttnn.device):
        if getattr(holder, name, None) is original:
            setattr(holder, name, replacement)


def _opening(recorder: Recorder, opened: Callable[[Any, dict[str, int]], None], name: str, original: Any) -> Any:
    def open_device(*args: Any, **kwargs: Any) -> Any:
        # With Ethernet dispatch, a mock refuses cores that the real board has.
        on_workers = ttnn.DispatchCoreConfig(ttnn.DispatchCoreType.WORKER)
        given = list(args)
        if len(given) > _DISPATCH_POSITION:
            given[_DISPATCH_POSITION] = on_workers
        else:
            kwargs["dispatch_core_config"] = on_workers
        devices = recorder.call(name, None, Invocation(original, given, kwargs))
        # Where they come by position, they follow the device's id and the number of queues.
        sizes = {**dict(zip(_SIZES, args[2:], strict=False)), **kwargs}
        opened(next(iter(devices.values())) if isinstance(devices, dict) else devices, sizes)
        return devices

    return open_device


def _closing(recorder: Recorder, original: Any) -> Any:
    def close_device(*args: Any, **kwargs: Any) -> Any:
        recorder.closed()
        return original(*args, **kwargs)

    return close_device
