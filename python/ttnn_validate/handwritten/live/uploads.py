"""The calls that bring data to the device from outside TT-NN. Their data is converted only if it is needed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import ttnn

from ...host.exact import Array, NotComputable
from ...host.mesh import Mesh
from .calls import Invocation
from .host_data import array_of

CONSTRUCTOR = "Tensor"
UPLOADS = frozenset({"distribute_tensor", "from_torch", "load_tensor", CONSTRUCTOR})


def later_on_the_host(invocation: Invocation, mesh: Mesh) -> Callable[[], Array]:
    """Makes the same call without its device, on a copy of the data as it is now."""
    keywords = {name: _kept(value) for name, value in invocation.kwargs.items()}
    on_the_host = Invocation(invocation.function, [_kept(value) for value in invocation.args], keywords)

    def load() -> Array:
        try:
            tensor = on_the_host()
        except (OSError, RuntimeError, TypeError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise NotComputable(f"its data cannot be converted on the host ({cause})") from None
        return array_of(tensor, mesh)

    return load


def _kept(value: Any) -> Any:
    if isinstance(value, ttnn.MeshDevice):
        return None
    if isinstance(value, np.ndarray | list):
        return value.copy()
    is_torch_tensor = hasattr(value, "detach") and hasattr(value, "clone")
    return value.detach().clone() if is_torch_tensor else value
