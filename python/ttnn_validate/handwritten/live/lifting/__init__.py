"""Finds the op of the dialect that a call of TT-NN is, so that the chip model and the handlers can serve it."""
