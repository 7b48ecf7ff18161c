"""What a validation can measure for every op, beyond its verdict."""
