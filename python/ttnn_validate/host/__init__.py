"""What ops compute, in NumPy: exactly, or as the chip would."""
