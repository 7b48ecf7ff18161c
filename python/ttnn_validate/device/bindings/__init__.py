"""For each TTNN op, the call that tt-mlir's runtime makes, as data. One module for each family of ops."""
