"""The script that compares each op with its reference on a device."""
