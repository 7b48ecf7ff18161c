"""The fixtures that tt-metal's tests expect. A suite's own take their place."""

from __future__ import annotations

import importlib
import math
from collections.abc import Iterator
from typing import Any

import pytest

_ONLY_FOR_CARDS = ("dispatch_core_axis", "dispatch_core_type", "fabric_tensix_config", "reliability_mode")


@pytest.fixture
def device_params(request: pytest.FixtureRequest) -> dict[str, Any]:
    """Keywords for opening the device, such as `l1_small_size`. Parametrize it, with `indirect=True`."""
    return dict(getattr(request, "param", {}))


@pytest.fixture
def device(device_params: dict[str, Any]) -> Iterator[Any]:
    """One chip."""
    yield from _opened((1, 1), device_params)


@pytest.fixture
def mesh_device(request: pytest.FixtureRequest, device_params: dict[str, Any]) -> Iterator[Any]:
    """All chips of the board in a row, or as its parameter says: a shape, or a number of chips."""
    chips = importlib.import_module("ttnn").get_num_devices()
    wanted = getattr(request, "param", chips)
    shape = (1, wanted) if isinstance(wanted, int) else tuple(wanted)
    if math.prod(shape) > chips:
        pytest.skip(f"it needs {math.prod(shape)} chips, and the board has {chips}; --ttnn-board names another")
    yield from _opened(shape, device_params)


def _opened(shape: tuple[int, ...], parameters: dict[str, Any]) -> Iterator[Any]:
    ttnn = importlib.import_module("ttnn")
    keywords = {name: value for name, value in parameters.items() if name not in _ONLY_FOR_CARDS}
    fabric = keywords.pop("fabric_config", None)
    if fabric:
        ttnn.set_fabric_config(fabric)
    device = ttnn.open_mesh_device(ttnn.MeshShape(*shape), **keywords)
    ttnn.SetDefaultDevice(device)
    yield device
    ttnn.SetDefaultDevice(None)
    for submesh in device.get_submeshes():
        ttnn.close_mesh_device(submesh)
    ttnn.close_mesh_device(device)
    if fabric:
        ttnn.set_fabric_config(ttnn.FabricConfig.DISABLED)
