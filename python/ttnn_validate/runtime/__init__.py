"""Runs a flatbuffer on TT-NN, in a worker process, and says what happened at each op."""
