"""What ops compute, in NumPy: exactly, and as the chip's arithmetic would."""
