"""Writes the envelope of a tt-mlir .ttnn binary."""

import flatbuffers


def ttnn_binary(mlir, programs=(("main", False),)):
    builder = flatbuffers.Builder()

    def table(offsets, private=False):
        builder.StartObject(7)
        for slot, offset in offsets.items():
            builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
        builder.PrependBoolSlot(6, private, False)
        return builder.EndObject()

    tables = [table({0: builder.CreateString(name)}, private) for name, private in programs]
    builder.StartVector(4, len(tables), 4)
    for offset in reversed(tables):
        builder.PrependUOffsetTRelative(offset)
    listed = builder.EndVector()
    source = table({0: builder.CreateString("ttnn"), 1: builder.CreateString(mlir)})
    builder.FinishSizePrefixed(table({4: source, 5: listed}), b"TTNN")
    return bytes(builder.Output())
