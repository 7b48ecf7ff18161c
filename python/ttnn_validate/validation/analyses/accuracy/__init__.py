"""The comparison of a graph's values with goldens."""
