"""What takes trial runs: verifying fixes, and shrinking reproducers."""
