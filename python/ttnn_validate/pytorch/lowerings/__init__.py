"""How each aten op becomes TTNN ops, by family."""
