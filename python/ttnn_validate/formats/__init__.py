"""Chooses the format of each weight of a graph, and reads and writes tt-xla's file of such formats."""
