"""Aten ops in terms of other aten ops, where PyTorch has no decomposition or its own is of no use on the device."""
