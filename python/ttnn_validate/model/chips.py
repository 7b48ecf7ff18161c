"""The kinds of chip, as tt-mlir spells them."""

from types import MappingProxyType

WORMHOLE = "wormhole_b0"
BLACKHOLE = "blackhole"

CHIP_NAMES = MappingProxyType({WORMHOLE: "Wormhole", BLACKHOLE: "Blackhole"})
