"""`Program` to and from flatbuffers: our own `.ttnv`, and the envelope of tt-mlir's `.ttnn`."""
