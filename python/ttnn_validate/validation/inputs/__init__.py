"""From what the user names to graphs that are ready to run."""
