"""The semantics of TTNN and TTIR ops, one module for each family.

An op is a plain function. Its positional parameters are the op's operands, and its keyword-only parameters are the
op's attributes under their own names, or one of these:

| `shape`, `dtype`        | the first result's shape, and the NumPy type that holds its elements             |
| `source`, `sharded`     | the first operand's data type, as the IR spells it, and whether it is sharded    |
| `steps`, `source_steps` | the scales, zero points and axis in the type of the first result, or operand     |
| `draw`                  | a number that picks a random op's numbers, or None if nothing shares them        |
| `mirrors`               | whether a transposed convolution's filter was mirrored as it was prepared        |
| `math`                  | the arithmetic to use: `Exact`, or the chip's                                    |

Standalone scripts carry the source of these functions, so they need nothing but NumPy and each other, and no two
share a name. For the same reason they repeat the attribute defaults of `dialect/traits.py`; a test holds them to it.
"""
