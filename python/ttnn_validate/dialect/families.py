"""Ops that differ only in the function that they apply to each element."""


def named(names: str) -> frozenset[str]:
    """The full names of TTNN ops, from a list with white space between them."""
    return frozenset(f"ttnn.{name}" for name in names.split())


UNARY = named(
    """abs acos asin asinh atan bitwise_not cbrt ceil cos erf erfc exp expm1 floor gelu hardsigmoid isfinite log log1p
    logical_not mish neg reciprocal relu relu6 rsqrt sigmoid sign silu sin sqrt tan tanh"""
)
UNARY_WITH_SCALARS = named("clamp_scalar leaky_relu pow_scalar")
BINARY = named("add divide eq ge gt le logical_and logical_or logical_right_shift logical_xor lt multiply ne subtract")
COMPOSITE = named("atan2 bitwise_and bitwise_or bitwise_xor logical_left_shift maximum minimum remainder")
"""Binary ops that the runtime does not tell the data type of their result."""
BROADCASTING = BINARY | COMPOSITE | named("clamp_tensor gelu_bw pow_tensor where")
CONVERSIONS = named("from_device to_device to_dtype to_layout to_memory_config typecast")
"""They change how a tensor is stored, and keep its shape."""
