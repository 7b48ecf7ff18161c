"""The released names that need torch. `test/unit/released` holds the rest."""

import pytest

from support import surface


@pytest.mark.parametrize("module", surface.TORCH_MODULES)
def test_every_released_name_takes_every_released_call(module):
    assert surface.broken_names(surface.pinned()["python"][module], surface.python_names(module)) == []
