"""One module for each kind of failure."""
