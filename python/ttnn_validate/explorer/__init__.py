"""The Model Explorer extension: `model-explorer --extensions=ttnn_validate.explorer`."""
