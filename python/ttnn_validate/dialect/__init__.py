"""What is known of the TTNN dialect and of tt-mlir's runtime, as tables."""
