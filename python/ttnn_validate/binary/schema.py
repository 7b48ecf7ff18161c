"""The slots of `include/ttnn-validate/ttnv.fbs`. A test holds the two together through `flatc`."""

from enum import IntEnum

IDENTIFIER = b"TTNV"
FORMAT_VERSION = 1


class DictionarySlot(IntEnum):
    """A set of attributes. Its names and its values are indices into the binary's strings."""

    NAMES = 0
    VALUES = 1


class FunctionSlot(IntEnum):
    """A function. Each of the `OP_` vectors has one entry for each op."""

    NAME = 0
    IS_PUBLIC = 1
    ON_HOST = 2
    ATTRIBUTES = 3
    LOCATION = 4
    LINE = 5
    VALUE_TYPES = 6
    ARGUMENT_ATTRIBUTES = 7
    ARGUMENT_LOCATIONS = 8
    OP_NAMES = 9
    OP_ATTRIBUTES = 10
    OP_LOCATIONS = 11
    OP_LINES = 12
    OP_OPERAND_COUNTS = 13
    OP_RESULT_COUNTS = 14
    OPERANDS = 15


class GoldenSlot(IntEnum):
    """Expected values that travel with the program."""

    KEY = 0
    SHAPE = 1
    DATA_TYPE = 2
    DATA = 3
    DEVICE = 4


class BinarySlot(IntEnum):
    """The root table."""

    FORMAT_VERSION = 0
    STRINGS = 1
    DICTIONARIES = 2
    ATTRIBUTES = 3
    FUNCTIONS = 4
    GOLDENS = 5
    MLIR = 6


def is_ttnv(data: bytes) -> bool:
    """A flatbuffer begins with an offset and its identifier. That offset has a zero byte, which no text has."""
    return data[4:8] == IDENTIFIER and b"\0" in data[:4]
