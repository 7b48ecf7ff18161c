"""Runs in the script's own process: watches its calls of TT-NN, and gives its tensors values."""
