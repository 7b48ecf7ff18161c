"""The real TT-NN. Import these only in a process whose environment `device.environment` prepared."""
