"""Comparing a graph's numbers with goldens, and finding the op to blame."""
