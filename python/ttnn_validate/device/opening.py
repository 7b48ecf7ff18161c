"""The calls that open a device, which the worker makes and the scripts print."""

from __future__ import annotations

from .calls import Call, Name, call
from .environment import DeviceKind
from .target import DeviceSetup


def opening_calls(setup: DeviceSetup) -> list[Call]:
    """The calls in order. The last one returns the device."""
    # With Ethernet dispatch, a mock refuses cores that the real board has.
    on_workers = call("DispatchCoreConfig", Name("DispatchCoreType.WORKER"))
    opening = call(
        "open_mesh_device",
        call("MeshShape", *setup.mesh),
        l1_small_size=setup.l1_small_size,
        trace_region_size=setup.trace_region_size or None,
        dispatch_core_config=on_workers if setup.kind is DeviceKind.MOCK else None,
    )
    if setup.fabric == "disabled":
        return [opening]
    fabric = call("set_fabric_config", Name(f"FabricConfig.{setup.fabric.upper()}"))
    return [fabric, opening]
