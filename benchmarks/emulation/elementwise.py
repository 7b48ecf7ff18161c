"""The cases of element-wise ops, each on data from its domain."""

from .case import ALL, BF16, F32, FLOATS, INTEGERS, cases

_ONE = "32x64 -> 32x64"
_TWO = "32x64 32x64 -> 32x64"
_POSITIVE = "32x64:0.05..8"
_OFTEN_ZERO = "32x64:whole=-2..3"
_SCALE = "1:f32:0.02..0.04 1:si32:-8..8"

UNARY = (
    *cases("abs neg relu relu6 sign", _ONE, ALL),
    *cases("asinh atan cbrt cos erf erfc exp expm1 gelu hardsigmoid isfinite mish sigmoid silu sin tanh", _ONE, FLOATS),
    *cases("ceil floor", "32x64:-100..100 -> 32x64", FLOATS),
    *cases("acos asin", "32x64:-1..1 -> 32x64", FLOATS),
    *cases("tan", "32x64:-1.4..1.4 -> 32x64", FLOATS),
    *cases("log log1p reciprocal rsqrt sqrt", f"{_POSITIVE} -> 32x64", FLOATS),
    *cases("logical_not", f"{_OFTEN_ZERO} -> 32x64", ALL),
    *cases("bitwise_not", _ONE, INTEGERS),
    *cases("leaky_relu", _ONE, FLOATS, parameter="0.1 : f32"),
    *cases("pow_scalar", _ONE, FLOATS, "cube", rhs="3 : i32"),
    *cases("pow_scalar", "32x64:-1000..1000 -> 32x64", INTEGERS, "cube", rhs="3 : i32"),
    *cases("pow_scalar", f"{_POSITIVE} -> 32x64", FLOATS, "fraction", rhs="1.7 : f32"),
    *cases("clamp_scalar", _ONE, FLOATS, min="-0.3 : f32", max="1.1 : f32"),
    *cases("clamp_scalar", _ONE, INTEGERS, min="-20000001 : i32", max="20000001 : i32"),
    *cases("dropout", _ONE, FLOATS, prob="0.0 : f32", scale="1.3 : f32", seed="7 : ui32"),
)

BINARY = (
    *cases("add subtract multiply maximum minimum", _TWO, ALL),
    *cases("add multiply", "32x64 1x64 -> 32x64", BF16, "broadcast"),
    *cases("eq ne", f"{_OFTEN_ZERO} {_OFTEN_ZERO} -> 32x64", ALL),
    *cases("ge gt le lt", _TWO, ALL),
    *cases("logical_and logical_or logical_xor", f"{_OFTEN_ZERO} {_OFTEN_ZERO} -> 32x64", ALL),
    *cases("divide remainder", f"32x64:-20..20 {_POSITIVE} -> 32x64", FLOATS),
    *cases("divide", "32x64 32x64:1..1000 -> 32x64:f32", INTEGERS),
    *cases("remainder", "32x64 32x64:1..1000 -> 32x64", INTEGERS),
    *cases("atan2", _TWO, FLOATS),
    *cases("pow_tensor", f"{_POSITIVE} 32x64:-2..2 -> 32x64", FLOATS),
    *cases("bitwise_and bitwise_or bitwise_xor", _TWO, INTEGERS),
    *cases("logical_left_shift logical_right_shift", "32x64 32x64:0..32 -> 32x64", INTEGERS),
    *cases("gelu_bw", _TWO, FLOATS),
    *cases("gelu_bw", _TWO, FLOATS, "tanh", approximate='"tanh"'),
    *cases("where", f"{_OFTEN_ZERO} {_TWO}", ALL),
    *cases("clamp_tensor", "32x64 32x64:-2..0 32x64:0..2 -> 32x64", ALL),
)

QUANTIZATION = (
    *cases("quantize", f"32x64 {_SCALE} -> 32x64:si32", FLOATS),
    *cases("dequantize", f"32x64:si32:-128..128 {_SCALE} -> 32x64", BF16),
    *cases(
        "dequantize", f"32x64:si32:-128..128 {_SCALE} -> 32x64", F32, output_dtype="#ttcore.supportedDataTypes<f32>"
    ),
    *cases("requantize", f"32x64:-128..128 {_SCALE} {_SCALE} -> 32x64", INTEGERS),
)

CASES = (*UNARY, *BINARY, *QUANTIZATION)
